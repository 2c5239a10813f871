"""`backup`, and how any copy of a store comes into being: whole, or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from pcsearch.errors import StoreError
from pcsearch.runtime.aliases import PathLike
from pcsearch.store import folder
from pcsearch.store.failures import damaged, translated
from pcsearch.store.store import Store
from pcsearch.store.upkeep.checking import examine


def backup(path: PathLike, destination: PathLike) -> int:
    """Copy one state of a store, without its free pages, to a new or empty folder.
    Its checksums are verified first. Returns the number of pieces."""
    store = Store(path)
    store.environment().verify(for_writing=True)  # a compacting copy counts the free pages
    with new_store(destination) as draft, store.read() as snapshot:
        findings = examine(snapshot, derive=False)
        if not findings.sound:
            raise damaged(store.path, "a copy of it would be damaged too, so none was made")
        with translated(draft):
            store.environment().lmdb.copy(str(draft), compact=True, txn=snapshot.transaction)
    return findings.pieces


@contextlib.contextmanager
def new_store(destination: PathLike) -> Iterator[Path]:
    """A folder to make a store in. Its data file moves to `destination` when the block ends well,
    so a copy that was cut off cannot be opened as a store."""
    target = folder.absolute(destination)
    draft = target / f"{folder.UNFINISHED}{os.urandom(8).hex()}"
    taken = StoreError(f"{target} already holds a store, which was left alone. Name a new folder.")
    with translated(target):
        if (target / folder.DATA).exists():
            raise taken
        folder.require_room(target, folder.UNFINISHED)
        abandoned, existed = (
            list(target.glob(f"{folder.UNFINISHED}{'[0-9a-f]' * 16}")),
            target.exists(),
        )
        draft.mkdir(parents=True)
    try:
        for old in abandoned:
            shutil.rmtree(old, ignore_errors=True)
        yield draft
        with translated(target):
            if not folder.publish(draft / folder.DATA, target / folder.DATA):
                raise taken
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if not existed:
            with contextlib.suppress(OSError):
                target.rmdir()  # only if it is empty
