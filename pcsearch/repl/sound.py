"""Hits and queries as sound: float32 samples, one row a frame, at `RATE` frames a second."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.query import ANY, Pattern

RATE = 44_100
#: The time between the notes of a typed query, at its median.
_STEP_SECONDS = 0.4
_RELEASE_SECONDS = 0.08
_LONGEST_NOTE_SECONDS = 4.0


def pattern_to_notes(pattern: Pattern) -> Notes:
    """Typed notes as one would sing them: each in the octave nearest the last. `?` is silent."""
    if pattern.notes is not None:
        return pattern.notes
    pitches, last, is_rhythm = [], 66, pattern.is_rhythm
    for k, pitch in enumerate(pattern.pitch.tolist()):
        if pattern.contour is not None:
            pitch = min(max(last + 2 * int(pattern.contour[k]), 36), 96)
        elif is_rhythm:
            pitch = 72
        elif pitch != ANY and not pattern.octave[k]:
            in_chord = k > 0 and pattern.chord[k] == pattern.chord[k - 1]
            lowest = min(max(last + 1 if in_chord else last - 6, 48), 84)
            pitch = lowest + (pitch - lowest) % 12
        pitches.append(pitch)
        last = last if pitch == ANY else pitch
    gaps = pattern.gap[np.flatnonzero(np.diff(pattern.chord, prepend=-1))]
    known = gaps[gaps > 0]
    gaps = np.where(gaps > 0, gaps / (np.median(known) if len(known) else 1), 1) * _STEP_SECONDS
    gaps = np.minimum(gaps, _LONGEST_NOTE_SECONDS)
    onsets = np.minimum(np.cumsum(gaps) - gaps, 3600)
    heard = np.array(pitches) != ANY
    chord = pattern.chord[heard]
    return Notes.of(np.array(pitches)[heard], onsets[chord], 0.9 * gaps[chord], notated=True)


def synthesise(notes: Notes, start: float, seconds: float) -> np.ndarray:
    """The notes that begin in that stretch, with a plucked tone."""
    notes = notes[(notes.onset >= start - 0.05) & (notes.onset < start + seconds)]
    lengths = np.clip(notes.duration, 0.05, _LONGEST_NOTE_SECONDS) + _RELEASE_SECONDS
    firsts = (np.maximum(notes.onset - start, 0) * RATE).astype(int)
    counts = (lengths * RATE).astype(int)
    samples = np.zeros((firsts + counts).max(initial=1), np.float32)
    tones = {pitch: _tone(pitch, counts[notes.pitch == pitch].max()) for pitch in set(notes.pitch)}
    release = np.linspace(1, 0, int(_RELEASE_SECONDS * RATE), dtype=np.float32)
    for pitch, first, count, force in zip(notes.pitch, firsts, counts, notes.velocity, strict=True):
        tone = tones[pitch][:count] * np.float32((int(force) + 10) / 137)
        tone[-len(release) :] *= release
        samples[first : first + count] += tone
    return (samples * (0.5 / max(np.abs(samples).max(), 1e-6)))[:, None]


def _tone(pitch: int, count: int) -> np.ndarray:
    time = np.arange(count) / RATE
    frequency = 440 * 2 ** ((int(pitch) - 69) / 12)
    tone = np.zeros(count)
    for harmonic in range(1, min(4, int(RATE / 2 / frequency)) + 1):
        decay = np.exp(-time * (0.8 + 0.7 * harmonic)) / harmonic**1.5
        tone += decay * np.sin(2 * np.pi * frequency * harmonic * time)
    return (tone * np.minimum(time / 0.005, 1)).astype(np.float32)


def recording(path: Path, start: float, seconds: float) -> np.ndarray:
    """A stretch of an audio or video file, in stereo."""
    from pcsearch.listening.decoding import decode_stereo

    blocks, wanted, count = [], int(seconds * RATE), 0
    for block in decode_stereo(path, RATE, start):
        blocks.append(block)
        if (count := count + len(block)) >= wanted:
            break
    if not blocks:
        raise ReadError("The recording ends before the match.")
    return np.concatenate(blocks)[:wanted]
