"""Melody evidence as a voice graph, so that what aligns with a piece's notes aligns with it too.

A note is wherever one pitch class is likely to start, or to take the tune over. An edge costs the
doubt in the note that it reaches, the frames in which the note that it leaves is not the likeliest,
and the starts that it passes over.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.voices import EDGES, MAX_COST, NAT
from pcsearch.notes.evidence import CHANCES, COLUMNS, FRAMES_A_SECOND, PITCH

HEAD = 3  # frames
LONGEST_FRAMES, REACH = 100, 24
#: The least strength of a note. Then nats: for each of doubt; for each frame, by the log of how
#: far it is behind; and for a sure start.
CHARGES = ("least_strength", "doubt", "behind", "passed")
_LOGS = np.log(CHANCES + 0.08)


@inline
def _strength(frames: Any, t: int, c: int) -> float:
    """How sure it is that a note of class c starts at frame t."""
    at, head, before = t * COLUMNS + c, 0.0, 0.0
    for k in range(HEAD):
        head += CHANCES[frames[at + k * COLUMNS] >> 4] / HEAD
        before += CHANCES[frames[max(at - (k + 1) * COLUMNS, c)] >> 4] / HEAD * (t > 0)
    start = CHANCES[frames[at] & 15] + 0.6 * CHANCES[frames[at + COLUMNS] & 15]
    start += 0.6 * CHANCES[frames[max(at - COLUMNS, c)] & 15]
    return min(1.0, np.sqrt(head * (start + 0.3 * max(0.0, head - before))))


@kernel
def evidence_to_graph(
    address: int, first: int, stop: int, charges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The graph of some of the frames at an address, and its notes' onsets in milliseconds."""
    least, doubt, lagging, passing = charges[0], charges[1], charges[2], charges[3]
    frames = array_at(address + first * COLUMNS, (stop - first) * COLUMNS, np.uint8)
    count = max(0, stop - first - HEAD)
    strength, behind = np.zeros((count + 4, 12)), np.zeros((count + 1, 12))
    for t in range(count):
        best = 0
        for c in range(12):
            best = max(best, int(np.int64(frames[t * COLUMNS + c]) >> 4))
        for c in range(12):
            behind[t + 1, c] = behind[t, c] + _LOGS[best] - _LOGS[frames[t * COLUMNS + c] >> 4]
            if frames[(t + 1) * COLUMNS + c] >> 4 > 2:
                strength[t + 2, c] = _strength(frames, t, c)
    notes, passed = np.zeros((4 * count, 3), np.int64), np.zeros(4 * count + 1)
    keys, n = np.zeros(EDGES, np.int64), 0
    for t in range(count):
        for c in range(12):
            own = strength[t + 2, c]
            earlier = max(strength[t, c], strength[t + 1, c], least)
            if own <= earlier or own < max(strength[t + 3, c], strength[t + 4, c]):
                continue
            keys[:] = MAX_COST << 6
            for k in range(n - 1, max(-1, n - 1 - REACH), -1):
                start, held = notes[k, 0], notes[k, 1]
                if 2 <= t - start <= LONGEST_FRAMES:
                    cost = lagging * (behind[t, held] - behind[start, held]) - doubt * np.log(own)
                    cost += passing * (passed[n] - passed[k + 1])
                    key = np.int64(NAT * cost + 0.5) << 6 | n - k
                    for edge in range(EDGES):
                        keys[edge], key = min(keys[edge], key), max(keys[edge], key)
            height = np.int64(frames[(t + 1) * COLUMNS + PITCH])
            word = np.int64(c + 12 * min(max(int(height - c + 6) // 12, 0), 9)) << 48 | 1 << 55
            for edge in range(EDGES):
                word |= keys[edge] << 12 * edge
            notes[n, 0], notes[n, 1], notes[n, 2] = t, c, word
            passed[n + 1], n = passed[n] + own * own, n + 1
    onsets = (first + notes[:n, 0]) * (1000 // FRAMES_A_SECOND)
    return notes[:n, 2].astype(np.uint64), onsets.astype(np.uint32)
