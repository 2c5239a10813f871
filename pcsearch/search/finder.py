"""Exact patterns in one store: its filters choose the pieces, and `patterns` scans them."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from pcsearch.patterns.records import PatternOccurrence, Tally
from pcsearch.patterns.syntax import PatternQuery
from pcsearch.results import Piece
from pcsearch.runtime.threads import Cancel
from pcsearch.search.searcher import Searcher

if TYPE_CHECKING:
    from pcsearch.patterns.scan import Scan


def check_filters(searcher: Searcher, wanted: PatternQuery) -> None:
    """So that a mistyped field is an error at once, and not at the first occurrence."""
    if wanted.query.filters:
        with searcher.request(wanted.query):
            pass


def occurrences(
    searcher: Searcher, wanted: PatternQuery, cancel: Cancel = None, first: int = 0
) -> Iterator[PatternOccurrence]:
    """From the piece whose id is `first` on. All are of one state of the store, which stays open
    until the iterator ends or is dropped."""
    from pcsearch.patterns.listing import occurrences_of

    with _scan(searcher, wanted, cancel, first) as (scan, piece_of):
        yield from occurrences_of(scan, piece_of)


def page(
    searcher: Searcher, wanted: PatternQuery, first: int, skip: int, limit: int, cancel: Cancel
) -> list[PatternOccurrence]:
    """At most `limit`, from the piece `first` on, less that piece's first `skip`."""
    with contextlib.closing(occurrences(searcher, wanted, cancel, first)) as every:  # type: ignore[type-var]
        rest = (found for k, found in enumerate(every) if k >= skip or found.id != first)
        return list(itertools.islice(rest, limit))


def tallies(
    searcher: Searcher,
    wanted: PatternQuery,
    chance: bool,
    cancel: Cancel = None,
    first: int = 0,
    limit: int | None = None,
) -> list[Tally]:
    """One for each piece that passes the filters, in order of id."""
    with _scan(searcher, wanted, cancel, first, limit) as (scan, piece_of):
        counts = scan.counts().tolist()
        chances = scan.chances().tolist() if chance else [None] * len(counts)
        pieces = map(piece_of, range(len(counts)))
        return [
            Tally(piece.id, piece.path, piece.metadata, piece.note_count, count, expected)
            for piece, count, expected in zip(pieces, counts, chances, strict=True)
        ]


@contextlib.contextmanager
def _scan(
    searcher: Searcher, wanted: PatternQuery, cancel: Cancel, first: int, limit: int | None = None
) -> Iterator[tuple[Scan, Callable[[int], Piece]]]:
    from pcsearch.patterns.scan import Scan

    with searcher.request(wanted.query) as (snapshot, request):
        assert request is not None
        corpus, pieces = request.corpus, searcher.listing(snapshot).pieces
        lines = searcher.lines(snapshot)
        by_id = lines.order(corpus)  # as the listing's pieces are
        places = np.flatnonzero(request.allowed[by_id] & (corpus.id[by_id] >= first))[:limit]
        listed = places.tolist()
        scan = Scan(snapshot, corpus, lines, wanted, by_id[places], cancel)
        yield scan, lambda place: pieces[listed[place]]
