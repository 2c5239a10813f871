"""Dynamic time warping of two series that are already nearly in step."""

from __future__ import annotations

import numpy as np

from pcsearch.kernels.jit import kernel

SIDEWAYS = 1.3  # a step on one side alone costs so many times a step on both


@kernel
def warp(ours: np.ndarray, theirs: np.ndarray, reach: int) -> np.ndarray:
    """The cheapest path from the first frames to the last that strays by `reach` frames at most.

    Both have the same shape, (frames, groups, features). Two frames cost the sum of their groups'
    Euclidean distances. Returns each of our frames' mean place among theirs.
    """
    n, width = len(ours), 2 * reach + 1
    moves = np.zeros((n, width), np.uint8)  # cell k of row i is their frame i + k - reach
    last, here = np.full(width + 1, np.inf), np.full(width + 1, np.inf)
    last[reach] = 0
    for i in range(n):
        here[:] = np.inf
        for k in range(max(0, reach - i), min(width, n - i + reach)):
            cost = 0.0
            for group in range(ours.shape[1]):
                squares = np.float32(0)
                for f in range(ours.shape[2]):
                    squares += (ours[i, group, f] - theirs[i + k - reach, group, f]) ** 2
                cost += np.sqrt(squares)
            here[k] = last[k] + cost
            for move, before in ((1, last[k + 1]), (2, here[k - 1])):
                if before + SIDEWAYS * cost < here[k]:
                    here[k], moves[i, k] = before + SIDEWAYS * cost, move
        last, here = here, last
    sums, counts, i, k = np.zeros(n), np.zeros(n), n - 1, reach
    while i >= 0:
        sums[i], counts[i], move = sums[i] + i + k - reach, counts[i] + 1, moves[i, k]
        i, k = i - (move != 2), k + (move == 1) - (move == 2)
    return sums / counts
