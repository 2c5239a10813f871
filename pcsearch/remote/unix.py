"""A Unix socket that only its owner can use, and that leaves no file behind."""

from __future__ import annotations

import contextlib
import os
import socket
import stat
from collections.abc import Iterator

from pcsearch.remote.address import unix_socket
from pcsearch.remote.errors import ServerError


@contextlib.contextmanager
def listen_unix(path: str) -> Iterator[socket.socket]:
    with unix_socket() as listener:
        try:
            _remove_stale(path)
            listener.bind(path)
            os.chmod(path, 0o600)  # nobody can connect before `listen`
            listener.listen()
            ours = os.lstat(path)
        except OSError as error:
            raise ServerError(f"Cannot listen on {path}: {error}. Choose another path.") from error
        try:
            yield listener
        finally:
            with contextlib.suppress(FileNotFoundError):
                now = os.lstat(path)
                # A server that started while this one was stopping has made its own.
                if os.path.samestat(now, ours) and now.st_mtime_ns == ours.st_mtime_ns:
                    os.unlink(path)


def _remove_stale(path: str) -> None:
    """Only a socket that nobody listens on, as a killed server leaves, is ever removed."""
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise ServerError(f"{path} exists and is not a socket. Choose another path.")
    with unix_socket() as probe:
        probe.settimeout(1)
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            return os.unlink(path)
    raise ServerError(f"A server already listens on {path}. Stop it, or choose another path.")
