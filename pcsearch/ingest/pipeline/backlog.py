"""The files that an import has yet to read."""

from __future__ import annotations

import itertools
import pickle
import tempfile
from collections.abc import Iterator

from pcsearch.ingest.files.paths import is_audio
from pcsearch.ingest.pipeline.tasks import ReadTask

_HELD_BYTES = 2**16


class Backlog:
    """Files of notes can be millions, so they wait on disk. Recordings take minutes each."""

    def __init__(self) -> None:
        self.recordings: list[ReadTask] = []
        self.named: set[str] = set()
        self.note_files = 0
        #: Files that the user removed, and that may since have become others.
        self.suspects: list[str] = []
        #: The seconds of each sound that only older listeners have heard.
        self.stale: dict[str, float] = {}
        self._spool = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return self.note_files + len(self.recordings)

    def append(self, task: ReadTask) -> None:
        if task.named:
            self.named.add(task.path)
        if is_audio(task.path):
            self.recordings.append(task)
        else:
            pickle.dump(task, self._spool)
            self.note_files += 1

    def of_notes(self) -> Iterator[ReadTask]:
        """In the order of adding. Each call starts again, and ends any earlier pass."""
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self.note_files))

    def paths(self) -> Iterator[str]:
        return (task.path for task in itertools.chain(self.of_notes(), self.recordings))
