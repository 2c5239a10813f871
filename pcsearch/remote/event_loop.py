"""The event loop of both servers."""

from __future__ import annotations

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_NETNAME_DELETED = 64  # Windows' code for a client that reset before it was accepted


async def accept_past_resets(
    accept: Callable[[socket.socket], Awaitable[T]], listener: socket.socket
) -> T:
    """Windows' loop closes its listener for good if one `accept` fails (cpython issue 93821)."""
    while True:
        try:
            return await accept(listener)
        except (ConnectionResetError, ConnectionAbortedError):
            pass
        except OSError as error:
            if getattr(error, "winerror", None) != _NETNAME_DELETED:
                raise


if sys.platform == "win32":

    class _Proactor(asyncio.IocpProactor):
        def accept(self, listener: socket.socket) -> asyncio.Future[Any]:
            return asyncio.ensure_future(accept_past_resets(super().accept, listener))

    def _new_loop() -> asyncio.AbstractEventLoop:
        # The selector loop has no such fault, but cannot start the page's worker processes.
        return asyncio.ProactorEventLoop(_Proactor())

else:
    _new_loop = asyncio.new_event_loop


def run(main: Coroutine[Any, Any, None]) -> None:
    with asyncio.Runner(loop_factory=_new_loop) as runner:
        runner.run(main)
