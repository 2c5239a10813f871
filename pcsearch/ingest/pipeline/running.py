"""Reading, preparing and committing files, all at the same time."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable, Container, Iterator
from typing import Protocol, runtime_checkable

from pcsearch.errors import ReadError
from pcsearch.ingest.files.paths import stamp_of
from pcsearch.ingest.pipeline import reading
from pcsearch.ingest.pipeline.backlog import Backlog
from pcsearch.ingest.pipeline.committing import Committer
from pcsearch.ingest.pipeline.fingerprints import Fingerprints
from pcsearch.ingest.pipeline.streaming import is_streamed, read_sections
from pcsearch.ingest.pipeline.tasks import (
    Outcome,
    ReadTask,
    Tune,
    attempt,
    attempt_batch,
    read_file,
)
from pcsearch.ingest.pipeline.tracks import cut, sheet_hash
from pcsearch.ingest.pipeline.transcription_cache import TranscriptionCache
from pcsearch.ingest.pipeline.workers import Pool, guarded, no_beat
from pcsearch.readers import Reading
from pcsearch.runtime.aliases import Progress
from pcsearch.runtime.batching import batches
from pcsearch.runtime.threads import thread_count

#: So few files of notes, of so few bytes in all, are read without starting a process. Their
#: readers are plain Python, unlike those of recordings.
FEW_FILES, FEW_BYTES = 16, 2**20
#: The most that one task of a cluster reads, unless one file is larger.
BATCH_FILES, BATCH_BYTES = 64, 2**20
#: More workers than this only wait for the one writer.
NOTE_WORKERS = 8
#: Work is counted in seconds of sound. A file of notes takes about as long as this many.
FILE_WORK = 0.5
#: The bytes of incipits that take about as long as a second of sound.
STREAMED_BYTES = 20_000
AUDIO_PATIENCE = 2.0

#: Makes an import's pool, in place of processes on this machine.
Remote = Callable[[], Pool] | None


@runtime_checkable
class Batching(Protocol):
    """A pool on other machines, where a call is dear, and a reader has one core."""

    def read_files(self, tasks: list[ReadTask]) -> list[Outcome]: ...


def read_and_commit(
    tasks: Backlog, pool: Pool, committer: Committer, prints: Fingerprints, progress: Progress
) -> None:
    """What was read before an interruption is kept."""
    try:
        _Run(pool, committer, prints, progress).run(tasks)
    finally:
        committer.commit()


class _Run:
    def __init__(self, pool: Pool, committer: Committer, prints: Fingerprints, progress: Progress):
        self.pool, self.committer, self.progress = pool, committer, progress
        self.cache, self.inspected = TranscriptionCache(committer.change), prints.recordings
        self.seconds: dict[str, float] = {}
        self.under_way: dict[str, float] = {}  # each recording's fraction done
        self.done = self.total = 0.0
        self.threads = 1

    def run(self, tasks: Backlog) -> None:
        recordings = tasks.recordings
        self.total = FILE_WORK * len(tasks)
        if self.progress:
            heard = [task.path for task in recordings if not task.transcription]
            for path, seconds in self.pool.run(self.measure, heard):
                self.seconds[path] = seconds
                self.total += seconds
                self.progress(0.0, self.total, path)
        streamed = {task.path: task for task in tasks.of_notes() if is_streamed(task)}
        self.seconds |= {path: task.size() / STREAMED_BYTES for path, task in streamed.items()}
        self.total += sum(self.seconds[path] for path in streamed)
        self.read_notes(tasks, streamed)
        for task in streamed.values():
            self.stream(task)
        self.committer.patience = AUDIO_PATIENCE
        if not isinstance(self.pool, Batching):
            self.threads = max(1, thread_count() // max(1, len(recordings)))
        while recordings:
            twins, work = [], functools.partial(attempt, self.read_recording)
            for task, outcome in self.pool.run(work, recordings, ordered=False, idle=self.idle):
                if outcome is None:
                    twins.append(task)
                else:
                    self.finish(outcome)
            self.committer.commit()
            self.cache.release()
            recordings = twins

    def stream(self, task: ReadTask) -> None:
        """On this machine, even with a cluster: the one writer is what takes the time."""
        done, size = 0, max(1, task.size())
        with Pool(min(thread_count(), NOTE_WORKERS), slack=0) as pool:
            for outcome, characters in read_sections(task, self.committer.change, pool, self.idle):
                if outcome.tunes or characters:
                    self.committer.put(outcome)
                    self.under_way[task.path] = min(0.99, (done := done + characters) / size)
                    self.show(task.path)
                else:
                    self.finish(outcome)

    def read_notes(self, backlog: Backlog, streamed: Container[str]) -> None:
        def whole() -> Iterator[ReadTask]:
            return (task for task in backlog.of_notes() if task.path not in streamed)

        if isinstance(self.pool, Batching):
            in_batch = functools.partial(attempt_batch, self.pool.read_files)
            groups = batches(whole(), ReadTask.size, BATCH_BYTES, BATCH_FILES)
            done = self.pool.run(in_batch, groups, idle=self.idle)
            for _, outcome in itertools.chain.from_iterable(done):
                assert outcome is not None
                self.finish(outcome)
            return
        few = (
            backlog.note_files <= FEW_FILES
            and sum(map(ReadTask.size, backlog.of_notes())) <= FEW_BYTES
        )
        with Pool(min(thread_count(), NOTE_WORKERS)) as pool:
            read = functools.partial(read_file, guarded if few else pool.call)
            work, tasks = functools.partial(attempt, read), whole()
            for _, outcome in map(work, tasks) if few else pool.run(work, tasks, idle=self.idle):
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
            return path, round(self.pool.call(reading.measure, no_beat, path))
        except ReadError:
            return path, 0

    def read_recording(self, task: ReadTask, stamp: str | None) -> Outcome | None:
        """None if another file with the same sound is being transcribed."""
        then, contents = self.inspected.pop(task.path, (None, None))
        if contents is None or then != stamp_of(task.path):
            contents = self.pool.call(reading.inspect_recording, no_beat, task.path)
        sound = contents.source["sound_hash"]
        if task.transcription:
            found = self.pool.call(reading.read_transcription, no_beat, task.transcription)
        elif known := self.cache.find(task.path, contents.source, fresh=task.refresh):
            found = known
        elif sound in self.cache.failures:
            raise self.cache.failures[sound]
        elif self.cache.claim(sound):
            found = self.transcribe(task, sound, stamp)
        else:
            return None
        whole = dataclasses.replace(found, metadata=contents.tags)
        source = contents.source | ({"sheet": sheet_hash(task.tracks)} if task.tracks else {})
        parts = cut(whole, task.tracks or contents.tracks, task.path)
        return Outcome(task.path, stamp, tuple(Tune.of(part, source) for part in parts))

    def transcribe(self, task: ReadTask, sound: str, stamp: str | None) -> Reading:
        beat = functools.partial(self.under_way.__setitem__, task.path)
        try:
            return self.pool.call(reading.transcribe, beat, task.path, self.threads)
        except ReadError as error:
            if task.stamp() == stamp:
                self.cache.failures[sound] = error
            raise
