"""All the places where a piece holds a tune. They depend on the piece and the tune alone."""

from __future__ import annotations

import numpy as np

from pcsearch.kernels import occurrences as kernels
from pcsearch.runtime.threads import run_all, share_out
from pcsearch.search.channels.paths import EXACT, Paths, reach, trace
from pcsearch.search.matches import Places
from pcsearch.search.request import FEW_NOTES, Request

#: A hit lists no more occurrences than this, or than the second for a tune of `FEW_NOTES`.
LISTED, LISTED_OF_FEW = 500, 12
#: An occurrence scores at least this share of what the piece's best does.
CLEAR = 0.7


def find_occurrences(request: Request, rows: np.ndarray) -> tuple[Paths, np.ndarray]:
    """Those in some pieces, and for each row of the corpus how many more there are."""
    m, lengths = len(request.string), request.corpus.length
    rows = rows[:0] if request.query.at_start else rows
    tail, contour = slice(-kernels.BITS, None), request.pattern.contour
    masks = kernels.tune_to_masks(
        request.string[tail], None if contour is None else contour[tail], request.shifts
    )

    def ends_in(some: slice) -> np.ndarray:
        size = min(m, kernels.BITS)
        ends = kernels.find_ends(masks, size, request.corpus.voices, rows[some], size // 14)
        ends[:, 0] = rows[some][ends[:, 0]]
        return ends

    batches = share_out(lengths[rows], 1e7) if lengths[rows].sum() > 1e5 else [slice(None)]
    ends = np.concatenate(run_all(ends_in, batches, request.cancel))
    ends = ends[np.lexsort((ends[:, 1], ends[:, 3], ends[:, 0]))]
    rank = np.arange(len(ends)) - np.searchsorted(ends[:, 0], ends[:, 0])
    listed = rank < (LISTED if m > FEW_NOTES else LISTED_OF_FEW)
    unlisted = np.bincount(ends[~listed, 0], minlength=len(lengths))

    row, end, shift, slips = ends[listed].T
    stop = np.minimum(lengths[row], end + 1 + 8 * (slips > 0))
    spans = np.column_stack([row, np.maximum(0, stop - reach(request)), stop, shift])
    found = trace(
        request, EXACT, EXACT.profile(request), spans, np.maximum(0, end - 8 * (slips > 0))
    )
    highest = np.zeros(len(lengths))
    np.maximum.at(highest, found.rows, found.scores)
    return found.only(found.scores >= CLEAR * highest[found.rows]), unlisted


def with_occurrences(request: Request, best: Paths) -> list[Places]:
    """For each of some paths in different pieces, that path and then its piece's others."""
    m = len(request.string)
    # A piece whose best path has more slips than this is not worth the scan.
    clear = (best.notes < 0).sum(axis=1) <= m // 8
    found, unlisted = find_occurrences(request, best.rows[clear])
    rows, shifts, _, notes, _ = map(np.concatenate, zip(best, found, strict=True))
    order = np.argsort(rows, kind="stable")
    shifts, notes = shifts[order], notes[order]
    bounds = np.searchsorted(rows[order], best.rows[:, None] + np.arange(2)).tolist()
    return [
        Places(shifts[first:stop], notes[first:stop], unlisted=more)
        for (first, stop), more in zip(bounds, unlisted[best.rows].tolist(), strict=True)
    ]
