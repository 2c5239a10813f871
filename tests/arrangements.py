"""Seeded chord progressions, and arrangements of them that share few runs of notes."""

import numpy as np

from pcsearch import Notes

SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
LATE = np.array([0, 0.01, 0.1, 0.3, 0.5, 0.7])  # shares of a chord, at which its notes start


def progression(seed, bars=32):
    """Two triads a bar, as pitch classes, with now and then a borrowed one."""
    rng = np.random.default_rng(seed)
    roots = np.cumsum(rng.integers(1, 7, 2 * bars))
    chords = SCALE[(roots[:, None] + [0, 2, 4]) % 7]
    return (chords + rng.choice([0, 0, 0, 0, 2, 3], (2 * bars, 1))) % 12


def hymn(chords, beat=1.0):
    """Block chords, with bar numbers."""
    onset = np.repeat(np.arange(len(chords)), 3)
    pitch = (chords + np.array([48, 60, 60])).ravel()
    return Notes.of(pitch, onset * beat, beat, bar=onset // 2 + 1, beat=onset % 2, notated=True)


def broken(chords, beat=1.0, shift=0, start=0.0, seed=0):
    """The chords broken in a random order, as a transcriber might hear them.

    `beat` may give each chord's own length.
    """
    rng = np.random.default_rng(seed)
    lengths = np.broadcast_to(beat, len(chords))[:, None]
    onset = start + np.cumsum(lengths)[:, None] - lengths + lengths * LATE
    pitch = rng.permuted(np.tile(chords, 2), axis=1) + shift + 12 * rng.integers(4, 7, onset.shape)
    duration = np.broadcast_to(lengths * (1 - LATE), onset.shape)
    return Notes.of(pitch.ravel(), onset.ravel(), duration.ravel(), confidence=0.8)


def joined(*parts):
    columns = ("pitch", "onset", "duration")
    return Notes.of(
        *(np.concatenate([getattr(part, name) for part in parts]) for name in columns),
        confidence=0.8,
    )
