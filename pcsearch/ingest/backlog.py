"""The files that an import has yet to read."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterator

from pcsearch.ingest.jobs import Job
from pcsearch.ingest.paths import is_audio

_HELD_BYTES = 2**16


class Backlog:
    """Files of notes can be millions, so they wait on disk. Recordings take minutes each."""

    def __init__(self) -> None:
        self.recordings: list[Job] = []
        self.named: set[str] = set()
        self.note_files = 0
        self._spool = tempfile.SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115

    def close(self) -> None:
        self._spool.close()

    def __len__(self) -> int:
        return self.note_files + len(self.recordings)

    def append(self, job: Job) -> None:
        if job.named:
            self.named.add(job.path)
        if is_audio(job.path):
            self.recordings.append(job)
        else:
            pickle.dump(job, self._spool)
            self.note_files += 1

    def of_notes(self) -> Iterator[Job]:
        """In the order of adding. Each call starts again, and ends any earlier pass."""
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self.note_files))

    def paths(self) -> set[str]:
        return {job.path for jobs in (self.of_notes(), self.recordings) for job in jobs}
