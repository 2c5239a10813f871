"""Find every place where a voice graph spells a tune with few slips.

This is Wu and Manber's bit-parallel matching, along edges in place of a string. Bit i of
`states[note, slips]` is set if a path that ends on that note has reached note i of the tune with no
more than that many wrong, missing or extra notes. Lanes are the 12 shifts at each count of slips.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import fill, greatest, load, slide, store
from pcsearch.kernels.voices import EDGES, edge_back, note_pitch

BITS = 32  # notes of the tune
MOST_SLIPS = 3
_LANES, _LEVELS, _NO_EDGE = 16, MOST_SLIPS + 1, 64
_CLASS = np.arange(128) % 12
#: A path may start here, with as many of the tune's first notes missing as it has slips.
_STARTS = np.repeat((2 << np.arange(_LEVELS)) - 1, _LANES).astype(np.uint32)


def tune_to_masks(string: np.ndarray, contour: np.ndarray | None, shifts: int) -> tuple:
    """The notes of the tune that each pitch class fits in each shift, and that each direction
    (down, the same, up) may reach; and where paths start."""
    bits = 1 << np.arange(len(string))
    heard = (np.arange(12)[:, None, None] - np.arange(_LANES)[:, None]) % 12
    fits = ((heard == string) | (string < 0)) @ bits * (np.arange(_LANES) < shifts)
    steps = [bits.sum() if contour is None else (contour == way) @ bits for way in (-1, 0, 1)]
    return np.tile(fits, _LEVELS).astype(np.uint32), np.array(steps, np.uint32), _STARTS


@inline
def _advance(masks: Any, graph: Any, j: int, states: np.ndarray) -> None:
    """Fill note j's states."""
    pitch = note_pitch(graph[j])
    stepped = load(masks[2], 0, 64)
    before = zero = fill(stepped, 0)
    for edge in range(EDGES):
        back = edge_back(graph[j], edge)
        theirs = load(states, ((j - back) & 63 if back else _NO_EDGE) * 64, 64)
        rise = pitch - note_pitch(graph[j - back])
        before = before | theirs
        stepped = stepped | (theirs + theirs) & masks[1][1 + (rise > 0) - (rise < 0)]
    state = stepped & load(masks[0], _CLASS[pitch] * 64, 64)
    state = state | slide(zero, before | before + before | 1, 16)
    for _ in range(MOST_SLIPS):
        state = state | slide(zero, state | state + state, 16)
    store(states, (j & 63) * 64, state)


@kernel
def find_ends(masks: Any, m: int, pieces: Any, rows: np.ndarray, few: int) -> np.ndarray:
    """Rows of (place in `rows`, note, shift, slips) for the places that end a tune of m notes.

    They have `few` slips, or else no more than the piece's best place, and a slip in four at most.
    Of those in one shift that end close together, the first with the fewest slips stands for all.
    """
    states = aligned_zeros((_NO_EDGE + 1) * _LEVELS * _LANES, np.uint32)
    ends, count, last = np.empty((256, 4), np.int64), 0, 1 << m - 1
    latest = np.empty(12, np.int64)
    for k in range(len(rows)):
        graph = array_at(pieces[0][rows[k]], pieces[2][rows[k]], np.uint64)
        most, first = min(m // 4, MOST_SLIPS), count
        latest[:] = -1
        for j in range(len(graph)):
            _advance(masks, graph, j, states)
            if not greatest(load(states, ((j & 63) * _LEVELS + most) * _LANES, 16) & last):
                continue
            for shift in range(12):
                slips = 0
                while slips <= most and not (
                    states[((j & 63) * _LEVELS + slips) * _LANES + shift] & last
                ):
                    slips += 1
                if slips > most:
                    continue
                at, most = latest[shift], min(most, max(slips, few))
                if at < 0 or 2 * (j - ends[at, 1]) > m:
                    if count == len(ends):
                        ends = np.concatenate((ends, ends))
                    at, latest[shift], count = count, count, count + 1
                elif ends[at, 3] <= slips:
                    continue
                ends[at, 0], ends[at, 1], ends[at, 2], ends[at, 3] = k, j, shift, slips
        kept = first
        for at in range(first, count):
            if ends[at, 3] <= most:
                ends[kept], kept = ends[at], kept + 1
        count = kept
    return ends[:count]
