"""Weigh the candidates, and make notes of the likely ones."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from pcsearch.notes import Notes
from pcsearch.readers.audio.activations import LOWEST_PITCH
from pcsearch.readers.audio.candidates import Candidates

#: A logistic regression on `Candidates.features`, from `tools/bench_transcription.py fit`.
WEIGHTS = {
    "constant": -3.65,
    "struck": 0.54,
    "attack": 5.74,
    "sounding after": 1.71,
    "sounding before": 5.68,
    "sounding well after": 1.0,
    "sounding well before": 0.86,
    "deepest dip before": -9.96,
    "attack just before": -0.75,
    "attack just after": 0.99,
    "attack well before": -0.16,
    "strongest attack of any pitch": 0.04,
    "usual attack of any pitch": 0.98,
    "loudest pitch": -2.26,
    "semitone away, after": -2.18,
    "semitone away, before": 2.54,
    "tone away, before": 0.66,
    "attack an octave below": -1.07,
    "attack an octave above": 0.22,
    "attack a twelfth below": -0.92,
    "attack a seventeenth below": -0.17,
    "height": -0.73,
    "height squared": -4.74,
}
LEAST_CONFIDENCE = 0.3
#: How far, in seconds, a note with the sharpest and the softest attack is drawn to its neighbours.
SHARP_REACH, SOFT_REACH = 0.014, 0.032


def candidates_to_notes(blocks: Iterable[Candidates], frame_seconds: float) -> Notes:
    weights = np.array(list(WEIGHTS.values()))
    found, stopped = [], []
    for block in blocks:
        confidence = 1 / (1 + np.exp(-(block.features * weights).sum(axis=1)))
        columns = block.time, block.pitch, block.level, confidence, block.features[:, 1]
        found.append(np.stack(columns, axis=1)[confidence >= LEAST_CONFIDENCE])
        stopped.append(block.stops)
    time, pitch, level, confidence, struck = np.concatenate(found).T
    stops = np.concatenate(stopped)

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
