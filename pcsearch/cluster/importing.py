"""An import whose files are read on Dask workers, while this process plans and commits."""

from __future__ import annotations

import contextlib
import functools
import threading
import uuid
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pcsearch.cluster import tasks
from pcsearch.cluster.connection import Cluster, Scheduler, WorkersKilledError
from pcsearch.errors import ClusterError, ReadError
from pcsearch.ingest.pipeline.running import Remote
from pcsearch.ingest.pipeline.tasks import Outcome, ReadTask
from pcsearch.ingest.pipeline.workers import Beat, PassingError, Pool

R = TypeVar("R")

#: Tasks under way for each thread of the cluster, so that none waits for its next one.
_TASKS_A_THREAD = 2
_FEWEST_TASKS, _MOST_TASKS = 8, 1024


@contextlib.contextmanager
def reading_on(scheduler: Scheduler) -> Iterator[Remote]:
    """The way for an import to read its files on the scheduler's workers, if one is given."""
    if scheduler is None:
        yield None
        return
    with contextlib.closing(Cluster(scheduler)) as cluster:
        yield functools.partial(ClusterPool, cluster)


class ClusterPool(Pool):
    """Each thread waits for a Dask task, in place of a process of its own."""

    def __init__(self, cluster: Cluster) -> None:
        wanted = _TASKS_A_THREAD * cluster.wait_for_workers()
        super().__init__(min(max(wanted, _FEWEST_TASKS), _MOST_TASKS), slack=0)
        self._cluster, self._name = cluster, uuid.uuid4().hex
        self._turns = threading.Condition()
        self._running = self._suspects = 0

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        with contextlib.suppress(ClusterError):
            self._cluster.on_each_worker(tasks.end_import, self._name)

    def call(self, function: Callable[..., R], beat: Beat, *arguments: Any) -> R:
        """The first argument is the file's path. No beats come back."""
        look = tasks.look_at(arguments[0])
        work = functools.partial(tasks.call, self._name, look, function, *arguments)
        try:
            return self._among_others(work)
        except WorkersKilledError:
            return self._alone(work)

    def read_files(self, jobs: list[ReadTask]) -> list[Outcome]:
        def work(some: list[ReadTask]) -> Callable[[], list[Outcome]]:
            looks = [tasks.look_at(job.path) for job in some]
            return functools.partial(tasks.read_files, self._name, some, looks)

        def singly(job: ReadTask) -> Outcome:
            try:
                return self._alone(work([job]))[0]
            except ReadError as error:
                return Outcome(job.path, None, error=error)

        try:
            return self._among_others(work(jobs))
        except WorkersKilledError:
            return list(map(singly, jobs))

    def _among_others(self, work: Callable[[], R]) -> R:
        with self._turns:
            self._turns.wait_for(lambda: not self._suspects)
            self._running += 1
        try:
            return self._wait(work)
        finally:
            with self._turns:
                self._running -= 1
                self._turns.notify_all()

    def _alone(self, work: Callable[[], R]) -> R:
        """Dask blames every task that a dying worker held. Only one that runs alone is guilty."""
        with self._turns:
            self._suspects += 1
            try:
                self._turns.wait_for(lambda: not self._running)
                return self._wait(work)
            except WorkersKilledError:
                raise PassingError("Every Dask worker that tried this file died.") from None
            finally:
                self._suspects -= 1
                self._turns.notify_all()

    def _wait(self, work: Callable[[], R]) -> R:
        task = self._cluster.submit(work)
        try:
            return self._cluster.result(task, lambda: self._closed)
        finally:
            task.release()
