"""Where in a piece a longest common subsequence lies."""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.lcs import BITS, ONES


@inline
def _advance(masks: np.ndarray, symbol: int, shift: int, state: np.ndarray, a: int, b: int) -> Any:
    """Read one note, from row `a` of `state` into row `b`. Returns 1 if the LCS grew."""
    carry = np.uint64(0)
    for word in range(state.shape[1]):
        v = state[a, word]
        u = v & masks[symbol, word, shift]
        total = v + u + carry
        state[b, word], carry = (total | (v ^ u)) & ONES, total >> np.uint64(BITS)
    return np.int64(carry)


@kernel
def lcs_path(
    masks: np.ndarray, m: int, shift: int, address: int, first: int, stop: int, length: int
) -> np.ndarray:
    """path[i]: the piece's note for query note i, or -1, in a subsequence of `length` notes.

    It ends as early as it can, and then starts as late as it can. The state is kept every `block`
    notes and the rest worked out again, so memory grows as the root of the text's length.
    """
    text, words = array_at(address + first, stop - first, np.uint8), masks.shape[1]
    block = 256 + int(len(text) ** 0.5)
    state = np.full((block + 1, words), ONES)
    kept = np.empty((len(text) // block + 1, words), np.uint64)
    j = found = 0
    while found < length and j < len(text):
        if j % block == 0:
            for word in range(words):
                kept[j // block, word] = state[0, word]
        found += _advance(masks, text[j], shift, state, 0, 0)
        j += 1
    path, i = np.full(m, -1, np.int64), m - 1
    while found:
        start = (j - 1) // block * block
        for word in range(words):
            state[0, word] = kept[start // block, word]
        for t in range(j - start):
            _advance(masks, text[start + t], shift, state, t, t + 1)
        while found and j > start:
            word, bit = i // BITS, np.uint64(1) << np.uint64(i % BITS)
            if masks[text[j - 1], word, shift] & bit:
                path[i], i, j, found = first + j - 1, i - 1, j - 1, found - 1
            elif state[j - start, word] & bit:
                i -= 1
            else:
                j -= 1
    return path


@kernel
def path_extents(
    paths: np.ndarray, onsets: np.ndarray, durations: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """For each path: its first and last note, and the milliseconds at which it starts and ends."""
    extents = np.zeros((len(paths), 4), np.int64)
    for k in range(len(paths)):
        onset = array_at(onsets[k], lengths[k], np.uint32)
        duration = array_at(durations[k], lengths[k], np.uint16)
        first, last, start, end = lengths[k] - 1, 0, np.int64(2**32), np.int64(0)
        for j in paths[k]:
            if j >= 0:
                first, last, start = min(first, j), max(last, j), min(start, np.int64(onset[j]))
                end = max(end, np.int64(onset[j]) + np.int64(duration[j]))
        extents[k, 0], extents[k, 1], extents[k, 2], extents[k, 3] = (
            first,
            last,
            min(start, end),
            end,
        )
    return extents
