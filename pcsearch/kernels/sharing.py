"""How many runs of notes pieces share, in any key."""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel

STEPS = 6  # intervals between pitch classes in a run, at four bits each
BAND = 32  # notes
_SPREAD = np.uint32(2654435761)


@inline
def _next_run(run: Any, string: np.ndarray, n: int) -> Any:
    step = np.int64(string[n]) - np.int64(string[n - 1])
    return np.uint32((np.int64(run) << 4 | step + 12 * (step < 0) + 1) & 16**STEPS - 1)


@kernel
def shared_runs(strings: np.ndarray, lengths: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """shared[a, b]: how many distinct runs of a's window of (first note, stop) occur anywhere in b
    at about one offset: that of two neighbouring bands.

    `strings` are the addresses of the pieces' pitch classes. The windows hold under 65,535 notes.
    """
    count, total = len(strings), (windows[:, 1] - windows[:, 0]).sum() + 1
    bits = min(
        int(np.log2(total)) + 6, 19
    )  # so sparse that nearly every run of a piece finds no entry
    heads, fall = np.zeros(1 << bits, np.uint16), np.uint32(32 - bits)
    runs, (owners, places) = np.empty(total, np.uint32), np.empty((2, total), np.int64)
    older, seen, used = np.empty(total, np.uint16), np.full(total, -1, np.int64), 1
    shared = np.zeros((count, count), np.int32)
    for a in range(count):
        string, run = array_at(strings[a], lengths[a], np.uint8), np.uint32(0)
        for n in range(windows[a, 0] + 1, windows[a, 1]):
            run = _next_run(run, string, n)
            slot = np.uint32(run * _SPREAD) >> fall
            entry = heads[slot]
            while entry and (runs[entry] != run or owners[entry] != a):
                entry = older[entry]
            if not entry and n - windows[a, 0] >= STEPS:
                runs[used], owners[used], older[used] = run, a, heads[slot]
                places[used], heads[slot], used = n - windows[a, 0], used, used + 1
    reach = (windows[:, 1] - windows[:, 0]).max() // BAND + 1
    for b in range(count):
        string, run = array_at(strings[b], lengths[b], np.uint8), np.uint32(0)
        votes = np.zeros((len(string) // BAND + reach + 3, count), np.int16)
        for n in range(1, len(string)):
            run = _next_run(run, string, n)
            entry = heads[np.uint32(run * _SPREAD) >> fall]
            while entry:
                band, a = (n - places[entry] + BAND * reach) // BAND, owners[entry]
                if runs[entry] == run and seen[entry] != band * count + b:
                    seen[entry] = band * count + b
                    votes[band + 1, a] += 1
                    most = max(votes[band, a], votes[band + 2, a]) + votes[band + 1, a]
                    shared[a, b] = max(shared[a, b], most)
                entry = older[entry]
    return shared
