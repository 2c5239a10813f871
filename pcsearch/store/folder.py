"""A store's folder: making its files whole or not at all, and knowing it for ours."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import lmdb

from pcsearch import errors
from pcsearch.runtime.aliases import PathLike
from pcsearch.store import records, structure
from pcsearch.store.pages import Meta, PageError, Pages

FORMAT = 2
LABEL = b"pcsearch %d" % FORMAT
DATA, LOCK, WRITE_LOCK = "data.mdb", "lock.mdb", "writer.lock"
READERS = 1024
UNFINISHED = "unfinished-"


def absolute(path: PathLike) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def require_store(path: Path) -> None:
    if (path / DATA).is_file():
        return
    if path.is_dir() and any(path.glob(f"{UNFINISHED}*")):
        raise errors.StoreNotFoundError(
            f"{path} is an unfinished copy of a store. Delete it, and make the copy again."
        )
    raise errors.StoreNotFoundError(
        f"There is no store at {path}. `pcsearch add FOLDER` makes one."
    )


def require_room(path: Path, *ours: str) -> None:
    """The folder is missing, or holds only hidden files and names that start like `ours`."""
    allowed = (".", "desktop.ini", *ours)
    if path.exists() and not (
        path.is_dir() and all(name.startswith(allowed) for name in os.listdir(path))
    ):
        raise errors.StoreNotFoundError(
            f"{path} is not an empty folder, so it was left alone. Name a new folder for the store."
        )


def identify(path: Path) -> None:
    """Refuse what is not ours, or is too new, before LMDB can touch the folder."""

    def label(meta: Meta) -> bytes:
        found = pages.get(meta.main, records.LABEL) or b""
        if found.startswith(b"pcsearch ") and found[9:].isdigit():
            return found[9:]
        for key in (records.STATE, records.NEXT_ID):
            if records.is_sound(key, pages.get(meta.main, key)):
                raise PageError("its format number is unreadable")
        if (path / WRITE_LOCK).exists():  # pcsearch has written here, so damage may hide the label
            structure.verify(pages, meta, for_writing=False)
        return b""

    with open(path / DATA, "rb", buffering=0) as file:
        pages = Pages.of(file)
        number = structure.steadily(pages, label)
    if not number:
        raise errors.StoreNotFoundError(f"{path} is not a pcsearch store.")
    if int(number) > FORMAT:
        raise errors.StoreVersionError(
            f"{path} has format {int(number)}, and this pcsearch reads up to {FORMAT}. "
            "Upgrade pcsearch to open it."
        )


def create(path: Path) -> None:
    """Safe even if two processes make the same store at once."""
    require_room(path, DATA, LOCK, WRITE_LOCK)
    path.mkdir(parents=True, exist_ok=True)
    # On Windows, LMDB 0.9 makes the file as long as the map. LMDB 1.0 grows it as needed.
    with (
        _appearing(path / DATA) as new,
        lmdb.open(str(new), map_size=2**20, subdir=False, lock=False, lib_version=1) as fresh,
        fresh.begin(write=True) as transaction,
    ):
        transaction.put(records.LABEL, LABEL)
        transaction.put(records.STATE, records.seal(records.STATE, records.empty_state()))


def create_lock(path: Path) -> None:
    """LMDB would make a sparse file and write to it through a map: on a full disk, a signal."""
    if not (path / LOCK).exists():
        with _appearing(path / LOCK) as new:
            new.write_bytes(bytes(64 * READERS + 1024))


def flush(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk. Windows cannot open a folder."""
    if path.is_dir() and sys.platform == "win32":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def publish(new: Path, target: Path) -> bool:
    """Give a finished file its name, unless that is taken."""
    flush(new)
    try:
        os.link(new, target)
    except OSError:  # another process was first, or the file system has no links
        if target.exists():
            return False
        new.rename(target)
    flush(target.parent)
    return True


@contextlib.contextmanager
def _appearing(target: Path) -> Iterator[Path]:
    new = target.with_name(f".new-{os.urandom(8).hex()}")
    try:
        yield new
        publish(new, target)
    finally:
        new.unlink(missing_ok=True)
