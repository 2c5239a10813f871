"""Alignment of two int8 strings with a linear gap cost, for the papers' baselines.

`weights` is (match, mismatch, gap), and every kernel fills Smith and Waterman's table:

    H[i, j] = max(0, H[i-1, j-1] + (match or mismatch), H[i-1, j] + gap, H[i, j-1] + gap)

Global alignment needs no kernel of its own. Taking `gap * (i + j)` off Needleman and Wunsch's table
gives this one, with free gaps and the other two weights raised by two gaps' cost.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import inline, kernel

Weights = tuple[int, int, int]


@kernel
def best_cell(query: np.ndarray, text: np.ndarray, weights: Weights, kind: Any) -> int:
    """The greatest H, which must fit the integer type `kind`.

    The cells of an antidiagonal do not depend on each other, so its loop is vectorised. Casts keep
    the lanes narrow, and unsigned indices spare the test for negative ones.
    """
    m, n, one = len(query), len(text), np.uint64(1)
    match, mismatch, gap, zero = kind(weights[0]), kind(weights[1]), kind(weights[2]), kind(0)
    backward, best = text[::-1].copy(), zero
    size = m + 1
    cells = np.zeros(3 * size, kind)  # three antidiagonals, by i; their borders are never written
    older, old, new = cells[:size], cells[size : 2 * size], cells[2 * size :]
    for k in range(2, m + n + 1):
        first, last = max(1, k - n), min(m, k - 1)
        row, column = np.uint64(first - 1), np.uint64(n - k + first)
        for step in range(np.uint64(last - first + 1)):
            i = row + np.uint64(step)
            pair = match if query[i] == backward[column + np.uint64(step)] else mismatch
            skip = kind(max(old[i], old[i + one]) + gap)
            cell = max(max(kind(older[i] + pair), skip), zero)
            new[i + one] = cell
            best = max(best, cell)
        older, old, new = old, new, older
    return best


@inline
def _fill(
    above: np.ndarray, row: np.ndarray, symbol: int, text: np.ndarray, weights: Weights
) -> None:
    for j in range(len(text)):
        pair = weights[0] if symbol == text[j] else weights[1]
        row[j + 1] = max(0, above[j] + pair, max(above[j + 1], row[j]) + weights[2])


@kernel
def last_row(query: np.ndarray, text: np.ndarray, weights: Weights) -> np.ndarray:
    rows = np.zeros((2, len(text) + 1), np.int32)
    for i in range(len(query)):
        _fill(rows[i % 2], rows[1 - i % 2], query[i], text, weights)
    return rows[len(query) % 2]


@kernel
def trace(query: np.ndarray, text: np.ndarray, weights: Weights) -> tuple[int, np.ndarray]:
    """The greatest H, and the symbol of `text` that each of `query` is aligned with, or -1."""
    table = np.zeros((len(query) + 1, len(text) + 1), np.int32)
    for i in range(len(query)):
        _fill(table[i], table[i + 1], query[i], text, weights)
    i, j = divmod(int(table.argmax()), len(text) + 1)
    best, path = table[i, j], np.full(len(query), -1, np.int64)
    while table[i, j] > 0:
        pair = weights[0] if query[i - 1] == text[j - 1] else weights[1]
        if table[i, j] == table[i - 1, j - 1] + pair:
            i, j = i - 1, j - 1
            path[i] = j
        elif table[i, j] == table[i - 1, j] + weights[2]:
            i -= 1
        else:
            j -= 1
    return best, path
