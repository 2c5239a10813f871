"""From a query to results: find its music, apply its filters, and hand over to the rankers."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.notes import Notes
from pcsearch.query import Pattern, Query, parse
from pcsearch.query.files import music_of
from pcsearch.query.filters import Fields
from pcsearch.results import Hit, Piece, Results
from pcsearch.runtime.caching import cached
from pcsearch.runtime.threads import Cancel
from pcsearch.search.browsing import Orders, Page, filters_only
from pcsearch.search.names import trust
from pcsearch.search.readings import best_reading
from pcsearch.search.words.scoring import best_pieces, fit_words, piece_to_hit
from pcsearch.search.words.vocabulary import Vocabulary
from pcsearch.store import Snapshot, Store, word_index
from pcsearch.store.corpus import Corpus
from pcsearch.store.snapshot_cache import SnapshotCache

if TYPE_CHECKING:
    from pcsearch.patterns.lines import Lines
    from pcsearch.search.request import Request


class Listing:
    """The pieces of one state of a store, in order of id, as filters see them."""

    def __init__(self, snapshot: Snapshot, earlier: Listing | None = None) -> None:
        """Only the pieces that have changed since `earlier` are read."""
        known = earlier._sealed if earlier else {}
        self._sealed: dict[tuple[int, bytes], Piece] = {
            seal: known.get(seal) or dataclasses.replace(snapshot.piece(seal[0]), source={})
            for seal in snapshot.piece_seals()
        }
        self.pieces = list(self._sealed.values())
        self.fields: Fields = Fields(self.pieces, earlier.fields if earlier else None)
        self.orders: Orders = Orders(self.pieces, earlier.orders if earlier else None)
        self._places: np.ndarray | None = None

    @cached
    def _ids(self) -> np.ndarray:
        return np.array([piece.id for piece in self.pieces], np.int64)

    def ids(self, query: Query) -> np.ndarray:
        """Of the pieces that pass the filters."""
        return self._ids[self.fields.select(query)]

    def rows(self, query: Query, corpus: Corpus) -> np.ndarray:
        """A mask of the rows, in the corpus of the same state, that pass the filters."""
        if self._places is None:
            self._places = np.searchsorted(self._ids, corpus.id)
        return self.fields.select(query)[self._places]


class Searcher:
    """Searches one store. Threads may share it."""

    def __init__(self, store: Store, make_listing: Callable[..., Listing] = Listing) -> None:
        self._store = store
        self._listing = SnapshotCache(make_listing)
        self._lines = SnapshotCache(_make_lines)
        self._vocabulary = SnapshotCache[Vocabulary](
            lambda state, _: Vocabulary(word_index.read(state))
        )

    def lines(self, snapshot: Snapshot) -> Lines:
        return self._lines.of(snapshot)

    def listing(self, snapshot: Snapshot) -> Listing:
        return self._listing.of(snapshot)

    def search(
        self,
        query: str | Query,
        notes: Notes | None = None,
        cancel: Cancel = None,
        *,
        without: Sequence[int] = (),
        among: Sequence[int] | None = None,
        quick: bool = False,
    ) -> Results:
        """The pieces whose ids are in `without` are left out, as are any not in `among`.

        `quick` is for callers who expect most searches to find nothing; see `Request`.
        """
        query = parse(query) if isinstance(query, str) else query
        if notes is None and query.file is not None:
            notes = music_of(query)

        def run(one: Query, with_music: bool) -> Results:
            music = notes if with_music else None
            return self.search_as_read(
                one, music, cancel, without=without, among=among, quick=quick
            )

        return best_reading(query, run, has_notes=notes is not None)

    def search_as_read(
        self,
        query: Query,
        notes: Notes | None = None,
        cancel: Cancel = None,
        *,
        without: Sequence[int] = (),
        among: Sequence[int] | None = None,
        quick: bool = False,
    ) -> Results:
        """As `search`, with the query's own `pattern` and `words` and no other reading."""
        with self.request(query, notes, without=without, among=among) as (snapshot, request):
            if request is None:
                return self._list(snapshot, query)
            from pcsearch.search import exact, results
            from pcsearch.search.groups import grouped

            request = dataclasses.replace(request, cancel=cancel, quick=quick)
            if request.pattern.is_rhythm or request.pattern.kinds is not None:
                return exact.answer(request, self.lines(snapshot))
            found = results.answer(request)
            if quick:
                return found
            hits = grouped(request, found.hits, lambda hit: self._trust(snapshot, hit))
            return dataclasses.replace(found, hits=hits)

    def _trust(self, snapshot: Snapshot, hit: Hit) -> tuple[int, ...]:
        """A store without a word index would take longer to count its names than to search."""
        indexed = word_index.is_current(snapshot.state)
        return trust(snapshot.piece(hit.id), self._vocabulary.of(snapshot) if indexed else None)

    @contextlib.contextmanager
    def request(
        self,
        query: Query,
        notes: Notes | None = None,
        *,
        without: Sequence[int] = (),
        among: Sequence[int] | None = None,
    ) -> Iterator[tuple[Snapshot, Request | None]]:
        """A state of the store, and the request in it, unless the query has no music."""
        _check_music(query, notes)
        if notes is None and query.file is not None:
            notes = music_of(query)
        with self._store.read() as snapshot:
            if query.like is not None:
                notes, without = snapshot.notes(query.like), [*without, query.like]
            pattern = query.pattern if notes is None else Pattern.from_notes(query.excerpt(notes))
            if pattern is None:
                yield snapshot, None
                return
            from pcsearch.search.request import Request

            corpus = self._store.corpus(snapshot)
            allowed = np.ones(len(corpus), bool) if among is None else np.isin(corpus.id, among)
            for piece_id in without:
                allowed &= corpus.id != piece_id
            if query.words:
                fits = fit_words(self._vocabulary.of(snapshot), query.words)
                allowed &= np.isin(corpus.id, fits.ids[fits.confidence >= query.least_fit])
            if query.filters:
                with self._listing.held(snapshot) as listing:  # fields are indexed on first use
                    allowed &= listing.rows(query, corpus)
            yield snapshot, Request(snapshot, corpus, query, pattern, allowed)

    def browse(
        self, query: str, having: Mapping[str, str], sort: str, start: int, limit: int
    ) -> Page:
        """See `Index.browse`."""
        if start < 0 or limit < 0:
            raise QueryError("A list's start and limit are numbers from 0 up.")
        with self._store.read() as snapshot:
            listing = self.listing(snapshot)
            kept = listing.fields.select(filters_only(query)) & listing.orders.having(having)
            order = listing.orders.order(sort)
            places = order[kept[order]]
            shown = places[start : start + limit]
            return Page(len(places), tuple(snapshot.piece(listing.pieces[k].id) for k in shown))

    def warm_up(self) -> None:
        """Run each kind of search once, on as little of the store as will do."""
        with self._store.read() as snapshot:
            longest = max(snapshot.pieces(limit=20), key=lambda p: p.note_count, default=None)
            if longest is None:
                return
            notes = snapshot.notes(longest.id)
        for options in ("", "rank=passage", "y=2 candidates=3", "window=1 candidates=3"):
            self.search(f"{options} top=1", notes[: min(60, len(notes) // 3 + 1)])
        self.search("C D E F G A G F E D " * 4 + "rank=melody top=2")

    def _list(self, snapshot: Snapshot, query: Query) -> Results:
        if not query.filters and not query.words:
            raise QueryError("Type some notes, such as C D E, some words or a filter.")
        kept = self.listing(snapshot).ids(query) if query.filters else None
        if kept is None or query.words:
            fits = fit_words(self._vocabulary.of(snapshot), query.words)
            return best_pieces(snapshot, fits, kept, query.top)
        # Read afresh, so that a caller who changes a hit's metadata cannot change the listing.
        hits = tuple(piece_to_hit(snapshot.piece(int(i))) for i in kept[: query.top])
        return Results(hits, "filters", cut=False, ties=len(kept), verdict="listing")


def _make_lines(snapshot: Snapshot, earlier: Lines | None) -> Lines:
    from pcsearch.patterns.lines import Lines

    return Lines(snapshot, earlier)


def _check_music(query: Query, notes: Notes | None) -> None:
    if notes is None:
        if (query.note_range or query.time_range) and query.file is None and query.like is None:
            raise QueryError(
                "notes= and time= choose a part of a file or of a piece. "
                'Name one, with file:"tune.mid" or like:42.'
            )
    elif not isinstance(notes, Notes):
        raise QueryError("Give the notes as pcsearch.Notes, such as Notes.of([60, 62, 64]).")
    elif query.pattern is not None or query.like is not None:
        raise QueryError("The query has music of its own. Leave that out, or give no notes.")
