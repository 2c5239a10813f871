"""The best LCS over every sliding window, in one pass whatever the window's size.

This is seaweed combing (Tiskin's semi-local LCS). Each query note holds the position at which
the seaweed that now passes through it came in. The LCS of the query with the last `window` notes
is the number of those positions inside the window. Lanes are 12 shifts of five pieces.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import fill, greatest, if_equal, if_less, load, maximum, minimum, store

GROUP = 5
WIDTH = 64
TILE = 64  # notes laid out in lanes at a time
_ANY = 12
BEST, END, LENGTH, BAR = (WIDTH * row for row in range(4))  # rows of lanes, kept for a group


def lane_symbols(query: np.ndarray, shifts: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The query, and each pitch class under each shift, in a type that holds any position."""
    dtype = np.uint16 if max(longest, len(query)) < 2**16 - 2 * TILE else np.uint32
    shifted = np.full((13, 16), 12, dtype)
    shifted[:12, :shifts] = (np.arange(12)[:, None] - np.arange(shifts)) % 12
    return np.where(query < 0, _ANY, query).astype(dtype), shifted


@inline
def _cross(match: Any, across: Any, down: Any) -> Any:
    """Seaweeds turn at a match, which is all ones, or if they have crossed before."""
    stays = minimum(across | match, down)
    return stays, across ^ down ^ stays


@inline
def _comb(query: Any, held: Any, matches: Any, j: int, window: int, counting: bool) -> Any:
    """Read notes j and j + 1. If `counting`, return the LCS of the window that ends at each.

    If not, return by how much it can have grown at each: 1, unless the seaweed that left at the
    bottom had come in inside the window.
    """
    count0 = count1 = fill(load(held, 0, 64), 0)
    down0, down1 = fill(count0, j + 1), fill(count0, j + 2)
    edge0, edge1 = fill(count0, max(0, j + 1 - window)), fill(count0, max(0, j + 2 - window))
    for i in range(len(query)):
        row = np.int64(query[i]) * 2 * WIDTH
        across0, down0 = _cross(load(matches, row, 64), load(held, i * WIDTH, 64), down0)
        across1, down1 = _cross(load(matches, row + WIDTH, 64), across0, down1)
        store(held, i * WIDTH, across1)
        if counting:
            count0 = if_less(edge0, across0, count0 + 1, count0)
            count1 = if_less(edge1, across1, count1 + 1, count1)
    if counting:
        return count0, count1
    return if_less(edge0, down0, 0, 1), if_less(edge1, down1, 0, 1)


@inline
def _compare(tile: Any, j: int, matches: Any) -> None:
    """matches[symbol, note, lane] for notes j and j + 1."""
    for k in range(2):
        note = load(tile, (j % TILE + k) * WIDTH, 64)
        for symbol in range(12):
            store(matches, (2 * symbol + k) * WIDTH, if_equal(note, symbol, -1, 0))
        store(matches, (2 * _ANY + k) * WIDTH, if_less(note, 12, -1, 0))


@inline
def _keep(group: np.ndarray, count: Any, end: int) -> None:
    top, count = load(group, BEST, 64), if_less(load(group, LENGTH, 64), end, 0, count)
    store(group, END, if_less(top, count, end, load(group, END, 64)))
    store(group, BEST, maximum(top, count))


@kernel
def window_scan(
    query: np.ndarray,
    shifted: np.ndarray,
    address: np.ndarray,
    length: np.ndarray,
    need: np.ndarray,
    window: int,
    step: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return scores[piece, shift], and where the first window with that score ends.

    Windows hold `window` notes and start every `step`; no piece is shorter than one. Give pieces
    in order of length. As in `lcs_scan`, a piece's greatest score is exact if it reaches its
    `need`: the seaweeds are counted only where a lane could reach its piece's bar.
    """
    scores, ends = np.zeros((len(address), 12), np.int64), np.zeros((len(address), 12), np.int64)
    tile, m = np.zeros(TILE * WIDTH, query.dtype), len(query)
    matches = aligned_zeros(2 * 13 * WIDTH, query.dtype)
    for first in range(0, len(address), GROUP):
        held, group = aligned_zeros(m * WIDTH, query.dtype), np.zeros(4 * WIDTH, query.dtype)
        count = min(GROUP, len(address) - first)
        for lane in range(WIDTH):
            group[END + lane], group[BAR + lane] = window, m + 3
        for lane in range(12 * count):
            piece = first + lane // 12
            group[LENGTH + lane], group[BAR + lane] = length[piece], min(need[piece], m)
        start, end, going, most = 0, window, True, load(group, BEST, 64)
        while going:
            for k in range(count):
                text = array_at(address[first + k], length[first + k], np.uint8)
                for t in range(min(TILE, len(text) - start)):
                    store(tile, t * WIDTH + 12 * k, load(shifted, 16 * text[start + t], 16))
            for j in range(start, start + TILE, 2):
                _compare(tile, j, matches)
                if end <= j + 2 and greatest(if_less(most + 2, load(group, BAR, 64), 0, 1)):
                    earlier, most = _comb(query, held, matches, j, window, True)
                else:
                    grown = _comb(query, held, matches, j, window, False)
                    most = minimum(most + grown[0] + grown[1], m)
                    end += step * (end == j + 1)
                    end += step * (end == j + 2)
                    continue
                if end == j + 1:
                    _keep(group, earlier, end)
                    end += step
                if end == j + 2:
                    _keep(group, most, end)
                    end += step
            start, going = start + TILE, False
            for lanes in range(0, 12 * count, 12):
                best: Any = 0
                for lane in range(lanes, lanes + 12):
                    best = max(best, np.int64(group[BEST + lane]))
                finished = best == m or group[LENGTH + lanes] < end
                going |= not finished
                for lane in range(lanes, lanes + 12):
                    group[BAR + lane] = (
                        m + 3 if finished else max(best, np.int64(group[BAR + lane]))
                    )
                    group[LENGTH + lane] *= not finished
        for lane in range(12 * count):
            scores[first + lane // 12, lane % 12] = group[BEST + lane]
            ends[first + lane // 12, lane % 12] = group[END + lane]
    return scores, ends
