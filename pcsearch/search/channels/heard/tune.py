"""A tune as the `heard` channel weighs it. A path's worth is a weighted sum of named cues.

Most cues are sums over the notes, so the kernel can find the path that is best by them. The others
look at the whole path, and only rank the paths that were found.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pcsearch.kernels.evidence import LONGEST, TERMS
from pcsearch.notes.evidence import FRAMES_A_SECOND
from pcsearch.query import ANY, Pattern

#: The frames of the tune's median note at each tempo that is tried, with its rhythm and without.
TEMPOS = {
    True: FRAMES_A_SECOND * np.geomspace(0.1, 1.4, 10),
    False: FRAMES_A_SECOND * np.geomspace(0.12, 0.9, 5),
}
_USUAL = 7  # frames
#: A note may last these multiples of what is expected: if its length is given, and if not.
_GIVEN = np.exp([-0.9, -0.6, -0.42, -0.28, -0.17, -0.08, 0, 0.08, 0.17, 0.28, 0.42, 0.6, 0.9])
_FREE = np.geomspace(0.2, 9, 26)
_RATIOS = np.log([1, 1.5, 2, 3, 4, 6])


class Tune(NamedTuple):
    """`expected` is each note's frames at each tempo, and `timed` marks those that were given."""

    pattern: Pattern
    classes: np.ndarray
    expected: np.ndarray
    timed: np.ndarray

    @classmethod
    def of(cls, pattern: Pattern, has_rhythm: bool) -> Tune:
        timed, beats = (pattern.gap > 0) & has_rhythm, np.ones(len(pattern))
        if timed.any():
            beats[timed] = pattern.gap[timed] / np.median(pattern.gap[timed])
        beats[pattern.gap == 0] = 0  # the lower note of a double stop
        beats[-1] = min(beats[-1], 1)
        classes = np.where(pattern.pitch == ANY, -1, pattern.pitch % 12).astype(np.int64)
        return cls(pattern, classes, (TEMPOS[has_rhythm][:, None] * beats).clip(1, LONGEST), timed)

    @property
    def tempos(self) -> np.ndarray:
        return np.log(TEMPOS[bool(self.timed.any())] / _USUAL)


def _scales(tune: Tune) -> dict[str, tuple[str, np.ndarray | float]]:
    """Cues that are one of the kernel's terms, times a factor for each tempo and note."""
    repeated = (np.diff(tune.classes, prepend=-2) == 0) & (tune.classes >= 0)
    long, pace = np.log(tune.expected / _USUAL).clip(-1.5, 1.5), _USUAL / (tune.expected + 3)
    return {
        "onset": ("onset", 1.0),
        "onset_repeated": ("onset", repeated),
        "onset_long": ("onset", long),
        "head": ("head", 1.0),
        "head_repeated": ("head", repeated),
        "head_long": ("head", long),
        "behind": ("behind", 0.1),
        "behind_paced": ("behind", 0.1 * pace),
        "starts": ("starts", 1.0),
        "tuneful": ("tuneful", 0.1),
        "tuneful_paced": ("tuneful", 0.1 * pace),
    }


def _timing(
    lengths: np.ndarray, expected: np.ndarray, timed: np.ndarray, tempo: np.ndarray, notes: int
) -> dict[str, np.ndarray]:
    """Cues of how long a note lasts. The arguments broadcast."""
    off = np.log(lengths / expected)
    astray = np.log1p((np.maximum(np.abs(off) - 0.5 / expected, 0) / 0.15) ** 2) * timed
    return {
        "off_length": astray,
        "off_long_note": astray * np.log(expected / _USUAL).clip(-1.5, 1.5),
        "shorter": np.maximum(-off, 0) * ~timed,
        "longer": np.maximum(off, 0) * ~timed,
        "one_frame": (lengths == 1) * 1.0,
        "slow": tempo,
        "unusual_tempo": tempo**2 / notes,
    }


def tune_to_plan(tune: Tune, weights: dict[str, float]) -> tuple[np.ndarray, ...]:
    """What `kernels.evidence.best_ends` takes."""
    expected, timed = tune.expected[:, :, None], tune.timed[:, None]
    factors = np.where(timed, np.resize(_GIVEN, len(_FREE)), _FREE)
    factors[-1] = 1  # the last note's end is not heard
    lengths = np.sort(np.rint(expected * factors).clip(1, LONGEST), axis=2)
    again = np.diff(lengths, prepend=0) == 0
    lengths = np.take_along_axis(lengths, np.argsort(again, kind="stable"), axis=2)
    cues = _timing(lengths, expected, timed, tune.tempos[:, None, None], len(timed))
    charges = -sum(weights.get(name, 0) * cue for name, cue in cues.items())
    terms = np.zeros((*tune.expected.shape, len(TERMS)), np.float32)
    for name, (term, scale) in _scales(tune).items():
        terms[:, :, TERMS.index(term)] += weights.get(name, 0) * scale
    count = (~again).sum(axis=2, keepdims=True)
    lengths, charges = (np.concatenate([count, a], axis=2) for a in (lengths, charges))
    return tune.classes, lengths.astype(np.int64), charges.astype(np.float32), terms


def path_cues(
    tune: Tune, tempos: np.ndarray, edges: np.ndarray, terms: np.ndarray
) -> dict[str, np.ndarray]:
    """Each cue of some paths, from what `kernels.evidence.trace` gives."""
    lengths, expected = np.diff(edges).clip(1), tune.expected[tempos]
    cues = _timing(lengths, expected, tune.timed, tune.tempos[tempos, None], len(tune.timed))
    for name, (term, scale) in _scales(tune).items():
        factor = np.broadcast_to(scale, tune.expected.shape)[tempos]
        cues[name] = factor * terms[:, :, TERMS.index(term)]

    onset, head = terms[:, :, 0], terms[:, :, 1]
    pace = np.log((lengths + 0.5) / (expected + 0.5))[:, :-1]
    change = np.abs(np.diff(pace))
    uneven = np.abs(np.diff(np.log(lengths[:, :-1])))
    rise, written = np.diff(terms[:, :, -1]), np.diff(tune.pattern.heights())
    clear = (head[:, 1:] > -1.3) & (head[:, :-1] > -1.3) & (tune.classes[1:] >= 0)
    cues |= {
        "unsteady": np.log1p((change / 0.2) ** 2),
        "off_tempo": np.abs(pace - np.median(pace, axis=1, keepdims=True)),
        "irregular": np.abs(uneven[:, :, None] - _RATIOS).min(axis=2).clip(0, 0.3),
        "other_octave": clear & (np.abs(rise - written) > 6),
        "unheard": (head < -3.5) * 1.0,
        "clear": np.exp2(head),
        "struck": np.exp2(onset),
        "unheard_twice": (head[:, 1:] < -2.5) & (head[:, :-1] < -2.5),
    }
    return {name: cue.sum(axis=1) for name, cue in cues.items()}
