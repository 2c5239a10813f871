"""When each bar begins."""

from __future__ import annotations

import numpy as np

from pcsearch.notes.notes import Notes


def bar_lines(notes: Notes) -> tuple[np.ndarray, np.ndarray]:
    """The number and the second of each bar in which a note starts, in the order of playing.

    A bar that opens with a rest is timed from its first note, at the tempo around it.
    """
    if notes.bar is None or not len(notes):
        return np.zeros(0, np.int64), np.zeros(0)
    order = np.argsort(notes.onset, kind="stable")
    bar, onset = notes.bar[order].astype(np.int64), notes.onset[order]
    beat = np.zeros(len(bar)) if notes.beat is None else notes.beat[order].astype(float)
    beats, seconds = np.diff(beat), np.diff(onset)
    new = (np.diff(bar) != 0) | ((beats < -0.5) & (seconds > 0))  # or the same bar again
    firsts, timed = np.flatnonzero(np.r_[True, new]), ~new & (beats > 0.1)
    pace = 0.0
    if timed.any():
        pace = np.interp(onset[firsts], onset[:-1][timed], seconds[timed] / beats[timed])
    earliest = np.r_[0, onset[firsts[1:] - 1]]
    return bar[firsts], np.maximum(onset[firsts] - pace * beat[firsts], earliest)


def bars_between(notes: Notes, start: float, end: float) -> tuple[int, int] | None:
    """The bars of the first and last notes that start in that time, if the notes have bars."""
    inside = np.flatnonzero((notes.onset >= start) & (notes.onset < end))
    if notes.bar is None or not len(inside):
        return None
    return int(notes.bar[inside[0]]), int(notes.bar[inside[-1]])
