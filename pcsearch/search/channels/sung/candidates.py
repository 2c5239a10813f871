"""Where a sung tune is looked for: q-grams vote for windows, and a rough alignment sifts them."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pcsearch.kernels import melody, votes
from pcsearch.runtime.threads import run_all, share_out
from pcsearch.search import candidates
from pcsearch.search.channels.sung.grams import lattice_to_grams
from pcsearch.search.channels.sung.lattice import Lattice
from pcsearch.search.channels.sung.paths import chunk_offsets, reach
from pcsearch.search.channels.sung.profiles import rough_profile
from pcsearch.search.request import OPENING, Request


class Budget(NamedTuple):
    """Of one round, for single lines and again for other pieces. Up to `exact` notes are aligned
    whole. Of more, the `kept` best places of the rough alignment are; and that reads them all, or
    `windows` windows and the first `opening` notes of each piece. Then `traced` paths are
    weighed, and so many `leaders` among the pieces are aligned whole."""

    exact: int
    kept: int
    windows: int
    postings: float
    opening: int
    traced: int
    leaders: int


ROUNDS = (
    Budget(15_000, kept=70, windows=600, postings=5e5, opening=0, traced=150, leaders=2),
    Budget(1_000_000, kept=1500, windows=60_000, postings=4e6, opening=48, traced=400, leaders=50),
)
SMALL_STORE = 150_000  # notes: so few are aligned whole at once
WINDOW_NOTES = 256  # that can be sifted for what it costs to vote for a window and sift it
MARGIN = 32
TAG_PENALTY = 12  # votes: doubtful q-grams are many, so a doubtful posting counts for less
MOST_GRAMS = 400  # so that a window's votes fit 16 bits


def _voted(request: Request, lattice: Lattice, budget: Budget) -> np.ndarray:
    grams, expected = lattice_to_grams(lattice)
    found = candidates.GramLists.looked_up(request.corpus, "melody", grams)
    worth = np.log1p(np.minimum(expected, 1) * request.corpus.note_count / (found.counts + 1))
    grams[:, votes.WEIGHT] = candidates.VOTES_PER_NAT * worth
    order = np.argsort(-expected * worth / (found.counts + 2000), kind="stable")
    kept = order[np.cumsum(found.counts[order]) <= budget.postings][:MOST_GRAMS]
    found = dataclasses.replace(
        found, grams=grams[kept], lists=found.lists[kept], counts=found.counts[kept]
    )
    keys = found.top_windows(request, budget.windows, tag_penalty=TAG_PENALTY)
    return candidates.windows_to_spans(request, keys, MARGIN)


def _sifted(request: Request, lattice: Lattice, spans: np.ndarray, kept: int) -> np.ndarray:
    tune, corpus = rough_profile(lattice), request.corpus

    def peaks_of(batch: slice) -> np.ndarray:
        offsets = chunk_offsets(spans[batch], melody.CHUNK)
        return np.asarray(melody.find_peaks(tune, corpus.voices, spans[batch], offsets))

    batches = share_out(spans[:, 2] - spans[:, 1], 1e6)
    peaks = np.concatenate([np.zeros(0, np.int64), *run_all(peaks_of, batches, request.cancel)])
    best = ~candidates.greatest(peaks << 32 | 2**32 - 1 - np.arange(len(peaks)), kept) & 2**32 - 1
    offsets = chunk_offsets(spans, melody.CHUNK)
    span = np.searchsorted(offsets, best, "right") - 1
    rows, end = (
        spans[span, 0],
        (spans[span, 1] // melody.CHUNK + best - offsets[span]) * melody.CHUNK,
    )
    first = np.maximum(0, end - reach(lattice, corpus.single_line[rows]) * 3 // 4)
    stop = np.minimum(corpus.length[rows], end + melody.CHUNK + 2 * len(lattice))
    return np.column_stack([rows, first, stop, 0 * rows])


def _openings(request: Request, notes: int) -> np.ndarray:
    rows = request.rows
    return np.column_stack(
        [rows, 0 * rows, np.minimum(request.corpus.length[rows], notes), 0 * rows]
    )


def _spans_among(request: Request, lattice: Lattice, budget: Budget) -> tuple[np.ndarray, bool]:
    most = OPENING + int(reach(lattice, False)) if request.query.at_start else 2**31
    spans = _openings(request, most)
    if spans[:, 2].sum() <= budget.exact:
        return spans, False
    if spans[:, 2].sum() > budget.windows * WINDOW_NOTES:
        spans = _voted(request, lattice, budget)
        if budget.opening or not len(spans):
            spans = np.vstack(
                [spans, _openings(request, budget.opening or MARGIN)[: budget.windows]]
            )
    return _sifted(request, lattice, candidates.in_any_shift(spans), budget.kept), True


def spans_by_round(request: Request, lattice: Lattice) -> Iterator[tuple[Budget, np.ndarray, bool]]:
    """Each round, its spans for `kernels/sung.py`, and whether anything is left unscanned.

    Single lines have a budget of their own: they are what people sing, and cheap to scan.
    """
    lines = request.corpus.single_line
    kinds = [kind for mask in (lines, ~lines) if len((kind := request.among(mask)).rows)]
    for budget in ROUNDS:
        if request.note_count <= SMALL_STORE or request.query.candidates == "all":
            budget = budget._replace(exact=request.note_count)
        found = [_spans_among(kind, lattice, budget) for kind in kinds]
        spans = candidates.in_any_shift(np.vstack([spans for spans, _ in found]))
        spans[:, 3] = lines[spans[:, 0]]
        kinds = [kind for kind, (_, cut) in zip(kinds, found, strict=True) if cut]
        yield budget, spans, bool(kinds)
        if not kinds:
            return
