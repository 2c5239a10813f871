"""One store among several. It takes and gives the ids of the whole."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch.errors import PieceNotFoundError, QueryError
from pcsearch.index import Index
from pcsearch.notes import Notes
from pcsearch.patterns.records import PatternOccurrence, Tally, Theme
from pcsearch.patterns.syntax import PatternQuery
from pcsearch.query import Query
from pcsearch.query.filters import Fields
from pcsearch.results import Piece, Results
from pcsearch.runtime.caching import cached
from pcsearch.runtime.threads import Cancel
from pcsearch.search import finder
from pcsearch.search.browsing import Page
from pcsearch.search.searcher import Listing, Searcher
from pcsearch.store import Snapshot


@dataclass(frozen=True)
class Answer:
    """A shard's results, the `digests` that break their ties, and the notes in its store.

    `fields` are those that its filters know, if the query has any.
    """

    results: Results
    digests: list[int]
    note_count: int
    query_notes: int
    fields: list[str]


class Shard:
    """Its piece `id` is `id * base + number` in the whole. It opens its store on first use, so it
    can be sent to any worker."""

    def __init__(self, path: str, number: int, base: int) -> None:
        self.path, self.number, self.base = path, number, base

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, (self.path, self.number, self.base)

    @cached
    def _index(self) -> Index:
        return Index(self.path)

    @cached
    def _searcher(self) -> Searcher:
        return _shard_searcher(self)

    def close(self) -> None:
        if "_index" in vars(self):
            self._index.close()

    def info(self) -> dict[str, Any]:
        return self._index.info()

    def warm_up(self) -> None:
        self._searcher.warm_up()

    def pieces(self, after: int, limit: int) -> list[Piece]:
        first = (after - self.number) // self.base
        return list(map(self._outward, self._index.pieces(first, limit)))

    def piece(self, piece_id: int) -> Piece:
        try:
            return self._outward(self._index.piece(piece_id // self.base))
        except PieceNotFoundError:
            raise no_piece(piece_id) from None

    def notes(self, piece_id: int) -> Notes:
        try:
            return self._index.notes(piece_id // self.base)
        except PieceNotFoundError:
            raise no_piece(piece_id) from None

    def fields(self) -> list[str]:
        return self._fields().names()

    def field_counts(self, field: str, prefix: str) -> dict[str, int]:
        return self._fields().counts(field, prefix)

    def all_counts(self, field: str) -> dict[str, int]:
        with self._index.store.read() as snapshot:
            return dict(self._searcher.listing(snapshot).orders.counts(field))

    def browse(self, query: str, having: dict[str, str], sort: str, limit: int) -> Page:
        page = self._searcher.browse(query, having, sort, 0, limit)
        return Page(page.total, tuple(map(self._outward, page.pieces)))

    def search(
        self, query: Query, notes: Notes | None, without: int | None, cancel: Cancel = None
    ) -> Answer:
        ours = without is not None and without % self.base == self.number
        left_out = [without // self.base] if without is not None and ours else []
        results = self._searcher.search_as_read(query, notes, cancel, without=left_out)
        digests: dict[int, int] = {}
        note_count = query_notes = 0
        if results.has_places:
            query_notes = len(query.pattern or () if notes is None else query.excerpt(notes))
            with self._index.store.read() as snapshot:
                corpus = self._index.store.corpus(snapshot)
                for row in np.flatnonzero(np.isin(corpus.id, [hit.id for hit in results])):
                    digests[int(corpus.id[row])] = int(corpus.digest[row])
                note_count = corpus.note_count
        return Answer(
            dataclasses.replace(results, hits=tuple(map(self._outward, results))),
            [digests.get(hit.id, 0) for hit in results],  # a piece may have just been removed
            note_count,
            query_notes,
            self.fields() if query.filters else [],
        )

    def find_page(
        self, wanted: PatternQuery, first: int, skip: int, limit: int, cancel: Cancel = None
    ) -> list[PatternOccurrence]:
        own, is_ours = self._first_from(first), first % self.base == self.number
        page = finder.page(self._searcher, wanted, own, skip * is_ours, limit, cancel)
        return [found._replace(id=found.id * self.base + self.number) for found in page]

    def count_page(
        self, wanted: PatternQuery, chance: bool, first: int, limit: int, cancel: Cancel = None
    ) -> list[Tally]:
        own = self._first_from(first)
        page = finder.tallies(self._searcher, wanted, chance, cancel, own, limit)
        return [tally._replace(id=tally.id * self.base + self.number) for tally in page]

    def themes(self, piece_id: int, count: int) -> list[Theme]:
        return self._index.themes(self.piece(piece_id).id // self.base, count)

    def _first_from(self, piece_id: int) -> int:
        """The least id in this store that is not below that id of the whole."""
        return -((self.number - piece_id) // self.base)

    def _outward(self, item: Any) -> Any:
        ids = {name: getattr(item, name) for name in ("id", "group") if hasattr(item, name)}
        return dataclasses.replace(item, **{k: v * self.base + self.number for k, v in ids.items()})

    def _fields(self) -> _ShardFields:
        with self._index.store.read() as snapshot:
            fields = self._searcher.listing(snapshot).fields
        assert isinstance(fields, _ShardFields)
        return fields


def no_piece(piece_id: object) -> PieceNotFoundError:
    return PieceNotFoundError(
        f"There is no piece {piece_id!r}. `pcsearch list`, with the same stores, shows the ids."
    )


def _shard_searcher(shard: Shard) -> Searcher:
    """Its filters see the ids of the whole."""
    outward = Shard(shard.path, shard.number, shard.base)._outward  # no cycle

    def make_listing(snapshot: Snapshot, earlier: Listing | None) -> Listing:
        listing = Listing(snapshot, earlier)
        listing.fields = _ShardFields(list(map(outward, listing.pieces)), listing.fields)
        return listing

    return Searcher(shard._index.store, make_listing)


class _ShardFields(Fields):
    """A field that only other shards have is blank here."""

    def select(self, query: Query) -> np.ndarray:
        mask = np.ones(len(self._pieces), bool)
        for wanted in query.filters:
            try:
                mask &= super().select(dataclasses.replace(query, filters=(wanted,)))
            except QueryError:
                mask &= wanted.negated
        return mask

    def counts(self, field: str, prefix: str) -> dict[str, int]:
        """Those of `values`, each with the number of pieces that have it."""
        if not (values := self.values(field, prefix)):
            return {}
        indexed = self._field(field)
        counts = dict(zip(indexed.distinct, np.bincount(indexed.codes).tolist(), strict=True))
        return {value: counts[value] for value in values}
