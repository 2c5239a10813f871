"""Join the matches of a long query's blocks, where they follow one another in a piece."""

from __future__ import annotations

import numpy as np

from pcsearch.kernels.jit import kernel

LOOK_BACK = 64


@kernel
def chain_blocks(
    group: np.ndarray, at: np.ndarray, end: np.ndarray, worth: np.ndarray, jump: float, drift: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best total of a chain that ends on each match, and the match before it, or -1.

    Matches come sorted by `group` (a piece in one shift) and then by `at`, where their block ends
    in the query; `end` is where they end in the piece. To go on in step costs `drift` for each nat
    by which the pace is off. To start, or to go on anywhere else, as a repeat does, costs `jump`.
    A match on notes that the chain has used counts for nothing: a query may repeat itself.
    """
    total, before = np.zeros(len(group)), np.full(len(group), -1, np.int64)
    first = settled = 0
    leader = -1  # the best chain of earlier blocks
    for k in range(len(group)):
        if group[k] != group[first]:
            first, settled, leader = k, k, -1
        while at[settled] < at[k]:
            if leader < 0 or total[settled] > total[leader]:
                leader = settled
            settled += 1
        best = -jump
        if leader >= 0 and total[leader] > 0:
            used = leader
            for _ in range(LOOK_BACK):
                if used < 0 or abs(end[used] - end[k]) < 64:
                    break
                used = before[used]
            if used < 0 or abs(end[used] - end[k]) >= 64:
                best, before[k] = total[leader] - jump, leader
        for t in range(max(first, settled - LOOK_BACK), settled):
            if end[k] > end[t]:
                pace = abs(np.log((end[k] - end[t]) / (at[k] - at[t])))
                linked = total[t] - drift * pace - np.log((at[k] - at[t]) / 64)
                if linked > best:
                    best, before[k] = linked, t
        total[k] = best + worth[k]
    return total, before
