"""Every place in the model's activations where a note may start, with the evidence for it.

A struck note shows as a peak of `starting`. A bowed, blown or sung one often has none, and shows
only as a rise of `sounding`. Both are candidates here, and `picking` weighs them.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pcsearch.listening.activations import PITCHES
from pcsearch.listening.decoding import windows
from pcsearch.listening.tuning import peak_offset

BLOCK_FRAMES = 1024
#: More than any feature looks ahead or back, so that the edges of blocks do not show.
MARGIN_FRAMES = 64
#: A pitch sounds while its mean activation over the next few frames is above this.
SOUNDING = 0.18
LEAST_ATTACK = 0.25


@dataclass(frozen=True)
class Candidates:
    """The candidates of one block. Times are frames from the stream's start, pitches columns."""

    time: np.ndarray
    pitch: np.ndarray
    level: np.ndarray
    #: One row a candidate, in the order of `picking.WEIGHTS`.
    features: np.ndarray
    #: Where a pitch stops sounding, as rows of time and pitch. One follows every candidate.
    stops: np.ndarray


def activations_to_candidates(blocks: Iterable[np.ndarray]) -> Iterable[Candidates]:
    for number, block in enumerate(
        windows(blocks, BLOCK_FRAMES + 2 * MARGIN_FRAMES, MARGIN_FRAMES)
    ):
        yield _candidates(block[:, 0], block[:, 1], number * BLOCK_FRAMES)


def _around(values: np.ndarray, first: int, last: int, combine: np.ufunc) -> np.ndarray:
    """For each frame inside the margins, `combine` over the frames from `first` to `last` later."""
    result = np.roll(values, -first, axis=0)
    for step in range(first + 1, last + 1):
        start, stop = max(0, -step), len(values) - max(0, step)
        combine(result[start:stop], values[start + step : stop + step], out=result[start:stop])
    return result


def _mean(values: np.ndarray, first: int, last: int) -> np.ndarray:
    return _around(values, first, last, np.add) / (last - first + 1)


def _candidates(sounding: np.ndarray, starting: np.ndarray, start: int) -> Candidates:
    after, before = _mean(sounding, 1, 6), _mean(sounding, -6, -1)
    attack = _mean(starting, -1, 1) + np.maximum(after - before, 0)
    sounds = after > SOUNDING
    inside = slice(MARGIN_FRAMES, -MARGIN_FRAMES)
    peaks = (attack > _around(attack, -4, -1, np.maximum)) & (attack > LEAST_ATTACK)
    peaks &= (attack >= _around(attack, 1, 4, np.maximum)) & sounds
    time, pitch = np.nonzero(peaks[inside])
    row = time + MARGIN_FRAMES
    stops = np.argwhere((sounds & ~np.roll(sounds, -1, axis=0))[inside])

    def at(values: np.ndarray, semitones: int = 0) -> np.ndarray:
        other = pitch + semitones
        return values[row, other % PITCHES] * ((other >= 0) & (other < PITCHES))

    def beside(values: np.ndarray, semitones: int) -> np.ndarray:
        return np.maximum(at(values, -semitones), at(values, semitones))

    struck = _around(starting, -2, 2, np.maximum)
    near_attack = _around(attack, -2, 2, np.maximum)
    strongest = near_attack.max(axis=1, keepdims=True)
    # Wide vibrato passes back and forth over the neighbouring pitches, and strikes each again.
    wide, restless = _mean(sounding, -16, 16), _mean(attack, -16, 16)
    wobble = beside(restless, 1)
    height = pitch / PITCHES - 0.5
    features = [
        np.ones(len(row)),
        at(struck),
        at(attack),
        at(after),
        at(before),
        at(_mean(sounding, 7, 20)),
        at(_mean(sounding, -20, -7)),
        at(_around(sounding, -4, 0, np.minimum)),
        at(_around(attack, -16, -5, np.maximum)),
        at(_around(attack, 5, 16, np.maximum)),
        at(_around(attack, -45, -17, np.maximum)),
        strongest[row, 0],
        _mean(strongest, -45, 45)[row, 0],
        after.max(axis=1)[row],
        beside(after, 1),
        beside(before, 1),
        beside(before, 2),
        beside(near_attack, 1),
        wobble,
        np.maximum(wobble - 0.15, 0),
        beside(wide, 1),
        beside(restless, 2),
        at(near_attack, -12),
        at(near_attack, 12),
        at(near_attack, -19),
        at(near_attack, -28),
        height,
        height**2,
    ]
    offset = peak_offset(attack[row - 1, pitch], attack[row, pitch], attack[row + 1, pitch])
    stops[:, 0] += start
    return Candidates(start + time + offset, pitch, at(after), np.stack(features, axis=1), stops)
