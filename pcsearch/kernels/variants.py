"""Compare whole tunes, to find those that are variants of one another.

Global alignment with affine gaps. A tune is an array with a row for each note and the columns
below. Two notes are alike by their pitch, their length, their place in the tune, the direction
from which they are reached, and whether they start a bar.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.voices import note_pitch, starts_bar

PITCH, LENGTH, PLACE, DIRECTION, DOWNBEAT, TIMED, BARRED = range(7)
WEIGHTS = ("open", "extend", "step", "third", "far", "length", "place", "turn", "bar", "off_bar")
_MATCHED, _DOWN, _ACROSS, _DOWN_GOES_ON, _ACROSS_GOES_ON = 0, 1, 2, 4, 8


@kernel
def describe_tune(pitch: np.ndarray, gap: np.ndarray, downbeat: np.ndarray) -> np.ndarray:
    """`gap` is the time to the next note, NaN if unknown."""
    tune = np.zeros((len(pitch), 7), np.float32)
    timed, typical, total, barred = 0, 0.0, 0.0, False
    for i in range(len(pitch)):
        barred |= downbeat[i]
        if gap[i] > 0:
            timed, typical = timed + 1, typical + np.log(gap[i])
    for i in range(len(pitch)):
        length = np.log(gap[i]) - typical / timed if gap[i] > 0 else 0.0
        step = pitch[i] - pitch[max(0, i - 1)]
        tune[i, PITCH], tune[i, LENGTH], tune[i, PLACE] = pitch[i], length, total
        tune[i, DIRECTION], tune[i, DOWNBEAT] = (step > 0) - (step < 0), downbeat[i]
        tune[i, TIMED], tune[i, BARRED] = gap[i] > 0, barred
        total += np.exp(length)
    for i in range(len(pitch)):
        tune[i, PLACE] /= total
    return tune


@kernel
def stored_tune(pieces: Any, row: int) -> np.ndarray:
    n = pieces[2][row]
    graph, onset = array_at(pieces[0][row], n, np.uint64), array_at(pieces[1][row], n, np.uint32)
    pitch, gap, downbeat = np.empty(n, np.int64), np.full(n, np.nan), np.empty(n, np.bool_)
    for j in range(n):
        pitch[j], downbeat[j] = note_pitch(graph[j]), starts_bar(graph[j])
        if j:
            gap[j - 1] = np.int64(onset[j]) - np.int64(onset[j - 1])
    return describe_tune(pitch, gap, downbeat)


@inline
def _best_shift(a: np.ndarray, b: np.ndarray, stride: int, heard: np.ndarray) -> int:
    """The multiple of `stride` semitones at which the tunes dwell most on the same pitches."""
    middle = 0.0
    for k in range(heard.size):
        heard[k // 384, k % 384] = 0
    for side, tune in enumerate((a, b)):
        for i in range(len(tune)):
            pitch = min(127, max(0, int(tune[i, PITCH])))
            heard[side, 128 + pitch] += 1 + min(1.5, max(-0.7, tune[i, LENGTH]))
            middle += (2 * side - 1) * pitch / len(tune)
    best, chosen = -1.0, 0
    for shift in range(round(middle) - 6, round(middle) + 7):
        overlap = 0.0
        for pitch in range(128, 256):
            if heard[0, pitch] and 0 <= pitch + shift < 384:
                overlap += np.sqrt(heard[0, pitch] * heard[1, pitch + shift])
        if shift % stride == 0 and overlap > best:
            best, chosen = overlap, shift
    return chosen


@inline
def _alike(a: np.ndarray, i: int, b: np.ndarray, j: int, shift: int, w: np.ndarray) -> float:
    apart = abs(b[j, PITCH] - a[i, PITCH] - shift)
    alike = 1 if apart == 0 else w[2] if apart <= 2 else w[3] if apart <= 4 else w[4]
    alike -= w[5] * min(abs(a[i, LENGTH] - b[j, LENGTH]), 1.2) * a[i, TIMED] * b[j, TIMED]
    alike -= w[6] * min(abs(a[i, PLACE] - b[j, PLACE]), 0.3)
    alike -= w[7] * (a[i, DIRECTION] != b[j, DIRECTION])
    bars = w[8] * a[i, DOWNBEAT] * b[j, DOWNBEAT] - w[9] * abs(a[i, DOWNBEAT] - b[j, DOWNBEAT])
    return alike + bars * a[i, BARRED] * b[j, BARRED]


@kernel
def compare_tunes(
    a: np.ndarray, pieces: Any, rows: np.ndarray, stride: int, w: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's likeness to tune `a` (about 1 for the same tune), its shift, and its path."""
    m, heard = len(a), np.empty((2, 384))
    likeness, shifts = np.empty(len(rows)), np.empty(len(rows), np.int64)
    paths = np.full((len(rows), m), -1, np.int16)
    for k in range(len(rows)):
        b = stored_tune(pieces, rows[k])
        n, shift = len(b), _best_shift(a, b, stride, heard)
        best, down, moves = np.zeros(n + 1), np.full(n + 1, -1e9), np.empty((m, n), np.uint8)
        for j in range(1, n + 1):
            best[j] = -w[0] - w[1] * j
        for i in range(m):
            diagonal, best[0], across = best[0], -w[0] - w[1] * (i + 1), -1e9
            left = best[0]
            for j in range(n):
                above = best[j + 1]
                move = _DOWN_GOES_ON * (down[j] > above - w[0]) + _ACROSS_GOES_ON * (
                    across > left - w[0]
                )
                down[j], across = max(down[j], above - w[0]) - w[1], max(across, left - w[0]) - w[1]
                matched = diagonal + _alike(a, i, b, j, shift, w)
                left = max(max(matched, down[j]), across)
                moves[i, j] = move + (left != matched) * (_DOWN + (left != down[j]))
                diagonal, best[j + 1] = above, left
        likeness[k], shifts[k] = best[n] / np.sqrt(m * n), shift % 12
        i, j, move = m - 1, n - 1, _MATCHED
        while i >= 0 and j >= 0:
            move = move or moves[i, j] & 3
            if move == _MATCHED:
                paths[k, i] = j if b[j, PITCH] - a[i, PITCH] == shift else -1
                i, j = i - 1, j - 1
            elif move == _DOWN:
                move, i = move * (moves[i, j] & _DOWN_GOES_ON > 0), i - 1
            else:
                move, j = move * (moves[i, j] & _ACROSS_GOES_ON > 0), j - 1
    return likeness, shifts, paths
