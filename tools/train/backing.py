"""Make up an accompaniment for a tune. Notes are rows of onset, duration, pitch and velocity."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

#: General MIDI programs: for the tune, for chords and figures, and for the bass.
ENSEMBLES = {
    "orchestra": (
        [40, 42, 48, 48, 49, 56, 60, 68, 69, 70, 71, 73],
        [44, 45, 46, 48, 49, 60, 71, 73],
        [42, 43, 45, 47, 48],
    ),
    "strings": ([48, 49], [44, 45, 48, 49], [45, 48]),
    "band": ([56, 57, 59, 60, 61, 64, 65, 66, 71, 72], [56, 57, 60, 61, 65, 71], [57, 58, 70]),
    "choir": ([52, 53, 54], [0, 19, 48, 52, 53], [19, 43, 52]),
    "folk": ([0, 11, 21, 22, 24, 40, 74, 75, 105, 109, 110], [0, 6, 21, 24, 25, 46], [0, 24, 32]),
    "pop": (
        [4, 26, 29, 30, 53, 65, 80, 81, 85],
        [0, 4, 16, 18, 25, 25, 27, 28, 29, 30, 50, 81, 89],
        [32, 33, 34, 36, 38],
    ),
}
DRUMS = -1
_TRIADS = (np.arange(12)[:, None, None] + [[0, 4, 7], [0, 3, 7]]).reshape(-1, 3) % 12

Parts = list[tuple[int, np.ndarray]]


def harmonise(tune: np.ndarray, edges: np.ndarray, rng: Generator) -> list[np.ndarray]:
    """A triad between each two edges, that fits the notes there and the tune as a whole."""
    holds = (tune[:, 2, None, None] % 12 == _TRIADS).any(axis=2)
    ends = tune[:, 0] + tune[:, 1]
    shared = np.minimum(ends, edges[1:, None]) - np.maximum(tune[:, 0], edges[:-1, None])
    fit = shared.clip(0) @ holds / np.diff(edges)[:, None] + tune[:, 1] @ holds / tune[:, 1].sum()
    return list(_TRIADS[(fit + rng.gumbel(0, 0.1, fit.shape)).argmax(axis=1)])


def _figure(chords: list, edges: np.ndarray, beat: float, low: int, rng: Generator) -> np.ndarray:
    """Held or repeated chords, an arpeggio or a wandering line, from the pitch `low` up."""
    style = rng.choice(["held", "held", "repeated", "repeated", "arpeggio", "line"])
    step = beat * rng.choice([0.25, 0.5, 1] if style == "arpeggio" else [0.5, 1, 1, 2])
    struck, legato, width = rng.random(8) < 0.8, rng.uniform(0.4, 1), rng.integers(12, 22)
    order, strum, rows = rng.integers(0, 6, 4), rng.choice([0, 0, 0.012]), []
    for chord, start, stop in zip(chords, edges[:-1], edges[1:], strict=True):
        tones = [p for p in range(low, low + width) if p % 12 in chord]
        if style == "held":
            rows += [(start, stop - start, p) for p in tones]
            continue
        for n, at in enumerate(np.arange(start, stop - 0.01, step)):
            if style == "arpeggio":
                rows.append((at, 1.5 * step, tones[order[n % 4] % len(tones)]))
            elif style == "line":
                rows.append((at, step, rng.choice(tones) + rng.choice([0, 0, 0, 2, -1])))
            elif struck[n % 8] or not rows:
                rows += [(at + strum * i, step * legato, p) for i, p in enumerate(tones)]
    return np.c_[rows, rng.normal(rng.uniform(60, 90), 6, len(rows))]


def _bass(chords: list, edges: np.ndarray, beat: float, rng: Generator) -> np.ndarray:
    step, low = beat * rng.choice([0.5, 1, 2, 4]), rng.integers(29, 43)
    rows = [
        (at, 0.9 * min(step, stop - at), low + (chord[2 * (n % 2 and n % 3 > 0)] - low) % 12)
        for chord, start, stop in zip(chords, edges[:-1], edges[1:], strict=True)
        for n, at in enumerate(np.arange(start, stop - 0.01, step))
    ]
    return np.c_[rows, rng.normal(90, 6, len(rows))]


def drums(seconds: float, beat: float, rng: Generator) -> np.ndarray:
    """A bar of bass drum, snare, cymbal and some other instrument, over and over."""
    times = np.arange(0, seconds, beat / 4)
    rows = []
    for key, every, offset in [(36, 8, 0), (38, 8, 4), (rng.choice([42, 46, 49, 51]), 2, 0)]:
        bar = (np.arange(16) % every == offset) ^ (rng.random(16) < 0.12)
        rows += [(at, 0.1, key) for at in times[np.resize(bar, len(times))]]
    key = rng.integers(37, 78)
    rows += [(at, 0.1, key) for at in times[np.resize(rng.random(16) < 0.2, len(times))]]
    return np.c_[rows, rng.normal(rng.uniform(60, 105), 10, len(rows))]


def accompany(tune: np.ndarray, ensemble: str, rng: Generator) -> Parts:
    """Each part's program and notes. They lie below the tune, around it, and at times above."""
    _, middles, basses = ENSEMBLES[ensemble]
    beat = float(np.clip(np.median(np.diff(tune[:, 0])) * rng.choice([1, 2]), 0.3, 0.9))
    seconds, span = tune[-1, :2].sum(), beat * rng.choice([1, 2, 2, 4])
    edges = np.arange(tune[0, 0] % span, seconds + span, span)
    chords = harmonise(tune, edges, rng)
    parts = [(int(rng.choice(basses)), _bass(chords, edges, beat, rng))]
    for _ in range(rng.integers(1, 4)):
        low = int(np.clip(rng.normal(52, 9), 40, 76))
        parts.append((int(rng.choice(middles)), _figure(chords, edges, beat, low, rng)))
    if rng.random() < {"pop": 0.8, "band": 0.5, "orchestra": 0.15}.get(ensemble, 0):
        parts.append((DRUMS, drums(seconds, beat, rng)))
    return parts
