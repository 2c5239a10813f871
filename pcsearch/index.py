"""The library's face."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.notes import Notes, notes_to_pitch_classes
from pcsearch.query import Pattern, Query, parse
from pcsearch.query.filters import Fields
from pcsearch.results import Hit, Piece, Results
from pcsearch.store import Snapshot, Store
from pcsearch.threads import Cancel


class Index:
    """A store of pieces that can be searched. Each call sees the store as it is then."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool = False) -> None:
        self.store = Store(path, create=create)
        self._fields: tuple[int, list[Piece], Fields] | None = None

    def __enter__(self) -> Index:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def search(
        self, query: str | Query, *, notes: Notes | None = None, cancel: Cancel = None
    ) -> Results:
        """`notes` is the music, in place of any `file:`. `cancel` is polled between kernels."""
        query = parse(query) if isinstance(query, str) else query
        if notes is None and query.file is not None:
            from pcsearch.readers import read

            notes = read(Path(query.file).expanduser())[0].notes
        with self.store.read() as snapshot:
            if query.like is not None:
                notes = snapshot.notes(query.like)
            pattern = query.pattern if notes is None else Pattern.from_notes(query.excerpt(notes))
            if pattern is None:
                return self._listing(snapshot, query)
            from pcsearch import ranking

            corpus = self.store.corpus(snapshot)
            allowed = corpus.id != (query.like or 0)
            if query.filters:
                ids = [piece.id for piece in self._filtered(snapshot, query)]
                allowed &= np.isin(corpus.id, ids)
            return ranking.search(ranking.Job(snapshot, corpus, query, pattern, allowed, cancel))

    def pieces(self) -> Iterator[Piece]:
        with self.store.read() as snapshot:
            return iter(snapshot.pieces())

    def piece(self, piece_id: int) -> Piece:
        with self.store.read() as snapshot:
            return snapshot.piece(piece_id)

    def notes(self, piece_id: int) -> Notes:
        with self.store.read() as snapshot:
            return snapshot.notes(piece_id)

    def pitch_classes(self, piece_id: int) -> np.ndarray:
        return notes_to_pitch_classes(self.notes(piece_id))

    def _filtered(self, snapshot: Snapshot, query: Query) -> list[Piece]:
        version, cached = snapshot.transaction.id(), self._fields
        if cached is None or cached[0] != version:
            pieces = snapshot.pieces()
            cached = self._fields = (version, pieces, Fields(pieces))
        return [cached[1][k] for k in np.flatnonzero(cached[2].select(query))]

    def _listing(self, snapshot: Snapshot, query: Query) -> Results:
        if not query.filters:
            raise QueryError("Type some notes, such as C D E, or a filter.")
        pieces = self._filtered(snapshot, query)
        hits = tuple(
            Hit(p.id, p.path, p.title, 0.0, 1.0, 0, 0.0, p.seconds, metadata=p.metadata)
            for p in pieces[: query.top]
        )
        return Results(hits, "filters", cut=False, ties=len(pieces), verdict="listing")
