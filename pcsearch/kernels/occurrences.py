"""Find every place where a voice graph spells a tune with few slips. Lanes are the 12 shifts.

This is Wu and Manber's bit-parallel matching, along edges in place of a string. Bit i of
`states[note, slips]` is set if a path that ends on that note has reached note i of the tune with no
more than that many wrong, missing or extra notes.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import fill, greatest, load, store
from pcsearch.kernels.voices import EDGES, edge_back, note_pitch

BITS = 32  # notes of the tune
MOST_SLIPS = 3
_LANES, _LEVELS, _NO_EDGE = 16, MOST_SLIPS + 1, 64
_CLASS = np.arange(128) % 12


def tune_to_masks(string: np.ndarray, contour: np.ndarray | None, shifts: int) -> tuple:
    """The notes of the tune that each pitch class fits in each shift, and that each direction
    (down, the same, up) may reach."""
    bits = 1 << np.arange(len(string))
    heard = (np.arange(12)[:, None, None] - np.arange(_LANES)[:, None]) % 12
    fits = ((heard == string) | (string < 0)) @ bits * (np.arange(_LANES) < shifts)
    steps = [bits.sum() if contour is None else (contour == way) @ bits for way in (-1, 0, 1)]
    return fits.astype(np.uint32), np.array(steps, np.uint32)


@inline
def _advance(masks: Any, graph: Any, j: int, levels: int, states: np.ndarray) -> Any:
    """Fill note j's states, and return those of the last level."""
    pitch = note_pitch(graph[j])
    fits = load(masks[0], _CLASS[pitch] * _LANES, 16)
    slipped = state = zero = fill(fits, 0)
    for level in range(levels):
        before = stepped = zero
        for edge in range(EDGES):
            back = edge_back(graph[j], edge)
            source = (j - back) & 63 if back else _NO_EDGE
            rise = pitch - note_pitch(graph[j - back])
            theirs = load(states, (source * _LEVELS + level) * _LANES, 16)
            before = before | theirs
            stepped = stepped | (theirs + theirs) & masks[1][1 + (rise > 0) - (rise < 0)]
        # The tune's first notes may be the ones that are missing.
        state = (stepped | (2 << level) - 1) & fits | slipped
        store(states, ((j & 63) * _LEVELS + level) * _LANES, state)
        slipped = before | before + before | state | state + state | 1
    return state


@kernel
def find_ends(masks: Any, m: int, pieces: Any, rows: np.ndarray, slack: int) -> np.ndarray:
    """Rows of (place in `rows`, note, shift, slips) for the places that end a tune of m notes.

    They have at most `slack` slips more than the piece's best place, and a slip in four at most.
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
            if not greatest(_advance(masks, graph, j, most + 1, states) & last):
                continue
            for shift in range(12):
                slips = 0
                while slips <= most and not (
                    states[((j & 63) * _LEVELS + slips) * _LANES + shift] & last
                ):
                    slips += 1
                if slips > most:
                    continue
                at, most = latest[shift], min(most, slips + slack)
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
