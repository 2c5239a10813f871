"""Weigh the candidates, and make notes of the likely ones."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from pcsearch.listening.activations import LOWEST_PITCH
from pcsearch.listening.candidates import Candidates
from pcsearch.notes import Notes

#: A logistic regression on `Candidates.features`, from `tools/bench/transcription.py fit`.
WEIGHTS = {
    "constant": -2.32,
    "struck": -0.71,
    "attack": 7.05,
    "sounding after": -1.24,
    "sounding before": 5.52,
    "sounding well after": 2.34,
    "sounding well before": -0.21,
    "deepest dip before": -7.76,
    "attack just before": -1.47,
    "attack just after": 0.47,
    "attack well before": 0.23,
    "strongest attack of any pitch": 0.33,
    "usual attack of any pitch": 0.4,
    "loudest pitch": -2.44,
    "semitone away, after": -5.47,
    "semitone away, before": 2.63,
    "tone away, before": 0.39,
    "semitone away, attack": 1.34,
    "semitone away, attacks around": -3.81,
    "semitone away, many attacks around": 4.25,
    "semitone away, sounding around": 1.17,
    "tone away, attacks around": -0.03,
    "attack an octave below": -0.98,
    "attack an octave above": 0.12,
    "attack a twelfth below": -1.01,
    "attack a seventeenth below": -0.14,
    "height": -1.39,
    "height squared": -5.37,
}
LEAST_CONFIDENCE = 0.35
#: How far, in seconds, a note with the sharpest and the softest attack is drawn to its neighbours.
SHARP_REACH, SOFT_REACH = 0.014, 0.032

#: Of one block: rows of time, pitch, level, confidence and attack; and `Candidates.stops`.
Picked = tuple[np.ndarray, np.ndarray]


def pick(block: Candidates) -> Picked:
    confidence = 1 / (1 + np.exp(-(block.features * list(WEIGHTS.values())).sum(axis=1)))
    columns = block.time, block.pitch, block.level, confidence, block.features[:, 1]
    return np.stack(columns, axis=1)[confidence >= LEAST_CONFIDENCE], block.stops


def picked_to_notes(blocks: Iterable[Picked], frame_seconds: float) -> Notes:
    found, stops = map(np.concatenate, zip(*blocks, strict=True))
    time, pitch, level, confidence, struck = found.T

    # With the pitches laid end to end on one axis, a note lasts until the next stop or start.
    row = 2.0**30
    place = pitch * row + time
    ends = np.sort(np.concatenate([stops[:, 1] * row + stops[:, 0] + 4, place]))
    end = ends[np.searchsorted(ends, place, side="right")] - pitch * row

    onset = gather_chords(np.maximum(time, 0) * frame_seconds, confidence, struck)
    duration = np.maximum(end * frame_seconds - onset, 0.03)
    return Notes.of(pitch + LOWEST_PITCH, onset, duration, 127 * level, confidence=confidence)


def gather_chords(onset: np.ndarray, confidence: np.ndarray, struck: np.ndarray) -> np.ndarray:
    """Draw close onsets together by mean shift, as soft attacks scatter the notes of a chord."""
    order = np.argsort(onset, kind="stable")
    time, weight = onset[order], confidence[order]
    softness = np.clip((0.9 - struck[order]) / 0.4, 0, 1)
    reach = SHARP_REACH + (SOFT_REACH - SHARP_REACH) * softness
    for _ in range(4):
        pull, total = np.zeros(len(time)), weight.copy()
        for step in range(1, 9):
            early, late = slice(None, -step), slice(step, None)
            gap = time[late] - time[early]
            for own, other, sign in ((early, late, 1), (late, early, -1)):
                force = weight[other] * np.exp(-0.5 * (gap / reach[own]) ** 2)
                pull[own] += sign * force * gap
                total[own] += force
        time = time + pull / total
    return time[np.argsort(order)]
