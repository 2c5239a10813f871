"""LMDB's and the system's errors, as ones that a user can act on."""

from __future__ import annotations

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import lmdb

from pcsearch import errors
from pcsearch.store.pages import PageError

_NEARLY_FULL = 2**24


def damaged(path: Path, cause: str) -> errors.StoreDamagedError:
    return errors.StoreDamagedError(
        f"The store at {path} is damaged: {cause}. `pcsearch check` says what can be saved."
    )


def replaced(path: Path) -> errors.StoreError:
    return errors.StoreError(
        f"The store at {path} was replaced during this change, which is not in it. Run it again."
    )


def overwritten(path: Path) -> errors.StoreError:
    return errors.StoreError(
        f"The data file of {path} was overwritten while a program had the store open. End every "
        "program that uses the store, and it will open as the file that was copied in. "
        "`pcsearch restore BACKUP` is safe while they run."
    )


def read_only(path: Path) -> errors.StoreReadOnlyError:
    return errors.StoreReadOnlyError(f"There is no permission to change {path}.")


@contextlib.contextmanager
def translated(path: Path, *, system: bool = True) -> Iterator[None]:
    """Without `system`, an `OSError` passes as it is: it is the caller's, not the store's."""
    try:
        yield
    except (PageError, lmdb.Error) as error:
        raise _translate(path, error) from error
    except OSError as error:
        if not system:
            raise
        raise _translate(path, error) from error


def process_limit(name: str) -> int | None:
    """A limit set by `ulimit`, such as `RLIMIT_AS`."""
    if sys.platform == "win32":
        return None
    import resource

    limit = resource.getrlimit(getattr(resource, name))[0]
    return None if limit == resource.RLIM_INFINITY else limit


def _translate(path: Path, error: Exception) -> errors.StoreError:
    code = error.errno if isinstance(error, OSError) else getattr(error, "code", None)
    if isinstance(error, lmdb.Error) and sys.platform == "win32":  # LMDB passes on Windows' codes
        code = OSError(0, "", None, code).errno
    if isinstance(error, lmdb.MapFullError | lmdb.MapResizedError):
        return errors.StoreFullError(
            f"The store at {path} has outgrown its map. Raise PCSEARCH_MAP_GB, and start again."
        )
    if isinstance(
        error, PageError | lmdb.CorruptedError | lmdb.InvalidError | lmdb.PageNotFoundError
    ):
        return damaged(path, str(error))
    if code == errno.ENOMEM:
        return errors.StoreError(
            f"There is not enough memory or address space for {path}. "
            "Lower PCSEARCH_MAP_GB, or raise `ulimit -v`."
        )
    # LMDB 0.9 reports a write that was cut short as EIO, just like a failing disk.
    short = "MDB_SHORT_WRITE" in getattr(error, "reason", "") or (
        code == errno.EIO and _is_full(path)
    )
    if short or code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return errors.StoreFullError(
            f"The disk that holds {path} is full. Free some space, and run the command again."
        )
    if code in (errno.EACCES, errno.EPERM, errno.EROFS):
        return errors.StoreReadOnlyError(f"There is no permission to use {path} in this way.")
    hint = " The disk may be failing, or your quota used up." if code == errno.EIO else ""
    return errors.StoreError(f"The store at {path} cannot be used: {error}.{hint}")


def _is_full(path: Path) -> bool:
    import shutil

    largest = process_limit("RLIMIT_FSIZE")
    try:
        return shutil.disk_usage(path).free < _NEARLY_FULL or (
            largest is not None and any(e.stat().st_size >= largest for e in os.scandir(path))
        )
    except OSError:
        return False
