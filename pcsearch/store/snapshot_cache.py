"""Something costly that is worked out once for each state of a store."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from pcsearch.store.snapshot import Snapshot

T = TypeVar("T")


class SnapshotCache(Generic[T]):
    """One thread makes it while the others wait. Two states are kept, since during a write some
    readers are still in the one before."""

    def __init__(self, make: Callable[[Snapshot, T | None], T]) -> None:
        """`make` is given the newest that there is, to save work."""
        self._make = make
        self._kept: dict[tuple[int, int], T] = {}
        self._locks: dict[int, threading.Lock] = {}  # by process: a fork may copy one that is held

    @contextlib.contextmanager
    def held(self, snapshot: Snapshot) -> Iterator[T]:
        """Other threads wait until the block ends."""
        version = snapshot.opening, snapshot.transaction.id()
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if version not in self._kept:
                newest = {
                    key: self._kept[key] for key in sorted(self._kept)[-1:] if key[0] == version[0]
                }
                made = self._make(snapshot, next(iter(newest.values()), None))
                self._kept = newest | {version: made}
            yield self._kept[version]

    def of(self, snapshot: Snapshot) -> T:
        with self.held(snapshot) as made:
            return made
