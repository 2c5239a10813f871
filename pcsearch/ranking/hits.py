"""Rows and places become `Hit`s."""

from __future__ import annotations

import numpy as np

from pcsearch.kernels.traceback import path_extents
from pcsearch.ranking.job import OCCURRENCES, Job, Place
from pcsearch.results import Hit, Occurrence


def rows_to_hits(
    job: Job,
    rows: np.ndarray,
    scores: np.ndarray,
    confidence: np.ndarray,
    places: list[list[Place]],
) -> tuple[Hit, ...]:
    if not len(rows):
        return ()
    corpus, owners = job.corpus, np.repeat(rows, [len(found) for found in places])
    paths = np.array([place.path for found in places for place in found], np.int64)
    columns = (corpus.address["onset"], corpus.address["duration"], corpus.length)
    extents = path_extents(paths, *(column[owners] for column in columns)).tolist()
    which, notes = np.nonzero(paths >= 0)
    pairs = list(zip(notes.tolist(), paths[which, notes].tolist(), strict=True))
    bounds = np.searchsorted(which, np.arange(len(paths) + 1)).tolist()

    hits, k = [], 0
    ranked = (corpus.id[rows].tolist(), corpus.barred[rows], scores.tolist(), confidence.tolist())
    for piece_id, barred, score, sure, found in zip(*ranked, places, strict=True):
        piece = job.snapshot.piece(piece_id)
        bars = job.snapshot.note_column(piece_id, "bar") if barred else None
        kept: list[Occurrence] = []
        taken: list[tuple[int, int]] = []
        for place in found:
            first, last, start, end = extents[k]
            # Two alignments of the same notes are one occurrence.
            if len(kept) <= OCCURRENCES and all(
                2 * (min(last, b) - max(first, a)) < min(last - first, b - a) for a, b in taken
            ):
                bar = None if bars is None else int(bars[first])
                matches = tuple(pairs[bounds[k] : bounds[k + 1]])
                kept.append(Occurrence(start / 1000, end / 1000, place.shift, bar, matches))
                taken.append((first, last))
            k += 1
        best, others = kept[0], tuple(sorted(kept[1:], key=lambda other: other.start))
        where = (best.shift, best.start, best.end, best.bar, best.matches, others)
        hits.append(Hit(piece.id, piece.path, piece.title, score, sure, *where, piece.metadata))
    return tuple(hits)
