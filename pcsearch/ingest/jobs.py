"""A file to read, and reading one of notes, on this machine or another."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest import reading
from pcsearch.ingest.committing import Outcome, Tune
from pcsearch.ingest.paths import stamp_of
from pcsearch.ingest.reading import PassingError
from pcsearch.ingest.workers import no_beat


@dataclass(frozen=True, slots=True)
class Job:
    """A file to read. `hash` is the one that its pieces have, if they may be kept as they are."""

    path: str
    hash: str | None = None
    transcription: str | None = None
    named: bool = False

    def stamp(self) -> str | None:
        stamp = stamp_of(self.path)
        return f"{stamp} {stamp_of(self.transcription)}" if stamp and self.transcription else stamp

    def size(self) -> int:
        try:
            return os.path.getsize(self.path)
        except OSError:
            return 0


def attempt(
    read: Callable[[Job, str | None], Outcome | None], job: Job
) -> tuple[Job, Outcome | None]:
    """What is read counts only if the file stood still meanwhile. It gets a second chance."""
    for _ in range(2):
        stamp = job.stamp()
        try:
            outcome = read(job, stamp)
        except ReadError as error:
            outcome = Outcome(job.path, stamp, error=error.with_traceback(None))
        if job.stamp() == stamp:
            return job, outcome
    why = "The file kept changing while it was read. Try again when it is complete."
    return job, Outcome(job.path, stamp, error=PassingError(why))


def attempt_batch(
    read_files: Callable[[list[Job]], list[Outcome]], jobs: list[Job]
) -> list[tuple[Job, Outcome | None]]:
    """As `attempt`, with a reader that takes many files and leaves their stamps to us."""

    def again(job: Job, stamp: str | None) -> Outcome:
        return dataclasses.replace(read_files([job])[0], stamp=stamp)

    stamps = [job.stamp() for job in jobs]
    return [
        (job, dataclasses.replace(outcome, stamp=stamp))
        if job.stamp() == stamp
        else attempt(again, job)
        for job, stamp, outcome in zip(jobs, stamps, read_files(jobs), strict=True)
    ]


def read_file(call: Callable[..., Any], job: Job, stamp: str | None) -> Outcome:
    contents = call(reading.read_file, no_beat, job.path, job.hash)
    many = len(contents.readings) > 1
    tunes = tuple(
        Tune.of(found, contents.source | ({"tune": number} if many else {}))
        for number, found in enumerate(contents.readings, 1)
    )
    faults = contents.readings[0].faults if tunes else ()
    return Outcome(job.path, stamp, tunes, contents.source["hash"], faults=faults)
