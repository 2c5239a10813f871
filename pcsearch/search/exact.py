"""`search` for a rhythm alone or a chord progression: the pieces in which `find` finds it.

The log-odds are set by rule, not fitted. They are what the pattern tells, less what it takes to
single out a place in the store, and they fall short of a match if more than three pieces hold it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.kernels import pattern_scan as column
from pcsearch.patterns.lines import Lines
from pcsearch.patterns.scan import Batch, Scan
from pcsearch.patterns.syntax import PatternQuery, check_pattern
from pcsearch.query import ANY, Pattern
from pcsearch.results import Results, verdict_of
from pcsearch.search.calibration import SMALLEST_STORE, odds_to_confidence
from pcsearch.search.hits import ranking_to_hits
from pcsearch.search.matches import Places, Ranking
from pcsearch.search.request import OPENING, Request

#: Nats: of a new change of chord or of length, and of one that the pattern has made before.
_NEW, _AGAIN = 1.5, 0.3
_ERROR = 4.0  # what allowing one takes away
_FORGIVEN = 6  # notes or chords, from which one may be wrong if no piece has them all
_FORGIVEN_NOTES = 2e6  # a rhythm with an error is slow to find, so only among so many
_LISTED = 50


def answer(request: Request, lines: Lines) -> Results:
    query, pattern, corpus = request.query, request.pattern, request.corpus
    if query.rank != "auto":
        raise QueryError(f"rank={query.rank} needs notes, not chords or a rhythm. Leave it out.")
    name = "rhythm" if pattern.is_rhythm else "chords"
    is_quick = name == "chords" or request.note_count < _FORGIVEN_NOTES
    for errors in range(1 + (is_quick and np.count_nonzero(_symbols(pattern)) >= _FORGIVEN)):
        wanted = PatternQuery(query, (pattern,), errors=errors)
        check_pattern(wanted)
        counts = np.zeros(len(request.rows), np.int64)
        for batch in _batches(request, lines, wanted, request.rows):
            np.add.at(counts, batch.found[:, column.PIECE], 1)
        if counts.any():
            break
    rows, counts = request.rows[counts > 0], counts[counts > 0]
    told = _nats(pattern) - _ERROR * errors - np.log(max(corpus.note_count, SMALLEST_STORE))
    share = min(0.95, 1.95 / max(len(rows), 1))
    density = counts / np.sqrt(corpus.length[rows])
    odds = min(told, np.log(share / (1 - share))) - 0.5 / (1 + density)

    def places(chosen: np.ndarray) -> list[Places]:
        return [
            _places(request, next(_batches(request, lines, wanted, r))) for r in chosen[:, None]
        ]

    ranking = Ranking(rows, odds, places, channels=np.full(len(rows), name))
    best, confidence = ranking.best(query.top), odds_to_confidence(odds)
    hits = ranking_to_hits(request, ranking, best, odds[best], confidence[best])
    verdict = verdict_of(confidence.max(initial=0), 0 if errors else len(rows))
    ties = int(np.count_nonzero(odds == ranking.top_score))
    return Results(tuple(hits), query.rank, cut=False, ties=ties, verdict=verdict)


def _batches(
    request: Request, lines: Lines, wanted: PatternQuery, rows: np.ndarray
) -> Iterator[Batch]:
    scan = Scan(request.snapshot, request.corpus, lines, wanted, rows, request.cancel)
    for batch in scan.batches():
        kept = batch.paths[:, 0] < OPENING if request.query.at_start else slice(None)
        yield Batch(*(array[kept] for array in batch))


def _symbols(pattern: Pattern) -> np.ndarray:
    """A number for each length or chord, or 0 where any will do."""
    if pattern.kinds is None:
        return np.nan_to_num(np.append(pattern.gap[:-1], pattern.last_length))
    return np.where(pattern.pitch == ANY, 0, 16 * (pattern.kinds & 15) + pattern.pitch)


def _nats(pattern: Pattern) -> float:
    symbols = _symbols(pattern).tolist()
    pairs = [pair for pair in itertools.pairwise(symbols) if all(pair)]
    changes = {pair for pair in pairs if pair[0] != pair[1]}
    return _NEW * len(changes) + _AGAIN * (len(pairs) - len(changes))


def _places(request: Request, batch: Batch) -> Places:
    found, size = batch.found[:_LISTED], len(request.pattern)
    paths = np.full((len(found), size), -1)
    paths[:, 0] = batch.paths[:_LISTED, 0]
    whole = (found[:, column.LENGTH] == size) & (found[:, column.WRONG] == 0)
    if whole.any():
        paths[whole] = batch.paths[:_LISTED][whole, :size]
    seconds = found[:, [column.START, column.END]] / 1000
    return Places(found[:, column.UP], paths, seconds, len(batch.found) - len(found))
