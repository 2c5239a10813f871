"""Local LCS of a block of the query in spans of pieces. Lanes are 32 spans.

The subsequence gains for each note in it and is charged for each note that it passes over, on
either side, so it needs no window and a long piece has no more room in it than a short one. The
charge is small if the other side has that pitch class close by: the note is then a doubling, or
its chord came out in another order. Pitch classes are bits, so a wildcard is all twelve.
A *span* is a row of (row, first note, stop, shift).
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import fill, if_equal, if_less, load, maximum, store, sub_saturating
from pcsearch.kernels.voices import note_confidence, note_pitch

WIDTH = 32
BEHIND, AHEAD = 2, 3  # the notes that count as close by
# Each note, on either side, has: its bit, those close by, and the two charges for passing it over.
BIT, CLOSE, NEAR, FAR, GAIN = range(5)  # GAIN is the query's alone

_BITS = 1 << np.arange(140) % 12
_OUTSIDE = 2**14


@inline
def _lay_out(pieces: Any, spans: np.ndarray, size: int, charges: Any, notes: np.ndarray) -> None:
    """Fill notes[BEHIND + note, row, span]. `charges` has NEAR and FAR for each confidence."""
    outside = fill(load(notes, 0, 32), _OUTSIDE)
    for t in range(BEHIND + size + AHEAD):
        store(notes, (t * 4 + BIT) * WIDTH, fill(outside, 0))
        store(notes, (t * 4 + NEAR) * WIDTH, outside)
        store(notes, (t * 4 + FAR) * WIDTH, outside)
    for s in range(len(spans)):
        row, first, stop, shift = spans[s, 0], spans[s, 1], spans[s, 2], spans[s, 3]
        graph = array_at(pieces[0][row], pieces[1][row], np.uint64)[first:stop]
        for t in range(len(graph)):
            sure = note_confidence(graph[t])
            notes[BEHIND + t, BIT, s] = _BITS[np.uint64(note_pitch(graph[t]) + 12 - shift)]
            notes[BEHIND + t, NEAR, s] = charges[0, sure]
            notes[BEHIND + t, FAR, s] = charges[1, sure]
    for t in range(size):
        close = fill(outside, 0)
        for other in range(t, t + BEHIND + AHEAD + 1):
            close = close | load(notes, (other * 4 + BIT) * WIDTH, 32)
        store(notes, ((BEHIND + t) * 4 + CLOSE) * WIDTH, close)


@inline
def _column(block: Any, notes: Any, at: int, table: Any, before: int, here: int) -> Any:
    """One note of each span against the whole block. Returns the greatest score."""
    bit, close = load(notes, at + BIT * WIDTH, 32), load(notes, at + CLOSE * WIDTH, 32)
    near, far = load(notes, at + NEAR * WIDTH, 32), load(notes, at + FAR * WIDTH, 32)
    diagonal = above = top = fill(bit, 0)
    for i in range(len(block)):
        left = load(table, before + i * WIDTH, 32)
        matched = if_equal(bit & block[i, BIT], 0, 0, diagonal + block[i, GAIN])
        score = maximum(
            matched, sub_saturating(left, if_equal(bit & block[i, CLOSE], 0, far, near))
        )
        unplayed = if_equal(close & block[i, BIT], 0, block[i, FAR], block[i, NEAR])
        top, diagonal = maximum(top, score), left
        above = maximum(score, sub_saturating(above, unplayed))
        store(table, here + i * WIDTH, above)
    return top


@kernel
def align_block(
    block: np.ndarray, charges: np.ndarray, pieces: Any, spans: np.ndarray, trace: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each span's best score and the note on which it ends. Give spans in order of length.

    With `trace`, also paths[span, i]: the note matched to note i of the block, or -1.
    """
    m, longest = len(block), 0
    for s in range(len(spans)):
        longest = max(longest, spans[s, 2] - spans[s, 1])
    scores, ends = np.zeros(len(spans), np.int64), np.zeros(len(spans), np.int64)
    paths = np.full((len(spans) * trace, m), -1, np.int64)
    table = aligned_zeros((longest * trace + 1) * m * WIDTH, np.uint16).reshape(-1, m, WIDTH)
    notes = np.empty((BEHIND + longest + AHEAD, 4, WIDTH), np.uint16)
    best, stride = np.zeros((2, WIDTH), np.uint16), m * WIDTH * trace
    for first in range(0, len(spans), WIDTH):
        group, size = spans[first : first + WIDTH], 0
        for s in range(len(group)):
            size = max(size, group[s, 2] - group[s, 1])
        _lay_out(pieces, group, size, charges, notes)
        top = where = fill(load(best, 0, 32), 0)
        for i in range(m):
            store(table, i * WIDTH, top)
        for t in range(size):
            here = _column(
                block, notes, (BEHIND + t) * 4 * WIDTH, table, t * stride, (t + 1) * stride
            )
            top, where = maximum(top, here), if_less(top, here, t, where)
        store(best, 0, top)
        store(best, WIDTH, where)
        for s in range(len(group)):
            scores[first + s], ends[first + s] = best[0, s], group[s, 1] + best[1, s]
            if trace and best[0, s]:
                _walk_back(block, table, notes, best, s, paths[first + s], group[s, 1])
    return scores, ends, paths


@inline
def _walk_back(
    block: Any, table: Any, notes: Any, best: Any, s: int, path: Any, first: int
) -> None:
    """`table[j + 1]` is the column of note j."""
    i, j = 0, np.int64(best[1, s])
    while table[j + 1, i, s] != best[0, s]:
        i += 1
    while i >= 0 and j >= 0 and table[j + 1, i, s]:
        here, bit = np.int64(table[j + 1, i, s]), notes[BEHIND + j, BIT, s]
        diagonal = np.int64(table[j, i - 1, s]) if i else 0
        stray = np.int64(notes[BEHIND + j, NEAR if bit & block[i, CLOSE] else FAR, s])
        if bit & block[i, BIT] and here == diagonal + np.int64(block[i, GAIN]):
            path[i], i, j = first + j, i - 1, j - 1
        elif here == np.int64(table[j, i, s]) - stray:
            j -= 1
        else:
            i -= 1
