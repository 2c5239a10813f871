"""Single lines drawn out of polyphony."""

from __future__ import annotations

import numpy as np

from pcsearch.notes.notes import Notes
from pcsearch.notes.standardise import notes_to_chords

_HELD_BACK = 6  # how many earlier top notes may still cover one


def top_line(notes: Notes) -> np.ndarray:
    """Indices of each chord's highest note, unless a higher one sounds through most of it."""
    return _uncovered(notes, np.flatnonzero(np.diff(notes_to_chords(notes), append=-1)), 1)


def bass_line(notes: Notes) -> np.ndarray:
    """As `top_line`, for the lowest notes."""
    return _uncovered(notes, np.flatnonzero(np.diff(notes_to_chords(notes), prepend=-1)), -1)


def _uncovered(notes: Notes, outer: np.ndarray, side: int) -> np.ndarray:
    pitch, onset = side * notes.pitch[outer].astype(np.int64), notes.onset[outer]
    end, heard = (
        onset + notes.duration[outer],
        onset + np.clip(notes.duration[outer] / 2, 0.05, 0.2),
    )
    covered = np.zeros(len(outer), bool)
    for back in range(1, _HELD_BACK + 1):
        covered[back:] |= (pitch[:-back] > pitch[back:] + 2) & (end[:-back] > heard[back:])
    return outer[~covered]
