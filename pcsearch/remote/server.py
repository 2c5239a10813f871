"""The socket server: who gets a connection, and how it stops."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import socket
import ssl
from collections.abc import Callable, Iterator
from typing import NoReturn

from pcsearch import limits
from pcsearch.remote import event_loop
from pcsearch.remote.connection import Connection
from pcsearch.remote.errors import BusyError, ServerError
from pcsearch.remote.service import Service
from pcsearch.runtime.aliases import PathLike

#: A trusted client that has been silent for this long gives way to a new one, on a full server.
_SILENT_SECONDS = 1.0
#: For the last replies to be taken, once nothing runs any more.
_GRACE_SECONDS = 5.0


class Server:
    """Answers on a listening socket, from `listen_tcp` or `listen_unix`, until `stop`."""

    def __init__(
        self, service: Service, listener: socket.socket, tls: ssl.SSLContext | None = None
    ) -> None:
        self.service, self._listener, self._tls = service, listener, tls
        self.connections: set[Connection] = set()
        self._dismissed: set[Connection] = set()  # refused or dropped, and not yet closed
        self._stopping = asyncio.Event()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        acceptor = await loop.create_server(
            lambda: Connection(self.service, self._admit),
            sock=self._listener,
            backlog=limits.SERVER_CONNECTIONS,
            ssl=self._tls,
            ssl_handshake_timeout=limits.STRANGER_SECONDS if self._tls else None,
        )
        try:
            await self._stopping.wait()
            acceptor.close()
            await self._finish()
        finally:
            acceptor.close()
            self._abort()
            self.service.close()
            if tasks := [c.task for c in self.connections | self._dismissed]:
                await asyncio.wait(tasks)

    def stop(self) -> None:
        """Finish what is under way. A second call cancels it. Call this on the loop."""
        if self._stopping.is_set():
            self._abort()
        self._stopping.set()

    def _abort(self) -> None:
        for connection in self.connections | self._dismissed:
            connection.abort()

    async def _finish(self) -> None:
        for connection in self.connections:
            connection.stop()
        loop = asyncio.get_running_loop()
        end = loop.time() + self.service.scheduler.seconds + _GRACE_SECONDS
        while self.connections and loop.time() < end:
            await asyncio.wait([c.task for c in self.connections], timeout=_GRACE_SECONDS / 10)
            for connection in self.connections:
                since = connection.idle_since
                if since is not None and loop.time() - since > _GRACE_SECONDS:
                    connection.abort()

    def _admit(self, connection: Connection) -> None:
        self._dismissed.add(connection)
        connection.task.add_done_callback(lambda _: self._forget(connection))
        if self._stopping.is_set():
            raise BusyError("The server is stopping.")
        if len(self.connections) >= limits.SERVER_CONNECTIONS:
            self._make_room()
        self._dismissed.remove(connection)
        self.connections.add(connection)

    def _forget(self, connection: Connection) -> None:
        self.connections.discard(connection)
        self._dismissed.discard(connection)

    def _make_room(self) -> None:
        """Close the connection that has been silent longest, strangers first."""
        recently = asyncio.get_running_loop().time() - _SILENT_SECONDS
        silent = [
            c
            for c in self.connections
            if c.idle_since is not None and (c.idle_since < recently or not c.conversation.trusted)
        ]
        if not silent:
            raise BusyError("The server is busy with other clients. Try again in a moment.")
        longest = min(silent, key=lambda c: (c.conversation.trusted, c.idle_since))
        self.connections.remove(longest)
        self._dismissed.add(longest)
        longest.abort()


def run_until_signal(server: Server, ready: Callable[[], None]) -> None:
    """Run in the main thread. `ready` is called once a signal would stop it cleanly."""

    async def main() -> None:
        with _on_signals(server.stop):
            ready()
            await server.run()

    event_loop.run(main())


@contextlib.contextmanager
def _on_signals(callback: Callable[[], None]) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    names = ("SIGINT", "SIGTERM", "SIGBREAK")
    before = {n: signal.getsignal(n) for n in signal.Signals if n.name in names}
    for number in before:
        try:
            loop.add_signal_handler(number, callback)
        except NotImplementedError:  # Windows, whose loop wakes for a plain handler
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(callback))
    try:
        yield
    finally:
        for number, handler in before.items():
            with contextlib.suppress(NotImplementedError):
                loop.remove_signal_handler(number)
            signal.signal(number, handler)


def tls_context(certificate: PathLike, key: PathLike | None = None) -> ssl.SSLContext:
    def no_password() -> NoReturn:
        raise ServerError("The TLS key has a password. `openssl pkey` writes a copy without one.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, no_password)
    except OSError as error:
        raise ServerError(
            f"Cannot use the certificate {certificate}: {error}. "
            "--tls-cert and --tls-key take a certificate and its own key, as PEM files."
        ) from error
    return context
