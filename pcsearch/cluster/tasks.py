"""What a Dask worker does for an import.

It reads files as an import on one machine does, in processes of their own, so a reader that
crashes or hangs costs neither the worker nor the other files of its task.
"""

from __future__ import annotations

import os
import socket
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from pcsearch.errors import CancelledError, ReadError
from pcsearch.ingest.pipeline.tasks import Outcome, ReadTask, read_file
from pcsearch.ingest.pipeline.workers import PassingError, Pool, no_beat

R = TypeVar("R")

#: A file's size and the time of its last change, if it is there. Unlike a stamp, every mount and
#: faithful copy of the file has the same, to the two seconds that some file systems round to.
Look = tuple[int, float] | None
_ROUNDING = 2

_pools: dict[str, dict[int, Pool]] = {}  # by import, then by the worker's thread
_ended: set[str] = set()
_lock = threading.Lock()


def look_at(path: str) -> Look:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime


def call(name: str, look: Look, function: Callable[..., R], path: str, *arguments: Any) -> R:
    """`Pool.call`, for the import `name`."""
    _check_same(path, look)
    pool = _pool(name)
    return next(pool.run(lambda _: pool.call(function, no_beat, path, *arguments), [path]))


def read_files(name: str, jobs: list[ReadTask], looks: list[Look]) -> list[Outcome]:
    """Files of notes, ready to be written. The writer gives the outcomes their stamps."""
    pool = _pool(name)

    def read(pair: tuple[ReadTask, Look]) -> Outcome:
        job, look = pair
        try:
            _check_same(job.path, look)
            return read_file(pool.call, job, None)
        except ReadError as error:
            return Outcome(job.path, None, error=error.with_traceback(None))

    return list(pool.run(read, zip(jobs, looks, strict=True)))


def end_import(name: str) -> None:
    """Stop an import's readers, even in the middle of a recording."""
    with _lock:
        _ended.add(name)
        pools = _pools.pop(name, {})
    for pool in pools.values():
        # Dask calls this on its event loop, which must not wait for a kernel to compile.
        threading.Thread(target=pool.__exit__, daemon=True).start()


def _pool(name: str) -> Pool:
    with _lock:
        if name in _ended:
            raise CancelledError("The import has ended.")
        pools, thread = _pools.setdefault(name, {}), threading.get_ident()
        if thread not in pools:
            pools[thread] = Pool(1)
        return pools[thread]


def _check_same(path: str, theirs: Look) -> None:
    ours = look_at(path)
    if theirs and not (ours and ours[0] == theirs[0] and abs(ours[1] - theirs[1]) <= _ROUNDING):
        raise PassingError(
            f"The Dask worker on {socket.gethostname()} has {'another' if ours else 'no'} file at "
            "this path. Mount the folder at the same path on every worker."
        )
