"""The best LCS over every sliding window, in one pass whatever the window's size.

This is seaweed combing (Tiskin's semi-local LCS). Each query note holds the position at which
the seaweed that now passes through it came in. The LCS of the query with the last `window` notes
is the number of those positions inside the window. Lanes are 12 shifts of five pieces.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.lanes import fill, if_equal, if_less, load, maximum, minimum, store

GROUP = 5
WIDTH = 64
TILE = 64  # notes laid out in lanes at a time
_ANY = 13


def lane_symbols(query: np.ndarray, shifts: int, longest: int) -> tuple[np.ndarray, np.ndarray]:
    """The query, and each pitch class under each shift, in a type that holds any position."""
    dtype = np.uint16 if max(longest, len(query)) < 2**16 - 2 * TILE else np.uint32
    shifted = np.full((13, 16), 12, dtype)
    shifted[:12, :shifts] = (np.arange(12)[:, None] - np.arange(shifts)) % 12
    return np.where(query < 0, _ANY, query).astype(dtype), shifted


@inline
def _cross(symbol: Any, note: Any, across: Any, down: Any) -> Any:
    """Seaweeds turn at a match, or if they have crossed before."""
    return (
        if_equal(symbol, note, down, minimum(across, down)),
        if_equal(symbol, note, across, maximum(across, down)),
    )


@inline
def _comb(query: np.ndarray, held: np.ndarray, tile: np.ndarray, j: int, window: int) -> Any:
    """Read notes j and j + 1. Return the LCS of the window that ends at each."""
    note0, note1 = load(tile, j % TILE * WIDTH, 64), load(tile, (j % TILE + 1) * WIDTH, 64)
    down0, down1 = fill(note0, j + 1), fill(note0, j + 2)
    edge0, edge1 = fill(note0, max(0, j + 1 - window)), fill(note0, max(0, j + 2 - window))
    count0 = count1 = fill(note0, 0)
    for i in range(len(query)):
        symbol0 = symbol1 = fill(note0, query[i])
        if query[i] == _ANY:
            symbol0, symbol1 = minimum(note0, 11), minimum(note1, 11)
        across, down0 = _cross(symbol0, note0, load(held, i * WIDTH, 64), down0)
        count0 = if_less(edge0, across, count0 + 1, count0)
        across, down1 = _cross(symbol1, note1, across, down1)
        count1 = if_less(edge1, across, count1 + 1, count1)
        store(held, i * WIDTH, across)
    return count0, count1


@inline
def _keep(best: np.ndarray, count: Any, end: int) -> None:
    """best is three rows of lanes: the score, its window's end, and the piece's length."""
    top, count = load(best, 0, 64), if_less(load(best, 2 * WIDTH, 64), end, 0, count)
    store(best, WIDTH, if_less(top, count, end, load(best, WIDTH, 64)))
    store(best, 0, maximum(top, count))


@kernel
def window_scan(
    query: np.ndarray,
    shifted: np.ndarray,
    address: np.ndarray,
    length: np.ndarray,
    window: int,
    step: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return scores[piece, shift], and where the first window with that score ends.

    Windows hold `window` notes and start every `step`; no piece is shorter than one. Give pieces
    in order of length. A piece is left soon after one shift holds the whole query.
    """
    scores, ends = np.zeros((len(address), 12), np.int64), np.zeros((len(address), 12), np.int64)
    tile = np.zeros(TILE * WIDTH, query.dtype)
    for first in range(0, len(address), GROUP):
        held, best = np.zeros(len(query) * WIDTH, query.dtype), np.zeros(3 * WIDTH, query.dtype)
        count = min(GROUP, len(address) - first)
        for lane in range(12 * count):
            best[WIDTH + lane], best[2 * WIDTH + lane] = window, length[first + lane // 12]
        start, end, going = 0, window, True
        while going:
            for k in range(count):
                text = array_at(address[first + k], length[first + k], np.uint8)
                for t in range(min(TILE, len(text) - start)):
                    store(tile, t * WIDTH + 12 * k, load(shifted, 16 * text[start + t], 16))
            for j in range(start, start + TILE, 2):
                count0, count1 = _comb(query, held, tile, j, window)
                if end == j + 1:
                    _keep(best, count0, end)
                    end += step
                if end == j + 2:
                    _keep(best, count1, end)
                    end += step
            start, going = start + TILE, False
            for k in range(count):
                finished = best[2 * WIDTH + 12 * k] < end
                for lane in range(12 * k, 12 * k + 12):
                    finished |= best[lane] == len(query)
                going |= not finished
                for lane in range(12 * k, 12 * k + 12 * finished):
                    best[2 * WIDTH + lane] = 0
        for lane in range(12 * count):
            scores[first + lane // 12, lane % 12] = best[lane]
            ends[first + lane // 12, lane % 12] = best[WIDTH + lane]
    return scores, ends
