"""The one thread pool that kernels run on."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from pcsearch.errors import CancelledError, PcsearchError

T = TypeVar("T")
R = TypeVar("R")

Cancel = Callable[[], bool] | None


def thread_count() -> int:
    """The cores that this process may use, capped by `$PCSEARCH_THREADS`."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    cap = os.environ.get("PCSEARCH_THREADS", "").strip()
    if not cap:
        return cores
    if not cap.isdecimal() or int(cap) < 1:
        raise PcsearchError(f"PCSEARCH_THREADS must be a whole number from 1, not {cap!r}.")
    return min(cores, int(cap))


@functools.cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Keyed by process, as threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="pcsearch")


def run_all(work: Callable[[T], R], items: Sequence[T], cancel: Cancel = None) -> list[R]:
    """`[work(item) for item in items]` on all cores, with a check for cancellation between items.

    The caller takes items too, so a search never waits behind another for a free thread. No item
    is still running on return, even after Ctrl-C: they read memory that dies with the transaction.
    """
    results: list[Any] = [None] * len(items)
    waiting = list(enumerate(items))[::-1]

    def drain() -> None:
        try:
            while True:
                try:
                    place, item = waiting.pop()
                except IndexError:
                    return
                if cancel is not None and cancel():
                    raise CancelledError("The search was cancelled.")
                results[place] = work(item)
        finally:
            waiting.clear()

    count = min(thread_count(), len(items)) - 1
    helpers = [_pool(os.getpid()).submit(drain) for _ in range(count)]
    try:
        drain()
    finally:
        failures = [helper.exception() for helper in helpers if not helper.cancel()]
    for failure in filter(None, failures):
        raise failure
    return results


def share_out(sizes: np.ndarray, most: float) -> list[slice]:
    """Cut items into runs of about equal size: `most` or less, and as many for each thread."""
    if not len(sizes):
        return []
    total = np.cumsum(sizes)
    threads = thread_count()
    count = min(len(sizes), threads * int(-(-total[-1] // (most * threads))))
    cuts = np.searchsorted(total, np.arange(1, count) * (total[-1] / max(1, count)), side="right")
    edges = sorted({0, *cuts.tolist(), len(sizes)})
    return [slice(*pair) for pair in itertools.pairwise(edges)]
