"""Reading, preparing and committing files, all at the same time."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest import reading
from pcsearch.ingest.committing import Committer, Outcome, Tune
from pcsearch.ingest.paths import is_audio, stamp_of
from pcsearch.ingest.reading import PassingError
from pcsearch.ingest.report import Progress, Report
from pcsearch.ingest.sounds import Sounds
from pcsearch.ingest.walking import Presence
from pcsearch.ingest.workers import Pool, guarded
from pcsearch.readers import Reading
from pcsearch.store import Store
from pcsearch.threads import thread_count

#: So few files of notes, of so few bytes in all, are read without starting a process. Their
#: readers are plain Python, unlike those of recordings.
FEW_FILES, FEW_BYTES = 16, 2**20
#: More workers than this only wait for the one writer.
NOTE_WORKERS = 8
#: Work is counted in seconds of sound. A file of notes takes about as long as this many.
FILE_WORK = 0.5
AUDIO_PATIENCE = 2.0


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


def ingest(
    store: Store, jobs: list[Job], presence: Presence, report: Report, progress: Progress
) -> None:
    """Read the files and commit them. What was read before an interruption is kept."""
    if not jobs:
        return
    with contextlib.closing(Sounds(store)) as sounds:
        committer = Committer(store, report, sounds, presence)
        committer.named = {job.path for job in jobs if job.named}
        try:
            with Pool(thread_count()) as pool:
                _Run(pool, committer, sounds, progress).run(jobs)
        finally:
            committer.commit()


class _Run:
    def __init__(self, pool: Pool, committer: Committer, sounds: Sounds, progress: Progress):
        self.pool, self.committer, self.sounds, self.progress = pool, committer, sounds, progress
        self.seconds: dict[str, float] = {}
        self.under_way: dict[str, float] = {}  # each recording's fraction done
        self.done = self.total = 0.0
        self.threads = 1

    def run(self, jobs: list[Job]) -> None:
        recordings = [job for job in jobs if is_audio(job.path)]
        others = [job for job in jobs if not is_audio(job.path)]
        self.total = FILE_WORK * len(jobs)
        if self.progress:
            heard = [job.path for job in recordings if not job.transcription]
            for path, seconds in self.pool.run(self.measure, heard):
                self.seconds[path] = seconds
                self.total += seconds
                self.progress(0.0, self.total, path)
        self.read_notes(others)
        self.committer.patience = AUDIO_PATIENCE
        self.threads = max(1, thread_count() // max(1, len(recordings)))
        while recordings:
            twins, work = [], functools.partial(self.attempt, self.read_recording)
            for job, outcome in self.pool.run(work, recordings, ordered=False, idle=self.idle):
                if outcome is None:
                    twins.append(job)
                else:
                    self.finish(outcome)
            self.committer.commit()
            self.sounds.release()
            recordings = twins

    def read_notes(self, jobs: list[Job]) -> None:
        few = len(jobs) <= FEW_FILES and sum(_size(job.path) for job in jobs) <= FEW_BYTES
        with Pool(min(thread_count(), NOTE_WORKERS)) as pool:
            read = functools.partial(self.read_file, guarded if few else pool.call)
            work = functools.partial(self.attempt, read)
            for _, outcome in map(work, jobs) if few else pool.run(work, jobs, idle=self.idle):
                assert outcome is not None
                self.finish(outcome)

    def finish(self, outcome: Outcome) -> None:
        self.committer.put(outcome)
        self.under_way.pop(outcome.path, None)
        self.done += FILE_WORK + self.seconds.get(outcome.path, 0)
        self.show(outcome.path)

    def idle(self) -> None:
        self.committer.commit_if_due()
        for path in list(self.under_way)[:1]:
            self.show(path)

    def show(self, path: str) -> None:
        if self.progress:
            begun = sum(self.seconds.get(p, 0) * part for p, part in self.under_way.copy().items())
            self.progress(min(self.done + begun, self.total), self.total, path)

    # The methods below run on the pool's threads.

    def measure(self, path: str) -> tuple[str, float]:
        try:
            return path, round(self.pool.call(reading.measure, _ignore, path))
        except ReadError:
            return path, 0

    def attempt(
        self, read: Callable[[Job, str | None], Outcome | None], job: Job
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

    def read_file(self, call: Callable[..., Any], job: Job, stamp: str | None) -> Outcome:
        contents = call(reading.read_file, _ignore, job.path, job.hash)
        many = len(contents.readings) > 1
        tunes = tuple(
            Tune.of(found, contents.source | ({"tune": number} if many else {}))
            for number, found in enumerate(contents.readings, 1)
        )
        faults = contents.readings[0].faults if tunes else ()
        return Outcome(job.path, stamp, tunes, contents.source["hash"], faults=faults)

    def read_recording(self, job: Job, stamp: str | None) -> Outcome | None:
        """None if another file with the same sound is being transcribed."""
        contents = self.pool.call(reading.inspect_recording, _ignore, job.path)
        sound = contents.source["sound_hash"]
        if job.transcription:
            found = self.pool.call(reading.read_transcription, _ignore, job.transcription)
        elif known := self.sounds.find(sound):
            found = known
        elif sound in self.sounds.failures:
            raise self.sounds.failures[sound]
        elif self.sounds.claim(sound):
            found = self.transcribe(job, sound, stamp)
        else:
            return None
        tune = Tune.of(Reading(found.notes, contents.tags, found.source), contents.source)
        return Outcome(job.path, stamp, (tune,))

    def transcribe(self, job: Job, sound: str, stamp: str | None) -> Reading:
        beat = functools.partial(self.under_way.__setitem__, job.path)
        try:
            return self.pool.call(reading.transcribe, beat, job.path, self.threads)
        except ReadError as error:
            if job.stamp() == stamp:
                self.sounds.failures[sound] = error
            raise


def _ignore(_done: float) -> None:
    pass


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
