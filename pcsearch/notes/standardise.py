"""Standardisation: notes become a string of pitch classes, with chords flattened upward."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from pcsearch.notes.notes import Notes

#: In a performance, a chord is the notes that start at most this long after its first note.
CHORD_MILLISECONDS = 50


def seconds_to_milliseconds(seconds: np.ndarray) -> np.ndarray:
    """Round to microseconds first, so that rounding noise cannot part two equal onsets."""
    return np.rint(np.rint(seconds * 1e6) / 1000).astype(np.int64)


def onsets_to_chords(milliseconds: np.ndarray, *, notated: bool) -> np.ndarray:
    """Number the chords of rising onsets, from 0."""
    spread = 0 if notated else CHORD_MILLISECONDS
    starts = np.ones(len(milliseconds), bool)
    starts[1:] = milliseconds[1:] - milliseconds[:-1] > spread
    if notated:
        return starts.cumsum() - 1
    # A run of close onsets may hold several chords. Walk all such runs at once, a chord a step.
    following = np.searchsorted(milliseconds, milliseconds + spread, side="right")
    front = np.flatnonzero(starts)
    while len(front):
        front = following[front]
        front = front[front < len(starts)]
        front = front[~starts[front]]
        starts[front] = True
    return np.cumsum(starts) - 1


def notes_to_chords(notes: Notes) -> np.ndarray:
    """Each note's chord number, which never falls in standard order."""
    onsets = np.sort(seconds_to_milliseconds(notes.onset), kind="stable")
    return onsets_to_chords(onsets, notated=notes.notated)


def notes_to_pitch_classes(notes: Notes) -> np.ndarray:
    """The piece's string: uint8, with C as 0."""
    return notes.pitch % 12
