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
from pcsearch.store.failures import replaced
from pcsearch.store.journal import Journal
from pcsearch.store.snapshot import Snapshot
from pcsearch.store.snapshot_cache import SnapshotCache
from pcsearch.store.writer import Writer


class Store:
    """Safe to share between threads, and to carry into a forked process. If another store takes
    the place of this one's folder or data file, that one is opened."""

    def __init__(self, path: PathLike, *, create: bool = False) -> None:
        self.path = folder.absolute(path)
        self._environment: Environment | None = open_environment(self.path, create=create)
        self._corpus, self._closed = SnapshotCache(_make_corpus), False

    def close(self) -> None:
        """Transactions under way run to their end."""
        self._closed, self._environment, self._corpus = True, None, SnapshotCache(_make_corpus)

    @contextlib.contextmanager
    def read(self) -> Iterator[Snapshot]:
        environment = self.environment()
        with environment.reading() as transaction:
            yield Snapshot(self.path, transaction, environment.derived, environment.opening)

    @contextlib.contextmanager
    def write(self, journal: Journal | None = None) -> Iterator[Writer]:
        """Waits for any other writer. Commits when the block ends without an error."""
        with self.environment().writing() as transaction:
            writer = Writer(self.path, transaction, journal)
            yield writer
            writer.finish()

    def corpus(self, snapshot: Snapshot) -> Corpus:
        """The searchable form of a snapshot from `read`, kept until the store changes."""
        return self._corpus.of(snapshot)

    def environment(self) -> Environment:
        if self._closed:
            raise StoreError(f"The store at {self.path} has been closed.")
        environment = self._environment
        if environment is None or environment.process != os.getpid() or environment.is_displaced():
            environment = self._environment = None  # it must close first, to give up its locks
            self._corpus = SnapshotCache(_make_corpus)
            environment = self._environment = open_environment(self.path, create=False)
        return environment


class Change:
    """The commits of one command, which `undo` reverses together."""

    def __init__(self, store: Store, name: str) -> None:
        self.store, self._journal = store, Journal(name)
        self._file = store.environment().identity

    def read(self) -> contextlib.AbstractContextManager[Snapshot]:
        return self.store.read()

    def write(self) -> contextlib.AbstractContextManager[Writer]:
        if self.store.environment().identity != self._file:
            raise replaced(self.store.path)
        return self.store.write(self._journal)


class _Rehearsal(Change):
    def __init__(self, store: Store, writer: Writer) -> None:
        self.store, self._writer = store, writer

    def write(self) -> contextlib.AbstractContextManager[Writer]:
        return contextlib.nullcontext(self._writer)

    read = write


class _AbandonedError(Exception):
    pass


@contextlib.contextmanager
def rehearsal(store: Store) -> Iterator[Change]:
    """A change that sees its own writes, and is never committed. One thread may use it."""
    with contextlib.suppress(_AbandonedError), store.environment().writing() as transaction:
        yield _Rehearsal(store, Writer(store.path, transaction))
        raise _AbandonedError


def _make_corpus(snapshot: Snapshot, earlier: Corpus | None) -> Corpus:
    if (snapshot.state["reindex"] or {}).get("partial"):
        raise StoreError(
            f"The search index of {snapshot.path} is being rebuilt after damage. "
            "Wait for `pcsearch reindex` to end, or run it again."
        )
    corpus = Corpus(snapshot, earlier)
    snapshot.forget_merged()
    return corpus
