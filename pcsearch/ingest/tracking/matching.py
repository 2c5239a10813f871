"""Which pieces belong to each new or changed file, going by its contents. Nothing is changed."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from pcsearch.ingest.fields.layers import own_metadata
from pcsearch.ingest.files.walking import Presence
from pcsearch.ingest.tracking.lineage import Contents, contents_of, is_heir
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.results import Piece
from pcsearch.store import Bin, Binned, Snapshot


@dataclass
class Matches:
    """By a file's path: the pieces that move to it, those that return to it from the bin, and the
    path whose removals it takes over. `displaced` has the pieces of files that hold other known
    music now, and whose own is nowhere."""

    moves: dict[str, list[Piece]] = field(default_factory=dict)
    returns: dict[str, list[Binned]] = field(default_factory=dict)
    removals: dict[str, str] = field(default_factory=dict)
    displaced: dict[str, list[Piece]] = field(default_factory=dict)


class Matcher:
    """`held` has the contents of every file that was looked into."""

    def __init__(
        self,
        snapshot: Snapshot,
        held: Mapping[str, Contents],
        presence: Presence,
        named: Container[str],
    ) -> None:
        self._snapshot, self._held, self._presence, self._named = snapshot, held, presence, named
        self._state, self._found = SyncState(snapshot), Matches()
        self._removed = self._state.removed_by_contents()

    def match(self, paths: Iterable[str]) -> Matches:
        """For those of the files in `held` that are being added or followed."""
        found, copies, wanted = self._found, [], defaultdict(list)
        for path in paths:
            ours = self._snapshot.first("path", path)
            if ours is None or contents_of(self._snapshot.piece(ours).source) != self._held[path]:
                wanted[self._held[path]].append(path)
        for contents, files in wanted.items():
            copies += self._match_alike(contents, files)
        moving = {piece.id for pieces in found.moves.values() for piece in pieces}
        for path in (*found.moves, *found.returns, *found.removals, *copies):
            if left := [p for p in self._snapshot.find("path", path) if p.id not in moving]:
                found.displaced[path] = left
        return found

    def _match_alike(self, contents: Contents, paths: list[str]) -> list[str]:
        """Files with the same contents. Returns those that are copies of a file in the store."""
        found, live = self._found, defaultdict[str, list[Piece]](list)
        for piece in self._snapshot.find(*contents):
            if piece.path:
                live[piece.path].append(piece)
        known = {*live, *self._removed.get(contents[1], ())}
        origins = sorted(path for path in known if not self._holds(path, contents))
        for path, origin in pair_by_name(paths, origins).items():
            if origin in live:
                found.moves[path] = live[origin]
            if origin in self._state.removed:
                found.removals[path] = origin
        paths = [path for path in paths if path not in found.moves]
        binned = self._binned(contents) if paths else {}
        for path, origin in pair_by_name(paths, list(binned)).items():
            if (
                origin in live
                and live[origin][0].source.get("former") == path
                and self._holds(origin, contents)
            ):
                found.moves[path], found.returns[origin] = live[origin], binned[origin]
            elif returning := self._returning(path, origin, binned[origin], contents):
                found.returns[path] = returning
        return [path for path in paths if live and path not in found.returns]

    def _holds(self, path: str, contents: Contents) -> bool:
        """A file that is out of reach is taken to be as it was."""
        if path in self._held:
            return self._held[path] == contents
        return not self._presence.is_gone(path)

    def _binned(self, contents: Contents) -> dict[str, list[Binned]]:
        """By path, the last version of each piece that a file with these contents may claim."""
        files, seen = defaultdict[str, list[Binned]](list), set()
        for binned in Bin(self._snapshot).find(*contents):
            piece = binned.piece
            if piece.path and not binned.retired and piece.id not in seen:
                seen.add(piece.id)
                # An earlier draft of a piece that is in the store has no claim on its id.
                if not self._snapshot.has(piece.id) or is_heir(
                    self._snapshot.piece(piece.id)
                ) != is_heir(piece):
                    files[piece.path].append(binned)
        return files

    def _returning(
        self, path: str, origin: str, versions: list[Binned], contents: Contents
    ) -> list[Binned]:
        """Without the tunes that the user removed."""
        found, removed = self._found, self._state.removed
        if (
            origin == path
            and "tune" in versions[0].piece.source
            and self._snapshot.first("path", path)
        ):
            return []  # a book that is whole again: reading it tells which tune is which
        if origin != path and origin in removed and not self._holds(origin, contents):
            found.removals.setdefault(path, origin)
        source = found.removals.get(path, path if origin == path else "")
        traces = [] if path in self._named else removed.get(source, [])
        out = {
            known[key]
            for known in traces
            for key in ("notes_hash", "title")[: 1 + (len(versions) == 1)]
        }
        return [
            binned
            for binned in versions[::-1]
            if not out
            & {binned.piece.source.get("notes_hash"), own_metadata(binned.piece)["title"]}
        ]


def pair_by_name(paths: list[str], origins: list[str]) -> dict[str, str]:
    """An origin for as many paths as can have one: the one whose path ends most alike."""
    pairs: dict[str, str] = {}
    for length in (2**16, 3, 2, 1, 0) if origins else ():
        free, taken = defaultdict[tuple[str, ...], deque[str]](deque), set(pairs.values())
        for origin in origins:
            if origin not in taken:
                free[PurePath(origin).parts[::-1][:length]].append(origin)
        for path in paths:
            if path not in pairs and (fits := free.get(PurePath(path).parts[::-1][:length])):
                pairs[path] = fits.popleft()
    return pairs
