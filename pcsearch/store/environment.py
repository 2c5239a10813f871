"""Opening LMDB safely: once a process, never by accident, and with errors a user can act on."""

from __future__ import annotations

import contextlib
import errno
import os
import threading
import uuid
import weakref
from collections.abc import Iterator
from pathlib import Path

import lmdb

from pcsearch import errors
from pcsearch.store import records

FORMAT = 1
DATA = "data.mdb"
_NEW = "new-store-"

_open: weakref.WeakValueDictionary[tuple[int, int], Environment] = weakref.WeakValueDictionary()
_lock = threading.Lock()


class Environment:
    """An open store, shared by every `Store` of this process. It closes with its last user."""

    def __init__(self, path: Path) -> None:
        self.path, self.process = path, os.getpid()
        self.writable = os.access(path / DATA, os.W_OK)
        lock = path / "lock.mdb"
        # pcsearch may not touch the lock file of a read-only store, so it reads without one.
        lockable = os.access(lock if lock.exists() else path, os.W_OK)
        self.writable &= lockable
        if not (path / DATA).stat().st_size:
            raise damaged(path, f"{DATA} is empty")
        self.lmdb = lmdb.open(
            str(path),
            map_size=_map_size(),
            readonly=not self.writable,
            lock=lockable,
            create=False,
            max_readers=1024,
        )
        needed = (self.lmdb.info()["last_pgno"] + 1) * self.lmdb.stat()["psize"]
        if (path / DATA).stat().st_size < needed:
            raise damaged(path, f"{DATA} has been cut short")
        with self.lmdb.begin() as transaction:
            found = transaction.get(b"format", b"")
        if not found.startswith(b"pcsearch ") or not found[9:].isdigit():
            raise errors.StoreNotFoundError(f"{path} is not a pcsearch store.")
        if int(found[9:]) > FORMAT:
            raise errors.StoreVersionError(
                f"{path} has format {int(found[9:])}, and this pcsearch reads up to {FORMAT}. "
                "Upgrade pcsearch to open it."
            )
        if lockable:
            self.lmdb.reader_check()


def open_environment(path: Path, *, create: bool) -> Environment:
    with _lock, translated(path):
        if not (path / DATA).is_file():
            if not create:
                raise errors.StoreNotFoundError(
                    f"There is no store at {path}. `pcsearch add FOLDER` makes one."
                )
            _create(path)
        status = (path / DATA).stat()
        environment = _open.get((status.st_dev, status.st_ino))
        if environment is None:
            environment = _open[status.st_dev, status.st_ino] = Environment(path)
        return environment


def _create(path: Path) -> None:
    """The data file appears whole or not at all, even if two processes make it at once."""
    ours = (".", _NEW, DATA, "lock.mdb", "desktop.ini")
    if path.exists() and not (path.is_dir() and all(n.startswith(ours) for n in os.listdir(path))):
        raise errors.StoreNotFoundError(
            f"{path} is not a store, and is not an empty folder. Name a new folder for the store."
        )
    path.mkdir(parents=True, exist_ok=True)
    new = path / f"{_NEW}{uuid.uuid4().hex}"
    try:
        with (
            lmdb.open(str(new), map_size=2**20, subdir=False, lock=False, lib_version=0) as fresh,
            fresh.begin(write=True) as transaction,
        ):
            transaction.put(b"format", b"pcsearch %d" % FORMAT)
            transaction.put(records.STATE, records.seal(records.STATE, records.EMPTY_STATE))
        try:
            os.link(new, path / DATA)
        except OSError:  # another process was first, or the file system has no links
            if not (path / DATA).exists():
                new.rename(path / DATA)
    finally:
        new.unlink(missing_ok=True)


def _map_size() -> int:
    gigabytes = os.environ.get("PCSEARCH_MAP_GB", "256").strip()
    if not gigabytes.isdecimal() or not 1 <= int(gigabytes) <= 2**16:
        raise errors.StoreError(f"PCSEARCH_MAP_GB must be from 1 to 65536, not {gigabytes!r}.")
    return int(gigabytes) << 30


def damaged(path: Path, cause: str) -> errors.StoreDamagedError:
    return errors.StoreDamagedError(
        f"The store at {path} is damaged: {cause}. `pcsearch check` says what can be saved."
    )


@contextlib.contextmanager
def translated(path: Path) -> Iterator[None]:
    """Turn LMDB's and the system's errors into ours."""
    try:
        yield
    except (lmdb.MapFullError, lmdb.MapResizedError) as error:
        raise errors.StoreFullError(
            f"The store at {path} has outgrown its map. Raise PCSEARCH_MAP_GB."
        ) from error
    except lmdb.MemoryError as error:
        raise errors.StoreError(
            f"There is not enough address space to map {path}. Lower PCSEARCH_MAP_GB."
        ) from error
    except (lmdb.CorruptedError, lmdb.InvalidError, lmdb.PageNotFoundError) as error:
        raise damaged(path, str(error)) from error
    except (lmdb.Error, OSError) as error:
        code = getattr(error, "errno", None)
        if isinstance(error, lmdb.DiskError) or code in (errno.ENOSPC, errno.EDQUOT):
            raise errors.StoreFullError(
                f"The disk that holds {path} is full. Free some space, and run the command again."
            ) from error
        if isinstance(error, lmdb.ReadonlyError | PermissionError) or code == errno.EROFS:
            raise errors.StoreReadOnlyError(f"There is no permission to change {path}.") from error
        raise errors.StoreError(f"The store at {path} cannot be used: {error}") from error


def _forget_after_fork() -> None:
    """LMDB's locks belong to the parent, so a child opens the store for itself."""
    global _lock
    _lock = threading.Lock()
    for environment in list(_open.values()):
        environment.lmdb.close()
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)
