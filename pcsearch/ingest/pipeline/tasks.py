"""A file to read, and reading one of notes, on this machine or another."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.files.paths import stamp_of
from pcsearch.ingest.pipeline import reading
from pcsearch.ingest.pipeline.reading import notes_hash
from pcsearch.ingest.pipeline.workers import PassingError, no_beat
from pcsearch.readers import Reading
from pcsearch.readers.cue import Track
from pcsearch.store import Prepared, prepare

KEPT_CHANGING = "The file kept changing while it was read. Try again when it is complete."


@dataclass(frozen=True, slots=True)
class ReadTask:
    """A file to read. `hash` is the one that its pieces have, if they may be kept as they are."""

    path: str
    hash: str | None = None
    transcription: str | None = None
    named: bool = False
    refresh: bool = False  # notes that older listeners heard will not do
    tracks: tuple[Track, ...] = ()  # of a recording, by a cue sheet beside it

    def stamp(self) -> str | None:
        stamp = stamp_of(self.path)
        return f"{stamp} {stamp_of(self.transcription)}" if stamp and self.transcription else stamp

    def size(self) -> int:
        try:
            return os.path.getsize(self.path)
        except OSError:
            return 0


@dataclass(frozen=True)
class Tune:
    """One piece of a file, ready to be written."""

    prepared: Prepared
    metadata: dict[str, Any]
    source: dict[str, Any]

    @classmethod
    def of(cls, reading: Reading, source: dict[str, Any]) -> Tune:
        source = reading.source | source | {"notes_hash": notes_hash(reading.notes)}
        return cls(prepare(reading.notes, reading.evidence), reading.metadata, source)


@dataclass(frozen=True)
class Outcome:
    """A file's tunes, or its error. With neither, it was touched, and its `hash` is as before."""

    path: str
    stamp: str | None
    tunes: tuple[Tune, ...] = ()
    hash: str | None = None
    error: ReadError | None = None
    faults: tuple[str, ...] = ()  # of the tunes that were left out
    #: For a section of a file: what writes it, in place of `PieceUpdater.write`.
    writer: Callable[[Any, Outcome], None] | None = None


def attempt(
    read: Callable[[ReadTask, str | None], Outcome | None], task: ReadTask
) -> tuple[ReadTask, Outcome | None]:
    """What is read counts only if the file stood still meanwhile. It gets a second chance."""
    for _ in range(2):
        stamp = task.stamp()
        try:
            outcome = read(task, stamp)
        except ReadError as error:
            outcome = Outcome(task.path, stamp, error=error.with_traceback(None))
        if task.stamp() == stamp:
            return task, outcome
    return task, Outcome(task.path, stamp, error=PassingError(KEPT_CHANGING))


def attempt_batch(
    read_files: Callable[[list[ReadTask]], list[Outcome]], tasks: list[ReadTask]
) -> list[tuple[ReadTask, Outcome | None]]:
    """As `attempt`, with a reader that takes many files and leaves their stamps to us."""

    def again(task: ReadTask, stamp: str | None) -> Outcome:
        return dataclasses.replace(read_files([task])[0], stamp=stamp)

    stamps = [task.stamp() for task in tasks]
    return [
        (task, dataclasses.replace(outcome, stamp=stamp))
        if task.stamp() == stamp
        else attempt(again, task)
        for task, stamp, outcome in zip(tasks, stamps, read_files(tasks), strict=True)
    ]


def read_file(call: Callable[..., Any], task: ReadTask, stamp: str | None) -> Outcome:
    contents = call(reading.read_file, no_beat, task.path, task.hash)
    many = len(contents.readings) > 1
    tunes = tuple(
        Tune.of(found, contents.source | ({"tune": number} if many else {}))
        for number, found in enumerate(contents.readings, 1)
    )
    faults = contents.readings[0].faults if tunes else ()
    return Outcome(task.path, stamp, tunes, contents.source["hash"], faults=faults)
