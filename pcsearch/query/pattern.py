"""The music of a query, in the one form that rankers take."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from pcsearch.notes import Notes, notes_to_chords
from pcsearch.notes.words import ANY as ANY


@dataclass(frozen=True, eq=False)
class Pattern:
    """One entry a note, with chords flattened upward and rests left out.

    pitch    int16: a MIDI pitch where `octave` is set, else a pitch class; or `ANY`
    octave   bool: the note's octave is known
    chord    int32: the note's chord number, from 0, never falling
    gap      float64: time from the note's chord to the next, rests included, in any one unit;
             NaN where unknown
    contour  int8, only for `contour:`: the direction into each note (1, 0 or -1; the first is 0)
    notes    the notes themselves, where the music came from a file or a piece
    last_length  of the last note, as `gap` is of the others
    kinds    only for `chords:`, whose pitches are roots: each one's kind, from `notes/chords.py`
    """

    pitch: np.ndarray
    octave: np.ndarray
    chord: np.ndarray
    gap: np.ndarray
    contour: np.ndarray | None = None
    notes: Notes | None = None
    last_length: float = math.nan
    kinds: np.ndarray | None = None

    @property
    def is_rhythm(self) -> bool:
        """A rhythm alone."""
        return self.contour is None and bool((self.pitch == ANY).all())

    @classmethod
    def from_notes(cls, notes: Notes) -> Pattern:
        chord = notes_to_chords(notes)
        onsets = np.minimum.reduceat(notes.onset, np.flatnonzero(np.diff(chord, prepend=-1)))
        gap = np.diff(onsets, append=np.nan)[chord]
        octave = np.ones(len(notes), bool)
        return cls(notes.pitch.astype(np.int16), octave, chord.astype(np.int32), gap, notes=notes)

    def heights(self) -> np.ndarray:
        """Pitches in which a note with no octave takes the one nearest to the note before."""
        steps = np.diff(self.pitch, prepend=self.pitch[0]).astype(np.int64)
        steps = np.where(self.octave & np.roll(self.octave, 1), steps, (steps + 6) % 12 - 6)
        return np.cumsum(steps) + self.pitch[0]

    def __len__(self) -> int:
        return len(self.pitch)
