"""Writing what has been read, in batches. A file's pieces change together or not at all."""

from __future__ import annotations

import os
import time
from collections import defaultdict, deque
from typing import Any

from pcsearch.ingest.fields.layers import with_catalogue
from pcsearch.ingest.files.walking import Presence
from pcsearch.ingest.pipeline import memory
from pcsearch.ingest.pipeline.reading import PassingError
from pcsearch.ingest.pipeline.tasks import Outcome, Tune
from pcsearch.ingest.pipeline.transcription_cache import TranscriptionCache
from pcsearch.ingest.report import Report, left_out_notice
from pcsearch.ingest.tracking.sync_state import SyncState, trace
from pcsearch.results import Piece, Provenance
from pcsearch.store import Store, Writer
from pcsearch.store.segments import CELLS, cells_of

_PIECES_A_PAGE = 32  # whose look-up keys fill one of LMDB's pages
_CELLS_A_PAGE = 2  # take as much memory as a copy of a page, with the hole beside it in the heap


class Committer:
    """Gathers outcomes until they fill a segment, or have waited for `patience` seconds.

    Every decision is made inside the write transaction, as another process may be adding too.

    A file's two look-up keys fall on any of the store's pages of keys, and LMDB holds a copy of
    each page that it changes. The copies count towards a batch, so that it needs no more memory
    in a large store than in a small one.
    """

    def __init__(
        self, store: Store, report: Report, cache: TranscriptionCache, presence: Presence
    ) -> None:
        self.patience = 20.0
        self.named: set[str] = set()  # files that come back even if they were removed
        self._store, self._report, self._cache, self._presence = store, report, cache, presence
        self._waiting: list[Outcome] = []
        self._cells, self._since = 0, 0.0
        self._key_pages = 0
        self._gone: dict[str, list[str]] = {}  # by hash, so that many copies are looked at once

    def put(self, outcome: Outcome) -> None:
        cells = sum(cells_of(len(tune.prepared)) for tune in outcome.tunes)
        changed_pages = min(2 * len(self._waiting), self._key_pages)
        if self._cells + cells + _CELLS_A_PAGE * changed_pages > CELLS:
            memory.trim()
            self.commit()
        if not self._waiting:
            self._since = time.monotonic()
            with self._store.read() as snapshot:
                self._key_pages = snapshot.state["pieces"] // _PIECES_A_PAGE
        self._waiting.append(outcome)
        self._cells += cells
        self.commit_if_due()

    def commit_if_due(self) -> None:
        if time.monotonic() - self._since >= self.patience:
            self.commit()

    def commit(self) -> None:
        waiting, self._waiting, self._cells = self._waiting, [], 0
        if not waiting:
            return
        with self._store.write() as writer:
            followed = SyncState(writer)
            for outcome in waiting:
                if outcome.error is None:
                    followed.unreadable.pop(outcome.path, None)
                    self._write(writer, followed, outcome)
                    self._report.notices += [f"{outcome.path}: {why}" for why in outcome.faults]
                else:
                    self._report.failed.append((outcome.path, str(outcome.error)))
                    if outcome.stamp is not None:
                        passing = isinstance(outcome.error, PassingError)
                        followed.unreadable[outcome.path] = None if passing else outcome.stamp
            followed.save()

    def _write(self, writer: Writer, followed: SyncState, outcome: Outcome) -> None:
        path, report = outcome.path, self._report
        old = writer.find("path", path)
        if not outcome.tunes:
            for piece in old:
                if piece.source.get("hash") == outcome.hash:
                    writer.update(piece.id, source=piece.source | {"stamp": outcome.stamp})
            report.unchanged += len(old)
            return
        if not old and path not in followed.removed:
            old = self._moved_here(writer, followed, outcome)
        traces = [trace(piece) for piece in old] + followed.removed.get(path, [])
        if traces and not old:
            report.notices.append(left_out_notice(path))
            return
        earlier = _match(outcome.tunes, traces)
        for place, tune in enumerate(outcome.tunes):
            source = tune.source | {"stamp": outcome.stamp}
            if place not in earlier:
                writer.add(tune.prepared, path, tune.metadata, source)
                report.added += 1
            elif earlier[place] < len(old):
                self._renew(writer, old[earlier[place]], path, tune, source)
        for place in sorted(set(range(len(old))) - set(earlier.values())):
            writer.remove(old[place].id)
            report.removed += 1

    def _renew(
        self, writer: Writer, old: Piece, path: str, tune: Tune, source: dict[str, Any]
    ) -> None:
        new = with_catalogue(tune.metadata, source, old.source.get("catalogue", {}))
        same_notes = old.source.get("notes_hash") == source["notes_hash"]
        if same_notes and old.provenance == Provenance.of(source):
            writer.update(old.id, path=path, **new)
        else:
            self._cache.displace(writer, old)
            writer.add(tune.prepared, path, **new, replacing=old.id)
        if old.path != path:
            self._report.moved += 1
        elif same_notes and old.metadata == new["metadata"]:
            self._report.unchanged += 1
        else:
            self._report.updated += 1

    def _moved_here(self, writer: Writer, followed: SyncState, outcome: Outcome) -> list[Piece]:
        """The pieces of a file that is gone and had these contents. Its removals move too."""
        source = outcome.tunes[0].source
        key = "sound_hash" if "sound_hash" in source else "hash"
        gone = self._gone.get(source[key])
        if gone is None:
            paths = {piece.path for piece in writer.find(key, source[key]) if piece.path}
            paths.update(followed.removed_by_hash.get(source[key], ()))
            if not paths:
                return []
            gone = self._gone[source[key]] = sorted(filter(self._presence.is_gone, paths))
        if not gone:
            return []
        name = os.path.basename(outcome.path)
        origin = next((path for path in gone if os.path.basename(path) == name), gone[0])
        gone.remove(origin)
        if (traces := followed.removed.pop(origin, None)) and outcome.path not in self.named:
            followed.removed[outcome.path] = traces
        return writer.find("path", origin)


def _match(tunes: tuple[Tune, ...], traces: list[dict[str, Any]]) -> dict[int, int]:
    """Which earlier piece each tune is, by their places: by notes and title, or else by either."""
    if len(tunes) == len(traces) == 1:
        return {0: 0}
    facts = [{"notes_hash": t.source["notes_hash"], "title": t.metadata["title"]} for t in tunes]
    pairs: dict[int, int] = {}
    for keys in (("notes_hash", "title"), ("notes_hash",), ("title",)):
        free, taken = defaultdict[tuple[str, ...], deque[int]](deque), set(pairs.values())
        for place, known in enumerate(traces):
            if place not in taken:
                free[tuple(str(known[key]) for key in keys)].append(place)
        for place, known in enumerate(facts):
            if place not in pairs and (fits := free.get(tuple(str(known[key]) for key in keys))):
                pairs[place] = fits.popleft()
    return pairs
