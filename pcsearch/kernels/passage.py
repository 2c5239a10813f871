"""Local LCS of a block of the query in spans of pieces. Lanes are 32 spans.

The subsequence gains for each note in it and is charged for each note that it passes over, on
either side, so it needs no window and a long piece has no more room in it than a short one.
A *span* is a row of (row, first note, stop, shift).
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.lanes import fill, if_equal, if_less, load, maximum, store, sub_saturating
from pcsearch.kernels.voices import note_confidence, note_pitch, starts_chord

WIDTH = 32
TILE = 64
SYMBOL, GAIN, SKIP = range(3)  # a block's rows, with a column for each note of the query
DOUBT = 1  # and the charges' rows DOUBT and SKIP, with a column for each kind of note in a piece
KINDS = 4 * 256  # its confidence, plus 256 if it starts a chord, plus 512 if it doubles a note
_CLASS = np.arange(140) % 12
_FAR = 2**14


@inline
def _lay_out(
    graph: Any, first: int, stop: int, shift: int, charges: Any, tile: Any, at: int
) -> None:
    """One lane of a tile: the notes' pitch classes, doubts and charges."""
    sounding = 0
    for t in range(TILE):
        symbol, doubt, skip = 12, 0, _FAR
        if first + t < stop:
            note = graph[first + t]
            symbol = _CLASS[note_pitch(note) + 12 - shift]
            sounding *= 1 - starts_chord(note)
            kind = note_confidence(note) + 256 * starts_chord(note) + 512 * (sounding >> symbol & 1)
            doubt, skip, sounding = (
                charges[DOUBT, kind],
                charges[SKIP, kind],
                sounding | 1 << symbol,
            )
        tile[t, SYMBOL, at], tile[t, DOUBT, at], tile[t, SKIP, at] = symbol, doubt, skip


@inline
def _column(block: Any, tile: Any, t: int, table: Any, before: int, here: int) -> Any:
    """One note of each span against the whole block. Returns the greatest score."""
    note, doubt = load(tile, t * 3 * WIDTH, 32), load(tile, (t * 3 + DOUBT) * WIDTH, 32)
    skip = load(tile, (t * 3 + SKIP) * WIDTH, 32)
    diagonal = above = top = fill(note, 0)
    for i in range(block.shape[1]):
        left = load(table, before + i * WIDTH, 32)
        matched = if_equal(
            note, block[SYMBOL, i], sub_saturating(diagonal + block[GAIN, i], doubt), 0
        )
        score = maximum(matched, sub_saturating(left, skip))
        top = maximum(top, score)
        diagonal, above = left, maximum(score, sub_saturating(above, block[SKIP, i]))
        store(table, here + i * WIDTH, above)
    return top


@kernel
def align_block(
    block: np.ndarray, charges: np.ndarray, pieces: Any, spans: np.ndarray, trace: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each span's best score and the note on which it ends. Give spans in order of length.

    With `trace`, also paths[span, i]: the note matched to note i of the block, or -1.
    """
    graphs, length = pieces
    m, longest = block.shape[1], 0
    for s in range(len(spans)):
        longest = max(longest, spans[s, 2] - spans[s, 1])
    scores, ends = np.zeros(len(spans), np.int64), np.zeros(len(spans), np.int64)
    paths = np.full((len(spans) * trace, m), -1, np.int64)
    table = np.empty((longest * trace + 1, m, WIDTH), np.uint16)
    tiles = np.zeros((longest * trace // TILE + 1, TILE, 3, WIDTH), np.uint16)
    best, stride = np.zeros((2, WIDTH), np.uint16), m * WIDTH * trace
    for first in range(0, len(spans), WIDTH):
        group, zero = spans[first : first + WIDTH], fill(load(best, 0, 32), 0)
        for i in range(m):
            store(table, i * WIDTH, zero)
        size = 0
        for s in range(len(group)):
            size = max(size, group[s, 2] - group[s, 1])
        for start in range(0, size, TILE):
            tile = tiles[start // TILE * trace]
            for s in range(len(group)):
                graph = array_at(graphs[group[s, 0]], length[group[s, 0]], np.uint64)
                _lay_out(graph, group[s, 1] + start, group[s, 2], group[s, 3], charges, tile, s)
            top = where = zero
            for t in range(min(TILE, size - start)):
                here = _column(
                    block, tile, t, table, (start + t) * stride, (start + t + 1) * stride
                )
                top, where = maximum(top, here), if_less(top, here, t, where)
            store(best, 0, top)
            store(best, WIDTH, where)
            for s in range(len(group)):
                if best[0, s] > scores[first + s]:
                    scores[first + s], ends[first + s] = (
                        best[0, s],
                        group[s, 1] + start + best[1, s],
                    )
        for s in range(len(group) * trace):
            last = ends[first + s] - group[s, 1]
            _walk_back(
                block, table, tiles, s, last, scores[first + s], paths[first + s], group[s, 1]
            )
    return scores, ends, paths


@inline
def _walk_back(
    block: Any, table: Any, tiles: Any, lane: int, j: int, score: int, path: Any, offset: int
) -> None:
    """`table[j + 1]` is the column of note j."""
    i = 0
    while score and table[j + 1, i, lane] != score:
        i += 1
    while score and i >= 0 and j >= 0 and table[j + 1, i, lane]:
        here, note = np.int64(table[j + 1, i, lane]), tiles[j // TILE, j % TILE]
        diagonal = np.int64(table[j, i - 1, lane]) if i else 0
        gain = np.int64(block[GAIN, i]) - np.int64(note[DOUBT, lane])
        if note[SYMBOL, lane] == block[SYMBOL, i] and here == diagonal + gain:
            path[i], i, j = offset + j, i - 1, j - 1
        elif here == np.int64(table[j, i, lane]) - np.int64(note[SKIP, lane]):
            j -= 1
        else:
            i -= 1
