"""Processes that read files, so that a crash or a hang costs only the file that caused it.

A worker is a fresh interpreter that runs this module. `multiprocessing` would run the user's
script again, and its pools fail as a whole when one process dies.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from pcsearch import limits
from pcsearch.errors import CancelledError, PcsearchError, ReadError

T = TypeVar("T")
R = TypeVar("R")

Beat = Callable[[float], None]
_TICK = 0.2  # seconds
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class PassingError(ReadError):
    """The file's contents may not be at fault, so `sync` tries it again."""


def no_beat(_done: float) -> None:
    pass


def guarded(function: Callable[..., R], beat: Beat, *arguments: Any) -> R:
    """Whatever goes wrong costs one file. Only a reader's own refusal says that it is bad."""
    try:
        return function(beat, *arguments)
    except ReadError as error:
        if isinstance(error.__context__, OSError | MemoryError):  # the disk's fault, or ours
            raise PassingError(str(error)) from None
        raise
    except PcsearchError as error:
        raise PassingError(str(error)) from error
    except Exception as error:
        raise PassingError(f"The reader failed on this file: {error!r:.200}.") from error


def serve() -> None:
    """A worker's life: answer each request, and end at once when the parent does."""
    answers = os.fdopen(os.dup(1), "wb")
    requests = os.fdopen(os.dup(0), "rb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):  # what a library prints must not mix with the answers
        os.dup2(nowhere, stream)
    waiting: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()

    def send(kind: str, value: Any) -> None:
        pickle.dump((kind, value), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()

    def listen() -> None:
        try:
            while True:
                waiting.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    send("ready", None)
    while True:
        function, *arguments = waiting.get()
        try:
            send("result", guarded(function, lambda done: send("beat", done), *arguments))
        except ReadError as error:
            send("error", error)


class _Worker:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            # Ctrl-C is the parent's to handle. One of these is for POSIX, and one for Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.ready = False
        self.silence: float | None = None  # seconds since it last spoke, while it has work

    def ask(self, request: tuple[Any, ...], beat: Beat) -> tuple[str, Any]:
        assert self.process.stdin and self.process.stdout
        self.silence = 0
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()
        while True:
            kind, value = pickle.load(self.process.stdout)
            self.silence, self.ready = 0, True
            if kind == "beat":
                beat(value)
            elif kind != "ready":
                self.silence = None
                return kind, value

    def end(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:
            pass


class Pool:
    """`size` threads, each with a worker of its own, which starts when it is first needed.

    A worker is stopped when it has been silent for `patience` times the limit. Work that
    must come back in order runs `slack` more items ahead, to ride out a slow one.
    """

    def __init__(self, size: int, patience: int = 1, slack: int = 32) -> None:
        self._seconds = patience * limits.READER_SECONDS
        self._size, self._slack, self._closed = size, slack, False
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="pcsearch-reader")
        self._workers: dict[int, _Worker] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers.values():
            worker.end()

    def call(self, function: Callable[..., R], beat: Beat, *arguments: Any) -> R:
        """`function(beat, *arguments)` in the worker of this thread, which `run` started."""
        thread = threading.get_ident()
        with self._lock:
            self._check_open()
            if thread not in self._workers:
                self._workers[thread] = _Worker()
            worker = self._workers[thread]
        try:
            kind, value = worker.ask((function, *arguments), beat)
        except (EOFError, OSError, pickle.UnpicklingError):
            with self._lock:
                self._workers.pop(thread).end()
            if not worker.ready:
                raise PcsearchError(f"No reader could be started with {sys.executable}.") from None
            if (worker.silence or 0) > self._seconds:
                raise PassingError(
                    f"The reader made no progress in {self._seconds} seconds."
                ) from None
            raise PassingError("The reader crashed on this file, or was killed.") from None
        if kind == "error":
            raise value
        return value

    def run(
        self,
        work: Callable[[T], R],
        items: Iterable[T],
        *,
        ordered: bool = True,
        idle: Callable[[], object] = lambda: None,
    ) -> Iterator[R]:
        """`work(item)` on the threads, a bounded way ahead of the caller.

        `idle` is called several times a second while there is no result.
        """
        pending: deque[Future[R]] = deque()
        ahead = self._slack + 2 * self._size if ordered else self._size
        for item in items:
            with self._lock:
                self._check_open()
                pending.append(self._threads.submit(work, item))
            if len(pending) > ahead:
                yield self._next(pending, ordered, idle)
        while pending:
            yield self._next(pending, ordered, idle)

    def _next(self, pending: deque[Future[R]], ordered: bool, idle: Callable[[], object]) -> R:
        wanted = [pending[0]] if ordered else pending
        while not (done := wait(wanted, _TICK, FIRST_COMPLETED).done):
            self._check_open()  # `wait` never sees the futures that closing has cancelled
            self._watch()
            idle()
        self._check_open()  # a worker that closing has killed says nothing about its file
        future = next(future for future in pending if future in done)
        pending.remove(future)
        return future.result()

    def _check_open(self) -> None:
        """Another thread may close the pool at any moment."""
        if self._closed:
            raise CancelledError("The reading was stopped.")

    def _watch(self) -> None:
        """Silence is counted in ticks, not by the clock, which runs on while a laptop sleeps."""
        with self._lock:
            for worker in self._workers.values():
                if worker.ready and (silence := worker.silence) is not None:
                    worker.silence = silence + _TICK
                    if silence + _TICK > self._seconds:
                        worker.process.kill()
