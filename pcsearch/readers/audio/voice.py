"""A sung, hummed or whistled tune as one line of notes.

Basic Pitch breaks a wavering voice into many notes and adds its overtones. Here the pitch is
tracked by YIN (de Cheveigné and Kawahara 2002), cut into level steps, and named in the singer's
own drifting tuning.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcsearch.notes import Notes
from pcsearch.readers.audio.activations import FRAME_SAMPLES, RATE, SILENCE
from pcsearch.readers.audio.decode import windows
from pcsearch.readers.audio.tuning import hertz_to_pitch, peak_offset

FRAME_SECONDS = FRAME_SAMPLES / RATE
SHORTEST_PERIOD, LONGEST_PERIOD = 7, 368  # samples: 3,150 to 60 Hz
SPAN = 1024
VOICED_NOISE = 0.3
SHORTEST_FRAMES = 6
#: In squared semitones times frames: more than a swing of vibrato gains, less than a short note.
STEP_COST = 3.0


@dataclass(frozen=True)
class Track:
    """For each frame: MIDI pitch, the share of its power that is not periodic, and RMS level."""

    pitch: np.ndarray
    noise: np.ndarray
    level: np.ndarray

    @property
    def loudness(self) -> np.ndarray:
        """The level as a share of the clip's loud notes."""
        periodic = self.level[self.noise < VOICED_NOISE]
        return self.level / max(np.percentile(periodic, 90) if len(periodic) else 0, SILENCE)

    @property
    def voiced(self) -> np.ndarray:
        return (self.noise < VOICED_NOISE) & (self.loudness > 0.06)


def track_pitch(blocks: Iterable[np.ndarray]) -> Track:
    parts = [
        _yin(sliding_window_view(samples, SPAN)[:-1:FRAME_SAMPLES].astype(np.float64))
        for samples in windows(blocks, 128 * FRAME_SAMPLES + SPAN, SPAN // 2)
    ]
    return Track(*np.concatenate(parts, axis=1))


def _yin(frames: np.ndarray) -> np.ndarray:
    frames = frames - frames.mean(axis=1, keepdims=True)
    lags = np.arange(LONGEST_PERIOD + 2)
    products = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * SPAN)) ** 2)[:, lags]
    energy = np.pad(np.cumsum(frames**2, axis=1), [(0, 0), (1, 0)])
    compared = energy[:, SPAN - lags] + energy[:, -1:] - energy[:, lags]
    difference = (compared - 2 * products) / (SPAN - lags) + 1e-12
    noise = difference * lags / np.cumsum(difference, axis=1)

    # Every multiple of the period fits too, so take the first dip that is nearly the deepest.
    left, middle, right = (noise[:, SHORTEST_PERIOD + i : LONGEST_PERIOD + i] for i in (-1, 0, 1))
    depth = middle - (left - right) * peak_offset(left, middle, right) / 4
    dips = np.where((middle <= left) & (middle < right), depth.clip(0, 1), 1)
    best = np.argmax(dips <= 1.3 * dips.min(axis=1, keepdims=True) + 0.04, axis=1)
    rows, lag = np.arange(len(frames)), best + SHORTEST_PERIOD
    period = lag + peak_offset(*(difference[rows, lag + i] for i in (-1, 0, 1)))
    level = frames[:, SPAN // 4 : -SPAN // 4].std(axis=1)
    return np.stack([hertz_to_pitch(RATE / period), dips[rows, best], level])


def is_one_voice(track: Track, notes: Notes, cents: float) -> bool:
    """Whether the sound is periodic, and its pitch accounts for the `notes` that the model heard.

    The first test is not enough: a chord is periodic too, at a pitch below its notes.
    """
    voiced = track.voiced
    if voiced.sum() < max(SHORTEST_FRAMES, 0.7 * np.sum(track.loudness > 0.3)):
        return False
    lengths = np.ceil(notes.duration / FRAME_SECONDS).astype(int)
    starts = (notes.onset / FRAME_SECONDS).astype(int) - (np.cumsum(lengths) - lengths)
    frame = np.minimum(np.repeat(starts, lengths) + np.arange(lengths.sum()), len(voiced) - 1)
    above = np.repeat(notes.pitch + cents / 100, lengths) - track.pitch[frame]
    explained = (np.abs(above) < 1.3) | (np.abs(above - 12) < 1.3)
    weight = np.repeat(notes.velocity.astype(float) ** 2, lengths) * voiced[frame]
    return bool(weight @ explained >= 0.8 * weight.sum())


def track_to_notes(track: Track) -> Notes:
    # A frame counts for less the faster its pitch moves, so that glides make no notes.
    steadiness = 1 / (1 + (np.gradient(track.pitch) / 0.35) ** 2)
    spans = [
        (start + first, start + last)
        for start, stop in _syllables(track)
        for first, last in _steps(track.pitch[start:stop], steadiness[start:stop])
    ]
    if not spans:
        return Notes.of([])
    first, last = np.array(spans).T
    loudness = track.loudness
    sung = np.array([_centre(track.pitch[a:b]) for a, b in spans])
    level = np.array([loudness[a:b].mean() for a, b in spans])
    noise = np.array([track.noise[a:b].mean() for a, b in spans])
    tuned = sung - _drift(sung, np.minimum(last - first, 30))
    return Notes.of(
        np.rint(tuned),
        first * FRAME_SECONDS,
        (last - first) * FRAME_SECONDS,
        np.clip(100 * np.sqrt(level), 1, 127),
        confidence=(1 - noise) * (1 - 2 * (tuned - np.rint(tuned)) ** 2),
    )


def _syllables(track: Track) -> list[tuple[int, int]]:
    """Runs of voiced frames, parted where the level dips, as it does between repeated notes."""
    around = sliding_window_view(np.pad(track.level, 9), 19)
    sides = np.minimum(around[:, :9].max(axis=1), around[:, 10:].max(axis=1))
    held = track.voiced & (track.level > 0.55 * sides)
    edges = np.flatnonzero(np.diff(held, prepend=False, append=False)).reshape(-1, 2)
    return [(start, stop) for start, stop in edges.tolist() if stop - start >= SHORTEST_FRAMES]


def _centre(pitch: np.ndarray) -> float:
    """The mean of the vibrato, without the glides at either end."""
    middle = np.sort(pitch)[len(pitch) // 2]
    return float(pitch[np.abs(pitch - middle) < 1.2].mean())


def _steps(pitch: np.ndarray, steadiness: np.ndarray) -> list[tuple[int, int]]:
    """The notes of one syllable: the cheapest fit of level steps to its pitch, by Viterbi."""
    levels = np.arange(pitch.min(), pitch.max() + 0.2, 0.2)
    cost, began = np.zeros(len(levels)), np.zeros(len(levels), int)
    best_began = []
    for frame, (sung, weight) in enumerate(zip(pitch, steadiness, strict=True)):
        stepped = cost.min() + STEP_COST
        began[cost > stepped] = frame
        cost = np.minimum(cost, stepped) + weight * np.minimum((levels - sung) ** 2, 2)
        best_began.append(int(began[cost.argmin()]))
    edges = [len(pitch)]
    while edges[-1]:
        edges.append(best_began[edges[-1] - 1])

    notes: list[tuple[int, int]] = []
    for start, stop in itertools.pairwise(edges[::-1]):
        if steadiness[start:stop].sum() < 0.8 * SHORTEST_FRAMES:
            continue
        if notes and abs(_centre(pitch[slice(*notes[-1])]) - _centre(pitch[start:stop])) < 0.6:
            start = notes.pop()[0]
        notes.append((start if notes else 0, stop))
    return notes


def _drift(sung: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The singer's tuning at each note, in semitones: a circular mean over the notes near it."""
    kernel = np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2)
    near = np.convolve(weight * np.exp(2j * np.pi * sung), kernel)[9:-9]
    return np.unwrap(np.angle(near)) / (2 * np.pi)
