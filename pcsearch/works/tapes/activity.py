"""Where a tape has music, and what it has elsewhere."""

from __future__ import annotations

import numpy as np

from pcsearch.listening import loudness
from pcsearch.notes import Notes
from pcsearch.works.tapes.tracks import Kind

RATE = 10  # cells a second
#: Speech is transcribed too, but as notes shorter than this. Mains hum is notes longer than that.
HELD, DRONE = 0.25, 5.0
SMOOTHING, FULL = 3.0, 0.35  # seconds, and the share of two held voices that makes music
BREAK = 1.0  # seconds without a note that part two runs of music
SHORTEST = 3.0  # seconds of a run
QUIET = 30  # decibels below the tape's loud passages
SYLLABLES = 6.5  # decibels by which the loudness of talk varies within two seconds


def music_runs(notes: Notes) -> np.ndarray:
    """Rows of (start, end), in seconds."""
    count = int(notes.seconds * RATE) + 2
    ends = notes.onset + np.minimum(notes.duration, DRONE)

    def voices(which: np.ndarray) -> np.ndarray:
        cells = [(times[which] * RATE).astype(np.int64) for times in (notes.onset, ends)]
        return np.cumsum(
            np.bincount(cells[0], None, count) - np.bincount(cells[1] + 1, None, count)
        )

    heard = voices(np.ones(len(notes), bool)) > 0
    for start, stop in _runs(~heard):
        heard[start:stop] = stop - start < BREAK * RATE and start > 0
    if notes.confidence is not None:
        held = np.minimum(voices(notes.duration >= HELD), 2) / 2
        heard &= _mean_around(held, int(SMOOTHING * RATE / 2)) > FULL
    runs = _runs(heard) / RATE
    return runs[runs[:, 1] - runs[:, 0] >= SHORTEST]


def sounds(levels: np.ndarray | None, start: float, end: float) -> list[tuple[float, float, Kind]]:
    """What is heard in a stretch without music. `levels` is the loudness listener's evidence."""
    if levels is None:
        return [(start, end, "gap")]
    first = min(int(start * loudness.RATE), len(levels) - 1)
    own = levels[first : max(first + 1, int(end * loudness.RATE)), 0].astype(float)
    quiet = np.percentile(levels[:: 1 + len(levels) // 10_000], 90) - QUIET
    mean = _mean_around(own, loudness.RATE)
    spread = np.sqrt(np.maximum(_mean_around(own**2, loudness.RATE) - mean**2, 0))
    silent = _mean_around(own > quiet, loudness.RATE // 2) < 0.1
    kinds = np.where(silent, 0, np.where(spread > SYLLABLES, 1, 2))
    # The kind that is commonest within a few seconds wins, so a breath does not end the talk.
    kinds = np.argmax([_mean_around(kinds == k, 3 * loudness.RATE) for k in range(3)], axis=0)
    parts: list[tuple[float, float, Kind]] = []
    names: tuple[Kind, ...] = ("silence", "talk", "applause")
    for cell in [0, *(np.flatnonzero(np.diff(kinds)) + 1).tolist()]:
        at = start + cell / loudness.RATE
        if parts and at - parts[-1][0] < SHORTEST:
            at = parts.pop()[0]
        if parts and (parts[-1][2] == names[kinds[cell]] or end - at < SHORTEST):
            parts[-1] = (parts[-1][0], end, parts[-1][2])
            continue
        parts[-1:] = [(begin, at, kind) for begin, _, kind in parts[-1:]]
        parts.append((at, end, names[kinds[cell]]))
    return parts


def _runs(mask: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def _mean_around(values: np.ndarray, reach: int) -> np.ndarray:
    sums, at = np.r_[0, np.cumsum(values)], np.arange(len(values))
    first, stop = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(values))
    return np.asarray((sums[stop] - sums[first]) / (stop - first))
