"""A sung, hummed or whistled tune as one line of notes.

Basic Pitch breaks a wavering voice into many notes and adds its overtones. Here the pitch is
tracked, cut into level steps, and named in the singer's own drifting tuning.
"""

from __future__ import annotations

import itertools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcsearch.notes import Notes
from pcsearch.notes.track import FRAME_SECONDS, Track

SHORTEST_FRAMES = 6
SCOOP_FRAMES = 13
#: In squared semitones times frames: more than a swing of vibrato gains, less than a short note.
STEP_COST = 3.0


def wavers(notes: Notes) -> bool:
    """Whether many notes step by a tone or less at the pace of vibrato. A cheap sign of a voice."""
    close = (np.diff(notes.onset) < 0.13) & (np.abs(np.diff(notes.pitch.astype(int))) <= 2)
    return bool(close.sum() > 0.3 * len(notes))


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
    # A note is explained if the voice, or its octave, passes it within a swing of vibrato.
    nearby = sliding_window_view(np.pad(track.pitch, 4, "edge"), 9)[frame]
    above = np.repeat(notes.pitch + cents / 100, lengths)[:, None] - nearby
    explained = ((np.abs(above) < 1) | (np.abs(above - 12) < 1)).any(axis=1)
    weight = np.repeat(notes.velocity.astype(float) ** 2, lengths) * voiced[frame]
    return bool(weight @ explained >= 0.8 * weight.sum())


def is_passagework(line: Notes, notes: Notes) -> bool:
    """Whether a line is quicker than singing, and the model's `notes` for it are not fragments.

    That is an instrument, whose short notes the model hears better.
    """
    return len(line) > 4 * line.duration.sum() and 0.9 * len(line) < len(notes) < 1.5 * len(line)


def track_to_notes(track: Track) -> Notes:
    pitch, spans = track.pitch.copy(), []
    for start, stop in _syllables(track):
        pitch[start:stop] = _without_vibrato(pitch[start:stop])
        spans += [(start + first, start + last) for first, last in _steps(pitch[start:stop])]
    if not spans:
        return Notes.of([])
    first, last = np.array(spans).T
    loudness = track.loudness
    sung = np.array([_centre(pitch[a:b]) for a, b in spans])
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


def _without_vibrato(pitch: np.ndarray) -> np.ndarray:
    """Flatten each run of three or more like swings that are too quick to be notes."""
    turns = np.flatnonzero(np.diff(np.diff(np.convolve(pitch, [1, 2, 1], "valid")) > 0)) + 2
    swing, frames = np.abs(np.diff(pitch[turns])), np.diff(turns)
    quick = (frames >= 4) & (frames <= 11) & (swing < 3.5)
    flat = pitch.copy()
    for i in range(len(swing) - 2):
        if quick[i : i + 3].all() and swing[i : i + 3].max() < 2 * swing[i : i + 3].min():
            for start, stop in itertools.pairwise(turns[i : i + 4]):
                flat[start : stop + 1] = (pitch[start] + pitch[stop]) / 2
    return flat


def _steps(pitch: np.ndarray) -> list[tuple[int, int]]:
    """The notes of one syllable: the cheapest fit of level steps to its pitch, by Viterbi."""
    # A frame counts for less the faster its pitch moves, so that glides make no notes.
    steadiness = 1 / (1 + (np.gradient(pitch) / 0.2) ** 2)
    levels = np.arange(pitch.min(), pitch.max() + 0.2, 0.2)
    costs = steadiness[:, None] * np.minimum((levels - pitch[:, None]) ** 2, 2)
    for before, cost in itertools.pairwise(costs):
        cost += np.minimum(before, before[before.argmin()] + STEP_COST)
    stepped = costs > costs.min(axis=1, keepdims=True) + STEP_COST
    edges = [len(pitch)]
    while last := edges[-1]:
        steps = np.flatnonzero(stepped[: last - 1, costs[last - 1].argmin()])
        edges.append(int(steps[-1]) + 1 if len(steps) else 0)

    notes: list[tuple[int, int]] = []
    for start, stop in itertools.pairwise(edges[::-1]):
        if steadiness[start:stop].sum() < 0.8 * SHORTEST_FRAMES:
            continue
        if notes and abs(_centre(pitch[slice(*notes[-1])]) - _centre(pitch[start:stop])) < 0.6:
            start = notes.pop()[0]
        notes.append((start if notes else 0, stop))
    return _without_scoops(notes, pitch)


def _without_scoops(notes: list[tuple[int, int]], pitch: np.ndarray) -> list[tuple[int, int]]:
    """A brief step close beside a much longer one is the voice finding or leaving that note."""

    def belongs(brief: tuple[int, int], held: tuple[int, int]) -> bool:
        frames = brief[1] - brief[0]
        apart = abs(_centre(pitch[slice(*brief)]) - _centre(pitch[slice(*held)]))
        return frames <= SCOOP_FRAMES and 1.5 * frames < held[1] - held[0] and apart < 1.5

    kept: list[tuple[int, int]] = []
    for note in notes:
        if kept and (belongs(note, kept[-1]) or belongs(kept[-1], note)):
            note = kept.pop()[0], note[1]
        kept.append(note)
    return kept


def _drift(sung: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The singer's tuning at each note, in semitones: a circular mean over the notes near it."""
    kernel = np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2)
    near = np.convolve(weight * np.exp(2j * np.pi * sung), kernel)[9:-9]
    return np.unwrap(np.angle(near)) / (2 * np.pi)
