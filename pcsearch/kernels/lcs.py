"""Whole-piece LCS in all 12 shifts.

Bit-parallel LCS on 63-bit words: the spare top bit is the carry, so the add vectorises. A zero
bit is a query note at which the LCS so far grows. Lanes are 12 shifts of two pieces, which fill
three AVX-512 vectors.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import (
    concat,
    count_ones,
    fill,
    greatest,
    if_equal,
    if_less,
    load,
    minimum,
    store,
)

BITS = 63
ONES = np.uint64(2**BITS - 1)
PAD = 12  # a symbol that matches nothing
STRIDE = 62  # notes between two looks at the bounds: even, and at most BITS


def match_masks(query: np.ndarray, shifts: int = 12) -> np.ndarray:
    """masks[symbol, word, shift]: where the query, shifted up, is the symbol. -1 is any symbol."""
    words = -(-len(query) // BITS)
    equal = np.zeros((12, words * BITS), np.uint64)
    equal[:, : len(query)] = (query == np.arange(12)[:, None]) | (query < 0)
    plain = (equal.reshape(12, words, BITS) << np.arange(BITS, dtype=np.uint64)).sum(axis=2)
    masks = np.zeros((PAD + 1, words, 12), np.uint64)
    for shift in range(shifts):
        masks[:PAD, :, shift] = plain[np.arange(-shift, 12 - shift)]
    return masks


@inline
def _step(v: Any, mask: Any, carry: Any) -> Any:
    u = v & mask
    total = v + u + carry
    return (total | (v ^ u)) & ONES, total >> BITS


@inline
def _two_steps(state: np.ndarray, at: int, first: Any, second: Any, c: Any, d: Any) -> Any:
    v, c = _step(load(state, at, 8), first, c)
    v, d = _step(v, second, d)
    store(state, at, v)
    return c, d


@inline
def _masks(masks: np.ndarray, a: int, b: int) -> Any:
    """The 24 lanes as three vectors of 8: a 12-lane load would be split badly."""
    middle = concat(load(masks, a + 8, 4), load(masks, b, 4))
    return load(masks, a, 8), middle, load(masks, b + 4, 8)


@inline
def _advance(masks: np.ndarray, state: np.ndarray, rows: np.ndarray, low: int, high: int) -> None:
    """Read STRIDE notes of both pieces, given as offsets into `masks`, two notes a pass."""
    zero = fill(load(state, 0, 8), 0)
    for j in range(0, STRIDE, 2):
        a0, b0, a1, b1 = rows[0, j], rows[1, j], rows[0, j + 1], rows[1, j + 1]
        c0 = c1 = c2 = d0 = d1 = d2 = zero
        for k in range(low * 12, high * 12, 12):
            x0, x1, x2 = _masks(masks, a0 + k, b0 + k)
            y0, y1, y2 = _masks(masks, a1 + k, b1 + k)
            c0, d0 = _two_steps(state, 2 * k, x0, y0, c0, d0)
            c1, d1 = _two_steps(state, 2 * k + 8, x1, y1, c1, d1)
            c2, d2 = _two_steps(state, 2 * k + 16, x2, y2, c2, d2)


@inline
def _band(
    state: np.ndarray, found: np.ndarray, slack: np.ndarray, lack: np.ndarray
) -> tuple[int, int]:
    """Count each lane's LCS into `found`; return the words that the next STRIDE notes can use.

    A subsequence that is long enough leaves out fewer than `slack` query notes, which bounds the
    words from above, and has matched at least `lack` by now, which bounds them from below. A word
    in which every note is matched never changes again.
    """
    words = len(state) // 24
    low: Any = words
    high: Any = 0
    for at in range(0, 24, 8):
        spare, short = load(slack, at, 8), load(lack, at, 8)
        total = last = fill(spare, 0)
        first = fill(spare, words)
        for word in range(words):
            v = load(state, word * 24 + at, 8)
            last = if_less(word * BITS - total, spare, word + 1, last)
            total = total + BITS - count_ones(v)
            first = minimum(first, if_equal(if_less(total, short, 0, v), 0, words, word))
        store(found, at, total)
        # A lane whose words are all out of reach is dead, and widens nothing.
        low = min(low, words - np.int64(greatest(if_less(last, first, 0, words - first))))
        high = max(high, np.int64(greatest(if_less(last, first, 0, last + 1))))
    return low, min(words, high)


@kernel
def lcs_scan(
    masks: np.ndarray, m: int, address: np.ndarray, length: np.ndarray, need: np.ndarray
) -> np.ndarray:
    """Return scores[piece, shift] for an `m`-note query. Give pieces in order of length.

    No score is too high. A piece's greatest is exact if it reaches that piece's `need`; work that
    cannot lead there is skipped. A piece is left as soon as one shift holds the whole query.
    """
    words = masks.shape[1]
    scores = np.zeros((len(address), 12), np.int64)
    state = aligned_zeros(words * 24, np.uint64)
    found, slack, lack = np.empty(24, np.uint64), np.empty(24, np.uint64), np.empty(24, np.uint64)
    rows = np.empty((2, STRIDE), np.int64)
    for first in range(0, len(address), 2):
        for k in range(len(state)):
            state[k] = ONES
        for side in range(2):
            piece = min(first + side, len(address) - 1)
            for lane in range(12 * side, 12 * side + 12):
                slack[lane] = max(0, m - need[piece] + 1)
        j = 0
        while True:
            for side in range(2):
                piece = min(first + side, len(address) - 1)
                text = array_at(address[piece], length[piece], np.uint8)
                for t in range(STRIDE):
                    rows[side, t] = words * 12 * (text[j + t] if j + t < len(text) else PAD)
                for lane in range(12 * side, 12 * side + 12):
                    lack[lane] = max(0, need[piece] - (len(text) - j))
            low, high = _band(state, found, slack, lack)
            going = False
            for side in range(2):
                piece = min(first + side, len(address) - 1)
                if slack[12 * side] == 0:
                    continue
                finished = not _still_open(found, 12 * side, scores, piece, m) or j >= length[piece]
                going |= not finished
                for lane in range(12 * side, 12 * side + 12 * finished):
                    slack[lane] = 0
            if not going or low >= high:
                break
            for k in range(high * 24, len(state)):
                state[k] = ONES
            _advance(masks, state, rows, low, high)
            j += STRIDE
    return scores


@kernel
def short_scan(masks: np.ndarray, m: int, address: np.ndarray, length: np.ndarray) -> np.ndarray:
    """As `lcs_scan`, for up to 64 notes: one whole word and no carry, so all stays in registers."""
    flat, scores = np.empty((PAD + 1) * 12, np.uint64), np.zeros((len(address), 12), np.int64)
    for k in range(len(flat)):
        last = masks[k // 12, 1, k % 12] if m > BITS else np.uint64(0)
        flat[k] = masks[k // 12, 0, k % 12] | last << np.uint64(BITS)
    found, unused = np.empty(24, np.uint64), ~(~np.uint64(0) >> np.uint64(64 - m))
    for first in range(0, len(address), 2):
        second = min(first + 1, len(address) - 1)
        a = array_at(address[first], length[first], np.uint8)
        b = array_at(address[second], length[second], np.uint8)
        v0 = v1 = v2 = fill(load(flat, 0, 8), ~np.uint64(0))
        start, a_open, b_open = 0, True, True
        while a_open or b_open:
            for j in range(start, start + STRIDE):
                x0, x1, x2 = _masks(
                    flat, 12 * (a[j] if j < len(a) else PAD), 12 * (b[j] if j < len(b) else PAD)
                )
                v0, v1, v2 = _short_step(v0, x0), _short_step(v1, x1), _short_step(v2, x2)
            start += STRIDE
            for at, v in ((0, v0), (8, v1), (16, v2)):
                store(found, at, 64 - count_ones(v | unused))
            a_open = a_open and _still_open(found, 0, scores, first, m) and start < len(a)
            b_open = b_open and _still_open(found, 12, scores, second, m) and start < len(b)
    return scores


@inline
def _short_step(v: Any, mask: Any) -> Any:
    return (v + (v & mask)) | (v ^ (v & mask))


@inline
def _still_open(found: np.ndarray, at: int, scores: np.ndarray, piece: int, m: int) -> bool:
    """Take a piece's scores from its lanes. A piece is left once a shift holds the whole query."""
    whole = False
    for shift in range(12):
        scores[piece, shift] = found[at + shift]
        whole |= scores[piece, shift] == m
    return not whole


@kernel
def shared_counts(query_counts: np.ndarray, counts: np.ndarray, shifts: int) -> np.ndarray:
    """For each piece, a bound on its LCS: no pitch class matches more often than it occurs."""
    bounds = np.zeros(len(counts), np.int64)
    for piece in range(len(counts)):
        for shift in range(shifts):
            shared = 0
            for pitch_class in range(12):
                shared += min(counts[piece, pitch_class], query_counts[pitch_class - shift])
            bounds[piece] = max(bounds[piece], shared)
    return bounds
