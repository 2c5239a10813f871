"""Runs requests on threads, so that the cheap ones go ahead of the expensive ones.

Nobody knows what a search will cost, so it is measured. A few requests run at a time: the oldest,
which therefore always gets on, and those that have run least. The others wait to start, or are
held inside the `cancel` callback that a search polls between kernels. Run time counts in coarse
steps, so that searches of like cost finish one after another and not all at the end.
"""

from __future__ import annotations

import asyncio
import bisect
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pcsearch import limits
from pcsearch.remote.errors import BusyError, TimeLimitError
from pcsearch.runtime.threads import thread_count

T = TypeVar("T")

#: Seconds of running after which a request steps back. From the third on, it is a long one.
_STEPS = (0.1, 0.5, 2.0, 8.0)
_LONG = 3
_TICK_SECONDS = 0.05


@dataclass(eq=False)
class _Request:
    work: Callable[[Callable[[], bool]], Any]
    reply: asyncio.Future[Any]
    turn: threading.Event = field(default_factory=threading.Event)
    seconds: float = 0.0
    step: int = 0
    started: bool = False
    abandoned: bool = False

    def cancel(self) -> bool:
        self.turn.wait()
        return self.abandoned


class Scheduler:
    """Only the event loop's thread touches its state."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._width = thread_count() + 1
        self._requests: list[_Request] = []  # oldest first
        self._pool = ThreadPoolExecutor(limits.SERVER_REQUESTS, "pcsearch-request")
        self._timer: asyncio.TimerHandle | None = None
        self._counted = 0.0

    def __len__(self) -> int:
        """The requests that wait or still hold a thread."""
        return len(self._requests)

    async def run(self, work: Callable[[Callable[[], bool]], T]) -> T:
        """`work(cancel)` on a thread. `cancel()` turns true once nobody awaits the result."""
        if len(self) >= limits.SERVER_REQUESTS:
            raise BusyError("The server is busy. Try again in a moment.")
        request = _Request(work, asyncio.get_running_loop().create_future())
        self._requests.append(request)
        self._arrange()
        try:
            async with asyncio.timeout(self.seconds):
                return await request.reply
        except TimeoutError:
            raise TimeLimitError(
                f"The search passed the server's limit of {self.seconds:g} seconds. "
                "Use fewer notes, a filter, or candidates=300."
            ) from None
        finally:
            if request in self._requests:
                self._abandon(request)
                self._arrange()

    def close(self) -> None:
        """Cancel what runs, and wait until no thread reads the store."""
        for request in list(self._requests):
            self._abandon(request)
        self._pool.shutdown()

    def _abandon(self, request: _Request) -> None:
        request.abandoned = True
        request.turn.set()
        if not request.started:
            self._requests.remove(request)

    def _arrange(self) -> None:
        """Charge the time that has passed, and decide whose turn it is."""
        loop = asyncio.get_running_loop()
        now = loop.time()
        for request in self._requests:
            if request.turn.is_set() and not request.abandoned:
                request.seconds += now - self._counted
                request.step = bisect.bisect(_STEPS, request.seconds)
        self._counted = now

        long = [r for r in self._requests if r.step >= _LONG and not r.abandoned]
        for request in long[limits.SERVER_LONG_REQUESTS :]:  # each holds memory while it waits
            self._abandon(request)
            if not request.reply.done():
                request.reply.set_exception(
                    BusyError("The server is busy with other long searches. Try again later.")
                )

        live = [request for request in self._requests if not request.abandoned]
        for place, request in enumerate(live[:1] + sorted(live[1:], key=lambda r: r.step)):
            if place >= self._width:
                request.turn.clear()
            elif not request.turn.is_set():
                request.turn.set()
                if not request.started:
                    request.started = True
                    self._pool.submit(self._work, loop, request)
        if len(live) > self._width and self._timer is None:
            self._timer = loop.call_later(_TICK_SECONDS, self._tick)

    def _tick(self) -> None:
        self._timer = None
        self._arrange()

    def _work(self, loop: asyncio.AbstractEventLoop, request: _Request) -> None:
        result, error = None, None
        try:
            result = request.work(request.cancel)
        except Exception as raised:
            error = raised
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self._finish, request, result, error)

    def _finish(self, request: _Request, result: Any, error: Exception | None) -> None:
        self._requests.remove(request)
        if not request.reply.done():
            if error is None:
                request.reply.set_result(result)
            else:
                request.reply.set_exception(error)
        self._arrange()
