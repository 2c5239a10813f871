"""Where a server is: a host and port, or the path of a Unix socket."""

from __future__ import annotations

import ipaddress
import os
import re
import socket
from typing import Any

from pcsearch.remote.errors import ServerError
from pcsearch.runtime.aliases import PathLike

HOST = "127.0.0.1"
PORT = 7440

Address = tuple[str, int] | str

_TCP = re.compile(r"(?:\[([^\]]+)\]|([^\s:/\\\[\]]*))(?::([0-9]{1,5}))?")


def text_to_address(text: PathLike) -> Address:
    """Read `host:port`, `[::1]:port`, a host or a port alone, or a socket's path.

    >>> text_to_address("music.example:9000"), text_to_address("9000"), text_to_address("unix:a")
    (('music.example', 9000), ('127.0.0.1', 9000), 'a')
    """
    if not isinstance(text, str):
        return os.path.expanduser(text)
    text = text.strip().removeprefix("tcp://")
    if "://" not in text and (text.startswith("unix:") or "/" in text or text.endswith(".sock")):
        return os.path.expanduser(text.removeprefix("unix:"))
    found = _TCP.fullmatch(f":{text}" if text.isdecimal() else text)
    if not text or not found or not 0 < int(found[3] or PORT) < 2**16:
        raise ServerError(
            f"{text!r} is not the address of a `pcsearch serve`. "
            f"Write host:port, such as localhost:{PORT}, or the path of its socket."
        )
    return found[1] or found[2] or HOST, int(found[3] or PORT)


def address_to_text(address: Address) -> str:
    if isinstance(address, str):
        return address if "/" in address else f"unix:{address}"
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def unix_socket() -> socket.socket:
    if not hasattr(socket, "AF_UNIX"):
        raise ServerError("This system has no Unix sockets. Use a port.")
    return socket.socket(socket.AF_UNIX)


def is_loopback(host: str) -> bool:
    """Whether an address, or the name localhost, leads to this machine alone."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def resolve(host: str, port: int) -> list[tuple[socket.AddressFamily, Any]]:
    """A name's families and addresses, with IPv4 first, for servers and clients alike.

    Windows lists ::1 first for localhost, and takes two seconds to find that nobody listens there.
    """
    found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    return sorted(((entry[0], entry[-1]) for entry in found), key=lambda e: e[0] != socket.AF_INET)


def listen_tcp(host: str, port: int, *, has_token: bool) -> socket.socket:
    """A listening socket. An address that other machines can reach needs a token."""
    try:
        # The name is resolved once, so that the address checked is the address bound.
        family, address = resolve(host, port)[0]
        if not has_token and not is_loopback(address[0]):
            raise ServerError(
                f"Other machines can reach {host}, so it needs a token. "
                "Set PCSEARCH_TOKEN to a long secret, or leave out --host."
            )
        listener = socket.create_server(address, family=family)
        # Connections inherit this. asyncio sets it only on listeners that it made itself.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
    except (OSError, UnicodeError) as error:
        raise ServerError(
            f"Cannot listen on {address_to_text((host, port))}: {error}. "
            "Check --host, or choose another --port."
        ) from error
