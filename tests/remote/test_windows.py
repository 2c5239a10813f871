"""Faults that only Windows has, acted out."""

import asyncio
import socket

import pytest

import pcsearch
from pcsearch.remote.event_loop import accept_past_resets


def test_a_reset_connection_does_not_end_accepting():
    gone = OSError(22, "The specified network name is no longer available")
    gone.winerror = 64
    outcomes = [gone, ConnectionResetError(), "a client", OSError(9, "The listener is closed")]

    async def accept(_):
        if isinstance(outcome := outcomes.pop(0), OSError):
            raise outcome
        return outcome

    assert asyncio.run(accept_past_resets(accept, None)) == "a client"
    with pytest.raises(OSError, match="closed"):
        asyncio.run(accept_past_resets(accept, None))


def test_localhost_is_tried_on_ipv4_first(server, monkeypatch):
    tried, connect = [], socket.socket.connect
    found = [
        (socket.AF_INET6, socket.SOCK_STREAM, 6, "", ("::1", server.port, 0, 0)),
        (socket.AF_INET, socket.SOCK_STREAM, 6, "", (server.host, server.port)),
    ]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    monkeypatch.setattr(socket.socket, "connect", lambda s, to: tried.append(to) or connect(s, to))
    pcsearch.connect(f"localhost:{server.port}").close()
    assert tried == [(server.host, server.port)]
