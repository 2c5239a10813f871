"""Where a singer's notes may begin, and what speaks for each stretch between being one note.

A *cut* is a frame at which a note may begin, and a *segment* runs from one cut to a later one,
with any pause that follows the sound. Arrays of segments are indexed [first cut, cuts passed].
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import inline, kernel

#: Of a cut: the pause before it, the dip and the rise in level, the step in pitch from near and
#: from further off, and the burst of noise.
CUT_CUES = ("pause", "dip", "rise", "near_step", "far_step", "burst")
INNER_CUES = ("length", "sounding", "spread", "astray", "slope", "steadiness", "level", "noise")
SEGMENT_CUES = (
    *(f"{place}_{cue}" for place in ("start", "end", "inner") for cue in CUT_CUES),
    *INNER_CUES,
    "from_before",
    "to_after",
    "first",
    "last",
)
NEAREST = 6  # voiced frames between cuts
SHORTEST_RUN = 4
_CUT, _INNER = len(CUT_CUES), 3 * len(CUT_CUES)


@inline
def _apart(a: float, b: float) -> float:
    """Semitones, with an octave counting for little, since trackers mistake it."""
    apart = abs(a - b)
    return min(apart, abs(apart - 12) + 1.0, 3.0)


@inline
def _mean(values: np.ndarray, weight: np.ndarray, first: int, stop: int) -> float:
    total, weights = 0.0, 1e-9
    for i in range(max(0, first), min(stop, len(values))):
        total, weights = total + values[i] * weight[i], weights + weight[i]
    return total / weights


@kernel
def describe_cuts(
    frames: np.ndarray, pitch: np.ndarray, weight: np.ndarray, level: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """cues[voiced frame, CUT_CUES]. `frames` are the voiced frames, which `pitch` and `weight`
    follow. `level`, a logarithm, and `noise` have every frame."""
    cues = np.zeros((len(frames), _CUT))
    for i in range(1, len(frames)):
        last, here = frames[i - 1], frames[i]
        low, before, after, burst = level[here], -99.0, -99.0, 0.0
        for t in range(last, here + 1):
            low, burst = min(low, level[t]), max(burst, noise[t])
        for t in range(9):
            before = max(before, level[max(0, last - t)])
            after = max(after, level[min(len(level) - 1, here + t)])
        cues[i, 0] = np.log(here - last) / 2
        cues[i, 1], cues[i, 2] = min(min(before, after) - low, 2.0), min(after - low, 2.0)
        for column, reach in ((3, 5), (4, 15)):
            cues[i, column] = _apart(
                _mean(pitch, weight, i - reach, i), _mean(pitch, weight, i, i + reach)
            )
        cues[i, 5] = np.sqrt(burst)
    return cues


@kernel
def choose_cuts(salience: np.ndarray, least: float) -> np.ndarray:
    """The most salient voiced frames, none too near another, with the first and the stop."""
    count = len(salience)
    taken = np.zeros(count + 1, np.bool_)
    taken[0] = taken[count] = True
    for i in np.argsort(-salience, kind="mergesort"):
        if salience[i] < least:
            break
        summit = salience[i] >= max(salience[max(i - 1, 0)], salience[min(i + 1, count - 1)])
        taken[i] |= summit and not taken[max(0, i - NEAREST + 1) : i + NEAREST].any()
    return np.flatnonzero(taken)


@inline
def _centre(pitch: Any, weight: Any, first: int, stop: int) -> float:
    """The pitch that was meant: the weighted median, then the mean of the frames near it.
    The first frames count less, as the voice is still on its way."""
    low = high = pitch[first]
    for i in range(first, stop):
        low, high = min(low, pitch[i]), max(high, pitch[i])
    while high - low > 0.3:
        middle, balance = (low + high) / 2, 0.0
        for i in range(first, stop):
            share = weight[i] * min(1.0, (i - first + 2) / 12)
            balance += share if pitch[i] > middle else -share
        low, high = (middle, high) if balance > 0 else (low, middle)
    total, weights = 1e-9 * low, 1e-9
    for i in range(first, stop):
        share = weight[i] * min(1.0, (i - first + 2) / 12) * max(0, 1.3 - abs(pitch[i] - low))
        total, weights = total + share * pitch[i], weights + share
    return total / weights


@kernel
def describe_segments(
    cuts: np.ndarray, times: np.ndarray, cut_cues: np.ndarray, voice: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pitch and the SEGMENT_CUES of each segment that passes fewer than `reach` cuts.

    `times` has each cut's frame. The rows of `voice` are the voiced frames' pitch, weight,
    steadiness, level and noise.
    """
    count, pitch, weight = len(cuts) - 1, voice[0], voice[1]
    centres, cues = np.zeros((count, reach)), np.zeros((count, reach, len(SEGMENT_CUES)))
    for a in range(count):
        for d in range(min(reach, count - a)):
            centres[a, d] = _centre(pitch, weight, cuts[a], cuts[a + d + 1])
    for a in range(count):
        for d in range(min(reach, count - a)):
            b, cue, centre = a + d + 1, cues[a, d], centres[a, d]
            first, stop = cuts[a], cuts[b]
            for c in range(_CUT):
                cue[c], cue[_CUT + c] = cut_cues[a, c], cut_cues[b, c]
                for inner in range(a + 1, b):
                    cue[2 * _CUT + c] = max(cue[2 * _CUT + c], cut_cues[inner, c])
            off, astray, weights = 0.0, 0.0, 1e-9
            for i in range(first, stop):
                apart = _apart(pitch[i], centre)
                off, weights = off + weight[i] * apart, weights + weight[i]
                astray += weight[i] * min(1.0, max(0.0, apart - 0.5))
                for row in range(3):
                    cue[_INNER + 5 + row] += voice[2 + row, i] / (stop - first)
            half = (first + stop) // 2
            cue[_INNER], cue[_INNER + 1] = np.log(times[b] - times[a]), np.log(stop - first)
            cue[_INNER + 2], cue[_INNER + 3] = off / weights, np.log1p(astray)
            cue[_INNER + 4] = _apart(
                _mean(pitch, weight, first, half), _mean(pitch, weight, half, stop)
            )
            cue[-4] = _apart(centre, centres[a - 1, 0]) if a else 0.0
            cue[-3] = _apart(centre, centres[b, 0]) if b < count else 0.0
            cue[-2], cue[-1] = a == 0, b == count
    return centres, cues


@kernel
def sum_paths(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cut, the log of the summed exp(score) of the ways to it, and of those from it."""
    count, reach = scores.shape
    to, onward = np.full(count + 1, -np.inf), np.full(count + 1, -np.inf)
    to[0] = onward[count] = 0.0
    for a in range(count):
        back = count - 1 - a
        for d in range(min(reach, count - a)):
            to[a + d + 1] = np.logaddexp(to[a + d + 1], to[a] + scores[a, d])
        for d in range(min(reach, count - back)):
            onward[back] = np.logaddexp(onward[back], scores[back, d] + onward[back + d + 1])
    return to, onward
