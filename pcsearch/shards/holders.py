"""Where shards are held open: in this process, or on Dask workers."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Sequence
from typing import Any

from pcsearch.cluster.connection import Cluster, WorkersKilledError, host_of
from pcsearch.errors import StoreError, StoreNotFoundError
from pcsearch.runtime.threads import Cancel
from pcsearch.shards.shard import Shard
from pcsearch.store.environment import DATA


class Here:
    """Shards take turns, as each search uses every core."""

    searches_at_once = 1

    def __init__(self, shards: list[Shard]) -> None:
        self._shards = shards

    def ask(self, numbers: Sequence[int], method: str, *values: Any, cancel: Cancel = None) -> Any:
        """What a method of `Shard` gives on each of those shards."""
        last = () if cancel is None else (cancel,)
        return [getattr(self._shards[number], method)(*values, *last) for number in numbers]

    def close(self) -> None:
        for shard in self._shards:
            shard.close()


class OnWorkers:
    """Each shard is the result of a task. So Dask sends its searches to the worker that has it
    open, shares it with idle workers, and opens it elsewhere if that worker dies."""

    def __init__(self, shards: list[Shard], cluster: Cluster) -> None:
        self._cluster, self._paths = cluster, [shard.path for shard in shards]
        self.searches_at_once = 2 * cluster.wait_for_workers()
        seen = cluster.on_each_worker(_stores_among, self._paths)
        self._hosts: list[set[str]] = []
        for path in self._paths:
            hosts = {host_of(worker) for worker, paths in seen.items() if path in paths}
            if not hosts:
                raise StoreNotFoundError(
                    f"No Dask worker has pcsearch and a store at {path}. "
                    "Give the path that the store has on the workers."
                )
            self._hosts.append(hosts)
        self._held = [
            cluster.submit(functools.partial(Shard, s.path, s.number, s.base), hosts=hosts)
            for s, hosts in zip(shards, self._hosts, strict=True)
        ]

    def ask(self, numbers: Sequence[int], method: str, *values: Any, cancel: Cancel = None) -> Any:
        if not (held := self._held):
            raise StoreError("The stores have been closed.")
        work, answers = operator.methodcaller(method, *values), []
        tasks = [self._cluster.submit(work, held[k], hosts=self._hosts[k]) for k in numbers]
        try:
            for k, task in zip(numbers, tasks, strict=True):
                try:
                    answers.append(self._cluster.result(task, cancel, self._hosts[k]))
                except WorkersKilledError as error:
                    raise WorkersKilledError(f"{self._paths[k]}: {error}") from None
        finally:
            for task in tasks:
                task.release()
        return answers

    def close(self) -> None:
        self._held = []
        self._cluster.close()


def _stores_among(paths: list[str]) -> list[str]:
    return [path for path in paths if os.path.isfile(os.path.join(path, DATA))]
