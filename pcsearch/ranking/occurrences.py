"""Occurrences of a tune along the voice graphs of the pieces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch.kernels import melody, paths
from pcsearch.kernels.postings import MELODY_STEPS
from pcsearch.kernels.voices import NAT
from pcsearch.ranking.candidates import (
    Ballot,
    batches,
    greatest,
    rows_to_spans,
    skim,
    string_to_grams,
    windows_to_spans,
)
from pcsearch.ranking.job import OPENING, Job
from pcsearch.ranking.weights import WEIGHTS
from pcsearch.threads import run_all

LONGEST = 96  # notes of a tune, so that scores fit 16 bits
POSTINGS = 1500  # read for each window wanted, at most
MARGIN = 24  # notes around a window, besides the tune's length
PEAKS = 500  # occurrences that are traced and weighed
SCANNED_NOTES = 720_000  # times shifts: so few are scanned whole

_CLASSES, _RISES = np.arange(12)[:, None], np.arange(-24, 25)[:, None]
_LOG_MILLISECONDS = np.log(np.maximum(np.arange(melody.LONGEST_MILLISECONDS + 1), 30))


@dataclass(frozen=True, eq=False)
class Paths:
    """Occurrences of a tune: each one's row, shift, alignment score in nats, path and cues."""

    rows: np.ndarray
    shifts: np.ndarray
    scores: np.ndarray
    paths: np.ndarray
    cues: np.ndarray
    cut: bool


def _units(nats: Any) -> Any:
    return np.rint(np.multiply(nats, NAT)).astype(np.int64) * melody.UNIT


def graces(gap: np.ndarray) -> np.ndarray:
    """Very short notes before long ones, which a performance often sounds as one chord."""
    return 5 * gap <= np.append(gap[1:], np.nan)


def gains(job: Job) -> np.ndarray:
    """The nats that finding each note of the query is worth."""
    cost = WEIGHTS["moves"]
    return np.minimum(cost["gain"] + cost["surprise"] * job.surprise("tune"), 4)


def pattern_to_tune(job: Job) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The query as the kernel wants it: its profile, the costs, and the logs of times."""
    pattern, string, m, cost = job.pattern, job.string, len(job.string), WEIGHTS["moves"]
    profile = np.zeros((melody.PROFILE_ROWS, -(-m // melody.WIDTH) * melody.WIDTH), np.int16)
    gain = gains(job)
    away = np.abs((_CLASSES - string + 6) % 12 - 6)
    slip = np.where(away <= 2, cost["near"], cost["far"]) * ((away > 0) & (string >= 0))
    profile[:12] = -(2**13)
    profile[:12, :m] = _units(gain - slip)
    if pattern.contour is None:
        steps, known = np.diff(pattern.pitch), pattern.octave[1:] & pattern.octave[:-1]
        leap = cost["leap"] * ((np.abs(_RISES) > 7) + (np.abs(_RISES) > 12) * 1.0)
        shape = np.where(known, cost["octave"] * (np.abs(_RISES - steps) > 6), leap)
    else:
        shape = cost["far"] * (np.sign(_RISES) != pattern.contour[1:])
    profile[melody.SHAPE - 24 : melody.SHAPE + 25, : m - 1] = -_units(shape)
    passed = np.where(string[1:-1] == string[:-2], cost["repeated"], cost["extra"]) - gain[1:-1]
    passed[graces(pattern.gap)[1:-1]] = -cost["grace"]
    profile[melody.PASS, 2:m] = _units(passed) + 4 * melody.EXTRA
    timed, scale = (
        (pattern.gap > 0)[:-1] & ~graces(pattern.gap)[:-1],
        cost["rhythm"] * NAT * melody.UNIT,
    )
    if timed.any():
        paces = np.log(pattern.gap[:-1][timed])
        paces = np.clip(paces - paces.mean(), -4, 4)
        profile[melody.PACE, : m - 1][timed] = 6000 + scale * paces
    missed = _units([cost["missing"], cost["repeat"]]) + 4 * melody.MISSING
    costs = np.array([*missed, round(16 * cost["own"]), _units(cost["off_beat"]), timed.sum() > 1])
    return profile, costs, (12000 + scale * _LOG_MILLISECONDS).astype(np.int16)


def _spans(job: Job, windows: int) -> tuple[np.ndarray, bool]:
    """Where to look, and whether that leaves anything out."""
    m = len(job.string)
    if job.query.at_start:
        return rows_to_spans(job, job.rows, OPENING + 8 * m), False
    if job.query.candidates == "all" or job.note_count * job.shifts <= SCANNED_NOTES:
        return rows_to_spans(job, job.rows), False
    for steps in range(min(MELODY_STEPS, m - 1), 0, -1):
        ballot = Ballot.of(job.corpus, "melody", string_to_grams(job.string, "melody", steps))
        ballot = ballot.rarest(POSTINGS * windows)
        keys = ballot.elect(job, job.wanted(windows), job.allowed & ~job.noisy)
        scanned = job.noisy
        if job.noisy_notes * job.shifts > SCANNED_NOTES:
            more = ballot.elect(job, job.wanted(windows), job.noisy)
            keys, scanned = np.append(keys, more), np.zeros(0, bool)
        if len(keys):
            spans = windows_to_spans(job, keys, MARGIN + m)
            return np.concatenate([spans, rows_to_spans(job, np.flatnonzero(scanned))]), True
    if job.pattern.contour is not None and m > 4:
        return rows_to_spans(job, job.rows), False
    return skim(job, 5000 * windows), True


def find_paths(job: Job, windows: int) -> Paths:
    """The best occurrences in that many windows."""
    corpus, m, tune = job.corpus, len(job.string), pattern_to_tune(job)
    pieces = (corpus.address["graph"], corpus.address["onset"], corpus.length)
    spans, cut = _spans(job, windows)
    wanted = PEAKS * max(1, -(-min(job.query.top, len(job.rows)) // 150))

    def peaks_of(batch: slice) -> np.ndarray:
        """Keys that hold a peak's score, then its span and chunk counted down."""
        some = spans[batch]
        chunks = (some[:, 2] - 1) // melody.CHUNK - some[:, 1] // melody.CHUNK + 1
        offsets = np.append(0, np.cumsum(chunks))
        peaks = melody.find_peaks(tune, pieces, some, offsets)
        at = np.flatnonzero(peaks)
        span = np.searchsorted(offsets, at, side="right") - 1
        place = (at - offsets[span]) << 32 | span + batch.start
        return greatest(peaks[at] << 50 | 2**50 - 1 - place, wanted)

    peaks = run_all(peaks_of, batches(spans[:, 2] - spans[:, 1], 2e6), job.cancel)
    keys = ~np.sort(greatest(np.concatenate([np.zeros(0, np.int64), *peaks]), wanted))[::-1]
    spans, reach = spans[keys & 2**32 - 1], 96 + 6 * m
    stop = (spans[:, 1] // melody.CHUNK + (keys >> 32 & 2**18 - 1) + 1) * melody.CHUNK
    spans[:, 2] = np.minimum(spans[:, 2], stop)
    spans[:, 1] = np.maximum(spans[:, 1], stop - reach)
    typed = (job.pattern.pitch.astype(np.int64), job.pattern.octave.copy(), job.pattern.gap.copy())

    def trace(batch: slice) -> tuple[np.ndarray, ...]:
        scores, found = melody.trace_paths(tune, pieces, spans[batch], m, 1 << reach.bit_length())
        durations = corpus.address["duration"]
        return scores, found, paths.describe_paths(pieces, durations, spans[batch], found, typed)

    traced = run_all(trace, batches(np.ones(len(spans)), 5000) or [slice(0)], job.cancel)
    scores, found, cues = map(np.concatenate, zip(*traced, strict=True))
    kept = (found >= 0).any(axis=1)
    if job.query.at_start:
        kept &= np.where(found < 0, OPENING, found).min(axis=1) < OPENING
    return Paths(spans[kept, 0], spans[kept, 3], scores[kept] / NAT, found[kept], cues[kept], cut)
