"""Transactions on a store."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from pcsearch.errors import StoreError
from pcsearch.runtime.aliases import PathLike
from pcsearch.store import folder
from pcsearch.store.corpus import Corpus
from pcsearch.store.environment import Environment, open_environment
from pcsearch.store.snapshot import Snapshot
from pcsearch.store.snapshot_cache import SnapshotCache
from pcsearch.store.writer import Writer


class Store:
    """Safe to share between threads, and to carry into a forked process."""

    def __init__(self, path: PathLike, *, create: bool = False) -> None:
        self.path = folder.absolute(path)
        self._environment: Environment | None = open_environment(self.path, create=create)
        self._corpus = SnapshotCache(_make_corpus)

    def close(self) -> None:
        """Transactions under way run to their end."""
        self._environment, self._corpus = None, SnapshotCache(_make_corpus)

    @contextlib.contextmanager
    def read(self) -> Iterator[Snapshot]:
        environment = self.environment()
        with environment.reading() as transaction:
            yield Snapshot(self.path, transaction, environment.derived)

    @contextlib.contextmanager
    def write(self) -> Iterator[Writer]:
        """Waits for any other writer. Commits when the block ends without an error."""
        with self.environment().writing() as transaction:
            writer = Writer(self.path, transaction)
            yield writer
            writer.finish()

    def corpus(self, snapshot: Snapshot) -> Corpus:
        """The searchable form of a snapshot from `read`, kept until the store changes."""
        return self._corpus.of(snapshot)

    def environment(self) -> Environment:
        environment = self._environment
        if environment is None:
            raise StoreError(f"The store at {self.path} has been closed.")
        if environment.process != os.getpid():
            self._corpus = SnapshotCache(_make_corpus)
            environment = self._environment = open_environment(self.path, create=False)
        return environment


def _make_corpus(snapshot: Snapshot, earlier: Corpus | None) -> Corpus:
    if (snapshot.state["reindex"] or {}).get("partial"):
        raise StoreError(
            f"The search index of {snapshot.path} is being rebuilt after damage. "
            "Wait for `pcsearch reindex` to end, or run it again."
        )
    corpus = Corpus(snapshot, earlier)
    snapshot.forget_merged()
    return corpus
