"""Opening LMDB safely: once a process, never by accident, and only on a sound file."""

from __future__ import annotations

import contextlib
import itertools
import os
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lmdb

from pcsearch import errors
from pcsearch.store import folder, structure
from pcsearch.store.failures import (
    damaged,
    overwritten,
    process_limit,
    read_only,
    replaced,
    translated,
)
from pcsearch.store.folder import DATA, LOCK
from pcsearch.store.pages import Pages
from pcsearch.store.write_lock import WriteLock

__all__ = ["DATA", "Environment", "open_environment"]

MAP_GB = 256

#: By the identity of the data file. An entry outlasts its `Environment` until LMDB has closed.
_open: dict[tuple[int, int], tuple[weakref.ref[Environment], lmdb.Environment]] = {}
_lock = threading.Lock()
_openings = itertools.count(1)


class Environment:
    """An open store, shared by every `Store` of this process. It closes with its last user."""

    def __init__(self, path: Path) -> None:
        self.path, self.process, self.write_lock = path, os.getpid(), WriteLock.of(path)
        #: Segments of an older derivation, derived afresh. See `Snapshot.columns`.
        self.derived: dict[int, Any] = {}
        self._fit_for_writing = False
        folder.identify(path)
        # Without permission to write the lock file, a store can still be read, unannounced.
        self._locked = os.access(path / LOCK if (path / LOCK).exists() else path, os.W_OK)
        self.writable = self._locked and os.access(path / DATA, os.W_OK)
        if self._locked:
            folder.create_lock(path)
        self._file = os.open(path / DATA, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file).atexit = False
        status = os.fstat(self._file)
        self._size, self.identity = status.st_size, (status.st_dev, status.st_ino)
        self.opening, self._data_path = next(_openings), str(path / DATA)
        self.lmdb = lmdb.open(
            str(path),
            map_size=_map_size(self._size),
            readonly=not self.writable,
            lock=self._locked,
            create=False,
            max_readers=folder.READERS,
        )
        weakref.finalize(self, _close, self.lmdb, self.process).atexit = False
        try:
            if self._locked:
                self.lmdb.reader_check()
            self.verify(for_writing=False)
        except BaseException:
            self.lmdb.close()
            raise

    def is_displaced(self) -> bool:
        """Whether the store's path no longer leads to the file that is open."""
        try:
            status = os.stat(self._data_path)
        except OSError:
            return True
        return (status.st_dev, status.st_ino) != self.identity

    def verify(self, *, for_writing: bool) -> None:
        """Walk the file's pages. The transaction keeps all later commits' pages from reuse."""
        with (
            translated(self.path),
            self.reading(),
            open(self.path / DATA, "rb", buffering=0) as file,
        ):
            pages = Pages.of(file)
            meta = structure.steadily(pages, lambda newest: newest)
            structure.verify(pages, meta, for_writing=for_writing)

    @contextlib.contextmanager
    def reading(self) -> Iterator[lmdb.Transaction]:
        with self._transaction(write=False) as transaction:
            try:
                yield transaction
            except Exception:
                self._require_undisturbed(transaction)
                raise
            self._require_undisturbed(transaction)

    @contextlib.contextmanager
    def writing(self) -> Iterator[lmdb.Transaction]:
        if not self.writable:
            raise read_only(self.path)
        with self.write_lock.take():
            if self.is_displaced():
                raise replaced(self.path)
            if not self._fit_for_writing:
                self.verify(for_writing=True)
                self._fit_for_writing = True
            with self._transaction(write=True) as transaction:
                self.lmdb.reader_check()  # a dead reader would keep free pages from reuse
                yield transaction
                if os.getpid() != self.process:
                    raise errors.StoreError("A forked process cannot finish its parent's change.")
                transaction.commit()
            if self.is_displaced():
                raise replaced(self.path)

    @contextlib.contextmanager
    def _transaction(self, *, write: bool) -> Iterator[lmdb.Transaction]:
        known, size = self._size, os.fstat(self._file).st_size
        if size < known:
            raise damaged(self.path, "it has been cut short, or overwritten with a smaller one")
        self._size = size
        with translated(self.path, system=False):
            transaction = self.lmdb.begin(write=write, buffers=True)
            try:
                self._require_same_history(transaction, write=write)
                yield transaction
            finally:
                if os.getpid() == self.process:
                    transaction.abort()

    def _require_same_history(self, transaction: lmdb.Transaction, *, write: bool) -> None:
        """The lock file names the newest commit, and LMDB takes its word for which of the data
        file's first two pages to use. Once a file is copied in, a write would wreck it.

        A reader may find the file further on, as others commit, but not one that began since.
        """
        if not self._locked:
            return
        newest = self.lmdb.info()["last_txnid"]
        if (behind := newest - (transaction.id() - write)) < 0 or (behind and write):
            raise overwritten(self.path)
        if behind > 1:
            with self.lmdb.begin() as later:
                if later.id() < newest - 1:
                    raise overwritten(self.path)

    def _require_undisturbed(self, transaction: lmdb.Transaction) -> None:
        """A writer cannot see an unannounced reader, and reuses its pages after two commits."""
        if not self._locked and self.lmdb.info()["last_txnid"] > transaction.id() + 1:
            raise errors.StoreError(
                f"{self.path} was changed while it was being read. Try again, or ask its owner "
                f"for permission to write {LOCK}, which lets reading and writing go on together."
            )


def open_environment(path: Path, *, create: bool) -> Environment:
    with _lock, translated(path):
        if create and not (path / DATA).is_file():
            folder.create(path)
        folder.require_store(path)
        alive = {key: user() for key, (user, _) in _open.items()}
        for key in [key for key in alive if alive[key] is None]:
            _open.pop(key)[1].close()
        status = (path / DATA).stat()
        key = status.st_dev, status.st_ino
        environment = alive.get(key)
        if environment is None:
            environment = Environment(path)
            _open[key] = weakref.ref(environment), environment.lmdb
        return environment


def _map_size(file_size: int) -> int:
    """Address space only. Under `ulimit -v`, most of what the limit allows is left for others."""
    gigabytes = os.environ.get("PCSEARCH_MAP_GB", "").strip()
    if not gigabytes:
        limit = process_limit("RLIMIT_AS")
        room = MAP_GB << 30 if limit is None else min(MAP_GB << 30, limit // 8)
        return (file_size + room) >> 16 << 16
    if not gigabytes.isdecimal() or len(gigabytes) > 5 or not 1 <= int(gigabytes) <= 2**16:
        raise errors.StoreError(f"PCSEARCH_MAP_GB must be from 1 to 65536, not {gigabytes!r}.")
    return int(gigabytes) << 30


def _close(opened: lmdb.Environment, process: int) -> None:
    if os.getpid() == process:
        opened.close()


def _forget_after_fork() -> None:
    """A child opens the store for itself, and never closes what it inherited: that would end the
    parent's transactions in the shared lock file, or wait for threads that the child lacks."""
    global _lock
    _lock = threading.Lock()
    if not _open:
        return
    import ctypes

    from lmdb import _envid

    for _, opened in _open.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(opened))  # not even as Python exits
    _open.clear()
    # py-lmdb refuses to open a file twice in one process, but takes the parent's for the child's.
    keys, process = _envid.env_keys, os.getpid()
    _envid.env_keys = lambda *where: tuple((process, key) for key in keys(*where))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)
