"""Letters and key signatures. A letter is always in upper case."""

from __future__ import annotations

from pcsearch.notes.names import LETTERS

SHARPS_IN_ORDER = "FCGDAEB"


def letter_to_pitch(letter: str, octave: int) -> int:
    return LETTERS[letter] + 12 * (octave + 1)


def fifths_to_key(fifths: int) -> dict[str, int]:
    """The semitones that a signature adds to each letter. Flats are negative fifths."""
    return {letter: (fifths - place + 6) // 7 for place, letter in enumerate(SHARPS_IN_ORDER)}
