"""One connection to a server, for one thread at a time."""

from __future__ import annotations

import socket
import ssl
import time
from typing import Any

from pcsearch.errors import CancelledError
from pcsearch.remote.address import Address, resolve, unix_socket
from pcsearch.remote.errors import ParseError, ServerError
from pcsearch.remote.wire import decode
from pcsearch.runtime.threads import Cancel

_POLL_SECONDS = 0.05


def open_channel(address: Address, tls: ssl.SSLContext | None, timeout: float) -> socket.socket:
    if isinstance(address, str):
        channel = _connected(unix_socket(), address, timeout)
    else:
        channel = _connect_tcp(*address, timeout)
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if tls is None:
        return channel
    host = "localhost" if isinstance(address, str) else address[0]
    return tls.wrap_socket(channel, server_hostname=host)


def _connect_tcp(host: str, port: int, timeout: float) -> socket.socket:
    failures = []
    for family, address in resolve(host, port):
        try:
            return _connected(socket.socket(family), address, timeout)
        except OSError as error:
            failures.append(error)
    raise failures[0]


def _connected(channel: socket.socket, address: Any, timeout: float) -> socket.socket:
    try:
        channel.settimeout(timeout)
        channel.connect(address)
    except OSError:
        channel.close()
        raise
    return channel


def exchange(
    channel: socket.socket, request: bytes, timeout: float, cancel: Cancel = None
) -> dict[str, Any]:
    """Send a line and read its reply. If this raises, the channel is closed."""
    try:
        channel.settimeout(timeout)
        channel.sendall(request)
        return _check(_receive(channel, timeout, cancel))
    except BaseException:
        channel.close()  # which also cancels the search
        raise


def _receive(channel: socket.socket, timeout: float, cancel: Cancel) -> bytes:
    if cancel is not None:
        channel.settimeout(_POLL_SECONDS)
    end, parts = time.monotonic() + timeout, [b""]
    while b"\n" not in parts[-1]:
        if cancel is not None and cancel():
            raise CancelledError("The search was cancelled.")
        try:
            parts.append(channel.recv(2**16))
        except TimeoutError:
            if cancel is None or time.monotonic() > end:
                raise
        else:
            if not parts[-1]:
                raise ConnectionError("it closed the connection")
    return b"".join(parts)


def _check(line: bytes) -> dict[str, Any]:
    try:
        reply = decode(line)
    except ParseError:
        reply = None
    if not isinstance(reply, dict) or not reply.keys() & {"result", "error"}:
        raise ServerError("Something other than `pcsearch serve` answers at that address.")
    return reply
