"""One client's socket: bytes to lines, and what to do when it is slow, silent or gone."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import re
from collections.abc import Callable
from typing import cast

from pcsearch import limits
from pcsearch.errors import PcsearchError
from pcsearch.remote.address import is_loopback
from pcsearch.remote.errors import RequestError
from pcsearch.remote.protocol import Conversation, failure
from pcsearch.remote.service import Service

#: A web page can make a browser send HTTP to loopback, with any lines in its body.
_HTTP = re.compile(rb"[A-Za-z-]++ \S++ HTTP/\d")
_TLS_HELLO = b"\x16\x03"
_READ_AHEAD_BYTES = 2**16
_PROBE_SECONDS = 0.25
_LINGER_SECONDS = 1.0


class Connection(asyncio.Protocol):
    """Answers lines one at a time, in order. `admit` raises if the server has no room for it."""

    def __init__(self, service: Service, admit: Callable[[Connection], None]) -> None:
        self._admit = admit
        self._loop = asyncio.get_running_loop()
        self.conversation = Conversation(service, self._send)
        #: When it began to wait for its client. None while the server works for it.
        self.idle_since: float | None = None
        self._opened = self._loop.time()
        self._buffer = bytearray()
        self._searched = 0  # the buffer has no newline before this
        self._arrived, self._writable = asyncio.Event(), asyncio.Event()
        self._writable.set()
        self._ended = self._stopping = self._leaving = self._answering = self._lost = False
        self._probe: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        peer = transport.get_extra_info("peername")  # for a Unix socket, text or bytes
        self.conversation.local = isinstance(peer, str | bytes) or bool(
            peer and is_loopback(peer[0])
        )
        self.task = self._loop.create_task(self._run())

    def data_received(self, data: bytes) -> None:
        if self._leaving:
            return
        self._buffer += data
        self._arrived.set()
        if self._answering and len(self._buffer) > _READ_AHEAD_BYTES:
            self._transport.pause_reading()
            self._watch()

    def eof_received(self) -> bool:
        self._ended = True
        self._arrived.set()
        self._watch()
        return self._transport.can_write_eof()  # TLS cannot stay half open

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost = True
        self.task.cancel()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def stop(self) -> None:
        """Close once the line under way has its reply."""
        self._stopping = True
        self._arrived.set()

    def abort(self) -> None:
        if not self._lost:
            self._transport.abort()

    async def _run(self) -> None:
        try:
            try:
                self._admit(self)
                await self._converse()
            except PcsearchError as error:
                self._transport.write(failure(error) + b"\n")
            await self._leave()
        except TimeoutError:
            pass
        except Exception:
            logging.getLogger("pcsearch").exception("A connection failed.")
        finally:
            self._answering = False
            self.abort()

    async def _converse(self) -> None:
        while not self.conversation.refused and (line := await self._line()) is not None:
            if _HTTP.match(line):
                return
            self.idle_since, self._answering = None, True
            self._watch()
            await self.conversation.answer(line)
            self._answering = False
            if self._buffer:
                await asyncio.sleep(0)  # lines that need no thread must not keep the loop

    async def _line(self) -> bytes | None:
        """The next line, or None at the end. The last one needs no newline."""
        most = limits.REQUEST_BYTES if self.conversation.trusted else limits.STRANGER_BYTES
        async with self._patience():
            while not self._stopping and not self._buffer.startswith(_TLS_HELLO):
                end = self._buffer.find(b"\n", self._searched)
                size = end if end >= 0 else len(self._buffer)
                if size > most:
                    until = "" if self.conversation.trusted else " before authenticate"
                    raise RequestError(f"A line can have {most:,} bytes{until}.")
                if end >= 0 or (self._ended and size):
                    line, self._searched = bytes(self._buffer[:size]), 0
                    del self._buffer[: size + 1]
                    return line
                if self._ended:
                    break
                self._searched = size
                await self._more()
        return None

    async def _more(self) -> None:
        self._arrived.clear()
        self._transport.resume_reading()
        await self._arrived.wait()

    async def _send(self, data: bytes) -> None:
        if self._transport.is_closing():
            raise asyncio.CancelledError
        self._transport.write(data)
        if not self._writable.is_set():
            async with self._patience():
                await self._writable.wait()
            self.idle_since = None

    def _patience(self) -> asyncio.Timeout:
        """The time that a client has for its next move. Nothing but the token extends the first."""
        if self.conversation.trusted:
            self.idle_since = self._loop.time()
            return asyncio.timeout(limits.SERVER_IDLE_SECONDS)
        self.idle_since = self._opened
        return asyncio.timeout_at(self._opened + limits.STRANGER_SECONDS)

    def _watch(self) -> None:
        """Find out whether a client that we cannot hear is still there.

        One that has only finished sending, as `nc` does, looks the same as one that has gone,
        until it is written to. So it is sent spaces, which JSON allows before any value.
        """
        deaf = self._ended or not self._transport.is_reading()
        if self._answering and deaf and self._probe is None:
            self._probe = self._loop.call_later(_PROBE_SECONDS, self._send_space)

    def _send_space(self) -> None:
        self._probe = None
        if self._answering and not self._transport.is_closing():
            if self.idle_since is None:  # otherwise a reply is on its way, and serves as well
                self._transport.write(b" ")
            self._watch()

    async def _leave(self) -> None:
        """Closing with input unread resets the connection, which can lose the last reply."""
        self._leaving, self._answering = True, False
        self._buffer.clear()
        if self._transport.can_write_eof():
            with contextlib.suppress(OSError, TimeoutError):
                self._transport.write_eof()
                async with asyncio.timeout(_LINGER_SECONDS):
                    while not self._ended:
                        await self._more()
        self._transport.close()
        async with self._patience():
            await asyncio.Event().wait()  # until all is sent, and `connection_lost` cancels this
