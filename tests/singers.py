"""Made-up tunes, and amateurs who sing them."""

import dataclasses

import numpy as np

from pcsearch import Notes
from pcsearch.listening.voice import track_to_notes
from pcsearch.notes.track import FRAME_SECONDS, Track

SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])


def song(seed, count=48):
    rng = np.random.default_rng(seed)
    degrees = np.abs((np.cumsum(rng.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3], count)) + 9) % 18 - 9)
    return Notes.of(60 + SCALE[degrees], duration=rng.choice([0.25, 0.5, 0.5, 1], count))


def hum(tune, seed=0, *, key=-7.4, pace=1.1, drift=1.0, slip=0, error=0.25):
    """With scoops, wrong pitches and lengths, a breath, and a key that drifts and may `slip`."""
    rng, pitch, level = np.random.default_rng(seed), [], []
    for i, (note, seconds) in enumerate(zip(tune.pitch.tolist(), tune.duration, strict=True)):
        frames = np.arange(int(seconds * pace * rng.lognormal(0, 0.1) / FRAME_SECONDS))
        aim = note + key - drift * i / len(tune) + slip * (2 * i > len(tune)) + rng.normal(0, error)
        pitch += [*(aim - np.exp(-frames / 3) + 0.15 * np.sin(frames / 2.5))]
        level += [*np.where(frames < len(frames) - (9 if i % 6 == 5 else 3), 0.2, 0.004)]
    track = Track.of(pitch, np.where(np.array(level) > 0.1, 0.03, 0.7), level)
    return dataclasses.replace(track_to_notes(track), track=track)


def to_samples(track, rate):
    frames = np.arange(int(len(track) * FRAME_SECONDS * rate)) / rate / FRAME_SECONDS
    pitch, level = (np.interp(frames, np.arange(len(track)), c) for c in (track.pitch, track.level))
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitch - 69) / 12)) / rate
    return (level * (np.sin(phase) + 0.5 * np.sin(2 * phase))).astype(np.float32)[:, None]
