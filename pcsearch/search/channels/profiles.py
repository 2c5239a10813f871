"""Profiles: a typed tune as the two alignment kernels want it, with what each move gains."""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels import gapped, melody
from pcsearch.kernels.voices import FULL_CONFIDENCE, NAT
from pcsearch.search.request import Request
from pcsearch.search.weights import WEIGHTS

_CLASSES, _RISES = np.arange(12)[:, None], np.arange(-24, 25)[:, None]
_LOG_MILLISECONDS = np.log(np.maximum(np.arange(melody.LONGEST_MILLISECONDS + 1), 30))
_HOLD_STEPS = 8  # in one nat of a note's duration
_HOLDS = np.rint(_HOLD_STEPS * (np.log(np.arange(1501).clip(50) / 1000) + 1)).astype(np.int16)
_FINE = NAT * melody.UNIT


def nats_to_units(nats: Any) -> Any:
    return np.rint(np.multiply(nats, NAT)).astype(np.int64) * melody.UNIT


def _lanes(notes: int) -> int:
    return -(-notes // melody.WIDTH) * melody.WIDTH


def log_times(scale: float) -> np.ndarray:
    return (12000 + scale * _LOG_MILLISECONDS).astype(np.int16)


def _graces(gap: np.ndarray) -> np.ndarray:
    """Very short notes before long ones, which a performance often sounds as one chord."""
    return 5 * gap <= np.append(gap[1:], np.nan)


def gains(request: Request) -> np.ndarray:
    """The nats that finding each note of the query is worth."""
    cost = WEIGHTS["melody"]["charges"]
    return np.minimum(cost["gain"] + cost["surprise"] * request.surprises["tune"], 4)


def melody_profile(request: Request) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The profile, the costs, and the logs of times."""
    pattern, string, m, cost = (
        request.pattern,
        request.string,
        len(request.string),
        WEIGHTS["melody"]["charges"],
    )
    profile = np.zeros((melody.PROFILE_ROWS, _lanes(m)), np.int16)
    gain = gains(request)
    away = np.abs((_CLASSES - string + 6) % 12 - 6)
    slip = np.where(away <= 2, cost["near"], cost["far"]) * ((away > 0) & (string >= 0))
    profile[:12] = -(2**13)
    profile[:12, :m] = nats_to_units(gain - slip)
    if pattern.contour is None:
        steps, known = np.diff(pattern.pitch), pattern.octave[1:] & pattern.octave[:-1]
        leap = cost["leap"] * ((np.abs(_RISES) > 7) + (np.abs(_RISES) > 12) * 1.0)
        shape = np.where(known, cost["octave"] * (np.abs(_RISES - steps) > 6), leap)
    else:
        shape = cost["far"] * (np.sign(_RISES) != pattern.contour[1:])
    profile[melody.SHAPE - 24 : melody.SHAPE + 25, : m - 1] = -nats_to_units(shape)
    passed = np.where(string[1:-1] == string[:-2], cost["repeated"], cost["extra"]) - gain[1:-1]
    passed[_graces(pattern.gap)[1:-1]] = -cost["grace"]
    profile[melody.PASS, 2:m] = nats_to_units(passed) + 4 * melody.EXTRA
    timed, scale = ((pattern.gap > 0) & ~_graces(pattern.gap))[:-1], cost["rhythm"] * _FINE
    if timed.any():
        paces = np.log(pattern.gap[:-1][timed])
        paces = np.clip(paces - paces.mean(), -4, 4)
        profile[melody.PACE, : m - 1][timed] = 6000 + scale * paces
    missed = nats_to_units([cost["missing"], cost["repeat"]]) + 4 * melody.MISSING
    costs = np.array(
        [*missed, round(16 * cost["own"]), nats_to_units(cost["off_beat"]), timed.sum() > 1]
    )
    return profile, costs, log_times(scale)


def gapped_profile(request: Request) -> tuple[np.ndarray, ...]:
    """The profile, the costs, and the logs of times and of durations. Where no lengths are given,
    the notes are taken to be about even."""
    pattern, string, m = request.pattern, request.string, len(request.string)
    known = pattern.gap > 0
    cost = WEIGHTS["gapped"]["rhythm_charges" if request.has_rhythm else "charges"]
    length = np.ones(m)
    if request.has_rhythm:
        length[known] = (pattern.gap[known] / np.median(pattern.gap[known])).clip(1 / 16, 16)
    profile = np.full((gapped.PROFILE_ROWS, _lanes(m)), gapped.NEVER, np.int16)
    gain = cost["gain"] + cost["surprise"] * np.minimum(request.surprises["tune"], 4)
    fits = (string >= 0) & ((_CLASSES - string) % 12 < request.shifts)
    profile[:12, :m] = np.where(fits, _FINE * gain, gapped.NEVER)
    profile[gapped.LENGTH : gapped.STEP] = 0
    profile[gapped.LENGTH, :m] = np.rint(
        _FINE * cost["length"] * np.log(length).clip(-1, 1) / _HOLD_STEPS
    )
    # A repeated note is often heard as one with the last, and a wildcard is never heard.
    easy = (np.diff(string, prepend=-2) == 0) | (string < 0)
    lost = np.cumsum(np.where(easy, cost["lost_repeat"], cost["lost"]))
    onset, height, scale = np.cumsum(length) - length, pattern.heights(), cost["rhythm"] * _FINE
    shape = cost["same"] * (_RISES == 0) + cost["leap"] * (abs(_RISES) > 7)
    for back in range(1, min(gapped.STRIDES + 1, m)):
        octaves = pattern.octave[back:] & pattern.octave[:-back]
        rise = np.where(octaves, *(h[back:] - h[:-back] for h in (pattern.pitch, height)))
        astray = np.where(octaves, cost["octave"], cost["guessed_octave"]) * (rise != _RISES)
        charge = shape + astray + lost[back - 1 : -1] - lost[:-back] + cost["gap"] * (back > 1)
        rows = profile[gapped.STEP + back - 1 :: gapped.STRIDES, back:m]
        rows[:] = np.where((rise - _RISES) % 12, gapped.NEVER, -nats_to_units(charge))
        profile[gapped.PACE + back - 1, back:m] = 6000 + scale * np.log(
            onset[back:] - onset[:-back]
        )
    each = melody.UNIT * np.array(
        [cost["edge"], cost["own"], NAT * cost["doubt"] / FULL_CONFIDENCE]
    )
    costs = np.rint([*(16 * each), scale * cost["off_beat"]]).astype(np.int64)
    return profile, costs, log_times(scale), _HOLDS
