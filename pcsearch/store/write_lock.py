"""One writer at a time.

LMDB has a lock for this, but a wait for it is silent and deaf to Ctrl-C. So writers first take
turns by a lock on `writer.lock`, which also names its holder. The system frees the lock when a
process dies, and a forked child does not inherit it.
"""

from __future__ import annotations

import contextlib
import errno
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pcsearch.errors import StoreError
from pcsearch.store.failures import translated
from pcsearch.store.folder import WRITE_LOCK

PATIENCE = 1.0  # seconds before a wait is announced
_POLL = 0.005
_NAME_BYTES = 100
#: Locked bytes lie past the name, which Windows would else hide. The next writer holds `_QUEUE`
#: while it waits, so that a long run of commits cannot starve it.
_QUEUE, _WRITE = 200, 201

_locks: dict[tuple[int, Path], WriteLock] = {}
log = logging.getLogger("pcsearch")


class WriteLock:
    """File locks belong to a process, so its threads take turns among themselves first."""

    def __init__(self, path: Path) -> None:
        self.path, self._threads, self._owner = path, threading.Lock(), 0

    @staticmethod
    def of(path: Path) -> WriteLock:
        """The one that this process uses for a store."""
        return _locks.setdefault((os.getpid(), path.resolve()), WriteLock(path.resolve()))

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        if self._owner == threading.get_ident():
            raise StoreError(f"This thread is already changing {self.path}.")
        with self._threads, contextlib.ExitStack() as stack:
            with translated(self.path):
                flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0)
                file = os.open(self.path / WRITE_LOCK, flags, 0o666)
                stack.callback(os.close, file)
                wait = self._waiter(file)
                wait(_QUEUE)
                wait(_WRITE)
                stack.callback(_lock, file, _WRITE, release=True)
                _lock(file, _QUEUE, release=True)
                if sys.platform == "darwin" and _holder(file):
                    # There LMDB's lock is a semaphore, which a killed process does not free.
                    log.warning(
                        "The last change to %s was cut off. If this one does not start, "
                        "end every program that has the store open, then run it again.",
                        self.path,
                    )
                _sign(file, _this_process())
                stack.callback(_sign, file, "")
            try:
                self._owner = threading.get_ident()
                yield
            finally:
                self._owner = 0

    def _waiter(self, file: int) -> Callable[[int], None]:
        announce_at = time.monotonic() + PATIENCE

        def wait(byte: int) -> None:
            nonlocal announce_at
            while not _lock(file, byte):
                if time.monotonic() >= announce_at:
                    announce_at, holder = float("inf"), _holder(file) or "another program"
                    log.warning("Waiting for %s, which is changing %s.", holder, self.path)
                time.sleep(_POLL)

        return wait


def _lock(file: int, byte: int, *, release: bool = False) -> bool:
    os.lseek(file, byte, os.SEEK_SET)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file, msvcrt.LK_UNLCK if release else msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.lockf(file, fcntl.LOCK_UN if release else fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EAGAIN):
            raise
        return False
    return True


def _this_process() -> str:
    """Only the program and its command are named: other arguments may be secret."""
    program = [Path(word).name for word in sys.argv[:1]]
    command = sys.argv[1:2] if program == ["pcsearch"] else []
    return f"process {os.getpid()} ({' '.join(program + command)})"


def _sign(file: int, name: str) -> None:
    os.lseek(file, 0, os.SEEK_SET)
    with contextlib.suppress(OSError):  # the name is a courtesy, and the disk may be full
        os.write(file, name.encode(errors="replace")[:_NAME_BYTES].ljust(_NAME_BYTES))


def _holder(file: int) -> str:
    os.lseek(file, 0, os.SEEK_SET)
    name = os.read(file, _NAME_BYTES).decode(errors="replace")
    return "".join(filter(str.isprintable, name)).strip()
