"""Hashing the files of an import before any is read, to see which the store knows already."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from pathlib import Path

from pcsearch.errors import ReadError
from pcsearch.ingest.files.paths import is_audio, stamp_of
from pcsearch.ingest.pipeline import reading
from pcsearch.ingest.pipeline.workers import PassingError, Pool, no_beat
from pcsearch.ingest.tracking.lineage import Contents, contents_of
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.readers.files import check_file
from pcsearch.runtime.aliases import Progress
from pcsearch.store import Bin, Change, Snapshot

_NOTHING = ("hash", "unreadable")
_LARGEST = 2**31  # bytes of a file of notes. One that is larger is about to be refused
_AT_ONCE = 1000


class Fingerprints:
    """`held` has the contents of those files whose path or contents the store has seen before, and
    `paths` lists those of the import. `recordings` saves hashing each a second time."""

    def __init__(self, change: Change, pool: Pool, progress: Progress) -> None:
        self.held: dict[str, Contents] = {}
        self.paths: list[str] = []
        self.recordings: dict[str, tuple[str | None, reading.Inspected]] = {}
        self._change, self._pool, self._progress = change, pool, progress

    def take(self, paths: Iterable[str], total: int) -> None:
        with self._change.read() as snapshot:
            state = SyncState(snapshot)
            if not (snapshot.state["pieces"] or Bin(snapshot) or state.removed):
                return
            removed, removed_contents = set(state.removed), state.removed_by_contents()
        rest, others = iter(paths), set[str]()
        while some := list(itertools.islice(rest, _AT_ONCE)):
            hashed = self._hash(some, total)
            with self._change.read() as snapshot:
                for path, contents in hashed.items():
                    known = contents[1] in removed_contents or path in removed
                    if known or snapshot.first("path", path) or _is_known(snapshot, contents):
                        self.held[path] = contents
                        self.paths.append(path)
        with self._change.read() as snapshot:
            for contents in set(self.held.values()):
                stamps = {p.path: p.source.get("stamp", "") for p in snapshot.find(*contents)}
                others |= {
                    path
                    for path, known_stamp in stamps.items()
                    if path not in self.held
                    and stamp_of(path) not in (None, known_stamp.split(" ")[0])
                }
        self.held |= self._hash(sorted(others), total)

    def _hash(self, paths: list[str], total: int) -> dict[str, Contents]:
        """A file that cannot be opened just now is left out."""
        files = map(self._hash_one, itertools.filterfalse(is_audio, paths))
        recordings = self._pool.run(self._hash_one, filter(is_audio, paths))
        hashed = {}
        for path, contents in itertools.chain(files, recordings):
            if contents:
                hashed[path] = contents
            if self._progress and is_audio(path):
                self._progress(0.0, total, path)
        return hashed

    def _hash_one(self, path: str) -> tuple[str, Contents | None]:
        try:
            if is_audio(path):
                stamp = stamp_of(path)
                found = self._pool.call(reading.inspect_recording, no_beat, path)
                self.recordings[path] = stamp, found
                return path, contents_of(found.source)
            small = check_file(Path(path)) < _LARGEST
            return path, ("hash", reading.file_hash(no_beat, path)) if small else None
        except ReadError as error:
            return path, None if isinstance(error, PassingError) else _NOTHING


def _is_known(snapshot: Snapshot, contents: Contents) -> bool:
    return bool(snapshot.first(*contents)) or Bin(snapshot).has(*contents)
