"""From a rough map between two pieces' times to one that is exact to a few hundredths."""

from __future__ import annotations

import dataclasses

import numpy as np

from pcsearch.harmony.frames import FINE, notes_to_frames
from pcsearch.kernels.chroma import UNIT
from pcsearch.kernels.warping import warp
from pcsearch.notes import Notes

EXACT = FINE._replace(rate=25.0, blur=0.5, reach=50)
REACH = 2.5  # seconds by which the rough map may be out
SMOOTHING = 2.0  # seconds on each side over which the rough map's steps are evened out
#: An onset fades over these frames, so that two which nearly coincide are still alike
#: (Ewert, Müller and Grosche 2009).
FADE = np.sqrt(np.linspace(1, 0, 7))[:-1]


def refine(a: Notes, b: Notes, shift: int, rough: np.ndarray) -> np.ndarray:
    """`rough` and the result are rising rows of (second of a, second of b)."""
    start, count = rough[0, 0], int(np.ptp(rough[:, 0]) * EXACT.rate) + 1
    ours = start + np.arange(count + 1) / EXACT.rate
    half = min(count, int(SMOOTHING * EXACT.rate))
    theirs = np.pad(np.interp(ours, *rough.T), half, "reflect", reflect_type="odd")
    theirs = np.convolve(theirs, np.full(2 * half + 1, 1 / (2 * half + 1)), "valid")
    raised = np.roll(_features(a, ours), shift, axis=2)
    places = warp(raised, _features(b, theirs), int(REACH * EXACT.rate))
    return np.column_stack([ours[:-1], np.interp(places, np.arange(count + 1), theirs)])


def _features(notes: Notes, times: np.ndarray) -> np.ndarray:
    """What sounds and what starts in each frame, where frame k begins at `times[k]`."""
    count, ends = len(times) - 1, notes.onset + notes.duration
    inside = (ends > times[0]) & (notes.onset < times[-1])
    features = np.zeros((count, 2, 12), np.float32)
    if not inside.any():
        return features
    notes, frames = notes[inside], np.arange(count + 1)
    onset, end = (np.interp(t, times, frames) / EXACT.rate for t in (notes.onset, ends[inside]))
    moved = dataclasses.replace(notes, onset=onset, duration=end - onset)
    sounding = notes_to_frames(moved, EXACT)[:count]
    features[: len(sounding), 0] = sounding / UNIT
    weight = (notes.onset >= times[0]) * (1.0 if notes.confidence is None else notes.confidence**2)
    cells = np.rint(onset * EXACT.rate).astype(np.int64) * 12 + notes.pitch % 12
    starts = np.sqrt(np.bincount(cells, weight, 12 * count + 12)[: 12 * count].reshape(count, 12))
    for lag, share in enumerate(FADE[:count]):
        features[lag:, 1] = np.maximum(features[lag:, 1], share * starts[: count - lag])
    features[:, 1] /= np.maximum(np.linalg.norm(features[:, 1], axis=1, keepdims=True), 0.5)
    return features
