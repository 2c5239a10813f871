"""Rows and places become `Hit`s."""

from __future__ import annotations

import itertools

import numpy as np

from pcsearch.kernels.traceback import path_extents
from pcsearch.results import Hit, Occurrence
from pcsearch.search.matches import Ranking
from pcsearch.search.request import Request


def ranking_to_hits(
    request: Request, ranking: Ranking, best: np.ndarray, scores: np.ndarray, confidence: np.ndarray
) -> list[Hit]:
    """The hits for some indices into a ranking."""
    if not len(best):
        return []
    corpus, rows = request.corpus, ranking.rows[best]
    places = ranking.places(rows)
    counts = [len(found.shifts) for found in places]
    owners, shifts = np.repeat(rows, counts), np.concatenate([p.shifts for p in places]).tolist()
    paths = np.concatenate([found.paths for found in places], dtype=np.int64)
    columns = (corpus.address["onset"], corpus.address["duration"], corpus.length)
    extents = path_extents(paths, *(column[owners] for column in columns))
    firsts, seconds = extents[:, 0].tolist(), extents[:, 2:] / 1000
    stretches = extents[:, :2] + [0.0, 1.0]
    starts = [0, *itertools.accumulate(counts)]
    for found, start in zip(places, starts, strict=False):
        if found.seconds is not None:
            own = slice(start, start + len(found.seconds))
            seconds[own] = stretches[own] = found.seconds
    which, notes = np.nonzero(paths >= 0)
    pairs = list(zip(notes.tolist(), paths[which, notes].tolist(), strict=True))
    bounds, times = np.searchsorted(which, np.arange(len(paths) + 1)).tolist(), seconds.tolist()
    channels, reach = [request.query.rank] * len(best), stretches.tolist()
    if ranking.channels is not None:
        channels = ranking.channels[best].tolist()

    hits = []
    for n, piece_id in enumerate(corpus.id[rows].tolist()):
        piece = request.snapshot.piece(piece_id)
        bars = request.snapshot.note_column(piece_id, "bar") if corpus.barred[rows[n]] else None
        heard = places[n].heard
        place, *others = (
            Occurrence(
                times[k][0],
                times[k][1],
                shifts[k],
                None if bars is None else int(bars[firsts[k]]),
                tuple(pairs[bounds[k] : bounds[k + 1]]),
                heard[k - starts[n]] if heard else (),
            )
            for k in _distinct(reach, starts[n], starts[n + 1])
        )
        named = (piece.id, piece.path, piece.title, float(scores[n]), float(confidence[n]))
        where = (place.shift, place.start, place.end, place.bar, place.matches, tuple(others))
        count = 1 + len(others) + places[n].unlisted
        hits.append(Hit(*(*named, *where, piece.metadata, channels[n], count, place.heard)))
    return hits


def _distinct(reach: list[list[float]], first: int, stop: int) -> list[int]:
    """The first of these places, then the others in order of time. Two alignments that mostly
    overlap are one occurrence, and the one listed first stands for it."""

    def overlap(a: int, b: int) -> bool:
        (start_a, end_a), (start_b, end_b) = reach[a], reach[b]
        shared = min(end_a, end_b) - max(start_a, start_b)
        return 2 * shared > min(end_a - start_a, end_b - start_b)

    kept: list[int] = []
    for k in sorted(range(first, stop), key=reach.__getitem__):
        if not kept or not overlap(kept[-1], k):
            kept.append(k)
        elif k < kept[-1]:
            kept[-1] = k
    return [first, *(k for k in kept if k != first)]
