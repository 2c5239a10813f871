"""Compare whole tunes, to find those that are variants of one another.

Global alignment with affine gaps. A tune is an array with a row for each note and the columns
below. Two notes are alike by their pitch, their length, their place in the tune, the direction
from which they are reached, and whether they start a bar. Lanes are 16 stored tunes.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import fill, if_equal, if_less, load, magnitude, maximum, minimum, store
from pcsearch.kernels.voices import note_pitch, starts_bar

WIDTH = 16
PITCH, LENGTH, PLACE, DIRECTION, DOWNBEAT, TIMED, BARRED, COLUMNS = range(8)
WEIGHTS = ("open", "extend", "step", "third", "far", "length", "place", "turn", "bar", "off_bar")
_MATCHED, _DOWN, _ACROSS, _DOWN_GOES_ON, _ACROSS_GOES_ON = 0, 1, 2, 4, 8


@kernel
def describe_tune(pitch: np.ndarray, gap: np.ndarray, downbeat: np.ndarray) -> np.ndarray:
    """`gap` is the time to the next note, NaN if unknown."""
    tune = np.zeros((len(pitch), COLUMNS), np.float32)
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
    middle, low, high = 0.0, 127, 0
    for k in range(384):
        heard[0, k] = heard[1, k] = 0
    for side, tune in enumerate((a, b)):
        for i in range(len(tune)):
            pitch = min(127, max(0, int(tune[i, PITCH])))
            heard[side, 128 + pitch] += 1 + min(1.5, max(-0.7, tune[i, LENGTH]))
            if side == 0:
                low, high = min(low, pitch), max(high, pitch)
            middle += (2 * side - 1) * pitch / len(tune)
    best, chosen = -1.0, 0
    for shift in range(round(middle) - 6, round(middle) + 7):
        overlap = 0.0
        for pitch in range(max(128 + low, -shift), min(129 + high, 384 - shift)):
            overlap += np.sqrt(heard[0, pitch] * heard[1, pitch + shift])
        if shift % stride == 0 and overlap > best:
            best, chosen = overlap, shift
    return chosen


@inline
def _alike(a: np.ndarray, i: int, others: np.ndarray, j: int, w: np.ndarray) -> Any:
    at = j * COLUMNS * WIDTH
    apart = magnitude(load(others, at + PITCH * WIDTH, 16) - a[i, PITCH])
    alike = if_equal(apart, 0, 1, if_less(apart, 3, w[2], if_less(apart, 5, w[3], w[4])))
    length = minimum(magnitude(load(others, at + LENGTH * WIDTH, 16) - a[i, LENGTH]), 1.2)
    alike = alike - length * load(others, at + TIMED * WIDTH, 16) * (w[5] * a[i, TIMED])
    alike = (
        alike - minimum(magnitude(load(others, at + PLACE * WIDTH, 16) - a[i, PLACE]), 0.3) * w[6]
    )
    alike = alike - if_equal(load(others, at + DIRECTION * WIDTH, 16), a[i, DIRECTION], 0, w[7])
    downbeat = load(others, at + DOWNBEAT * WIDTH, 16)
    bars = if_equal(downbeat, a[i, DOWNBEAT], w[8] * a[i, DOWNBEAT], -w[9])
    return alike + bars * load(others, at + BARRED * WIDTH, 16) * a[i, BARRED]


@inline
def _align(a: np.ndarray, others: np.ndarray, n: int, w: np.ndarray, work: Any) -> None:
    """Fill `moves`, and leave in `best[j]` the score of `a` against j notes of each other."""
    best, downs, moves = work
    zero = fill(load(best, 0, 16), 0)
    for j in range(n + 1):
        store(best, j * WIDTH, zero - (w[0] + w[1] * j) * (j > 0))
        store(downs, j * WIDTH, zero - 1e9)
    for i in range(len(a)):
        diagonal, left, across = load(best, 0, 16), zero - (w[0] + w[1] * (i + 1)), zero - 1e9
        store(best, 0, left)
        for j in range(n):
            above, down = load(best, (j + 1) * WIDTH, 16), load(downs, j * WIDTH, 16)
            move = if_less(above - w[0], down, _DOWN_GOES_ON, 0)
            move = move + if_less(left - w[0], across, _ACROSS_GOES_ON, 0)
            down, across = maximum(down, above - w[0]) - w[1], maximum(across, left - w[0]) - w[1]
            matched = diagonal + _alike(a, i, others, j, w)
            diagonal, left = above, maximum(maximum(matched, down), across)
            move = move + if_equal(left, matched, _MATCHED, if_equal(left, down, _DOWN, _ACROSS))
            store(moves, (i * n + j) * WIDTH, move)
            store(downs, j * WIDTH, down)
            store(best, (j + 1) * WIDTH, left)


@inline
def _trace(a: np.ndarray, pitch: np.ndarray, moves: np.ndarray, path: np.ndarray) -> None:
    i, j, move = len(a) - 1, len(pitch) - 1, _MATCHED
    while i >= 0 and j >= 0:
        here = int(moves[i, j])
        move = move or here & 3
        if move == _MATCHED:
            path[i] = j if pitch[j] == a[i, PITCH] else -1
            i, j = i - 1, j - 1
        elif move == _DOWN:
            move, i = move * (here & _DOWN_GOES_ON > 0), i - 1
        else:
            move, j = move * (here & _ACROSS_GOES_ON > 0), j - 1


@kernel
def compare_tunes(
    a: np.ndarray, pieces: Any, rows: np.ndarray, stride: int, w: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's likeness to tune `a` (about 1 for the same tune), its shift, and its path.

    It is quickest if the rows are in order of length.
    """
    m, longest, heard = len(a), 0, np.empty((2, 384))
    for row in rows:
        longest = max(longest, pieces[2][row])
    likeness, shifts = np.empty(len(rows)), np.empty(len(rows), np.int64)
    paths = np.full((len(rows), m), -1, np.int16)
    others = aligned_zeros(longest * COLUMNS * WIDTH, np.float32).reshape(longest, COLUMNS, WIDTH)
    best = aligned_zeros((longest + 1) * WIDTH, np.float32)
    downs = aligned_zeros((longest + 1) * WIDTH, np.float32)
    moves = np.empty(m * longest * WIDTH, np.float32)
    for first in range(0, len(rows), WIDTH):
        lanes, n = min(WIDTH, len(rows) - first), 0
        for lane in range(lanes):
            b = stored_tune(pieces, rows[first + lane])
            shift = _best_shift(a, b, stride, heard)
            shifts[first + lane], n = shift % 12, max(n, len(b))
            for j in range(len(b)):
                for column in range(COLUMNS):
                    others[j, column, lane] = b[j, column] - shift * (column == PITCH)
        _align(a, others, n, w, (best, downs, moves))
        table = moves[: m * n * WIDTH].reshape(m, n, WIDTH)
        for lane in range(lanes):
            own = pieces[2][rows[first + lane]]
            likeness[first + lane] = best[own * WIDTH + lane] / np.sqrt(m * own)
            _trace(a, others[:own, PITCH, lane], table[:, :, lane], paths[first + lane])
    return likeness, shifts, paths
