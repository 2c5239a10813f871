"""Note names and MIDI pitches. Middle C is C4, pitch 60."""

from __future__ import annotations

import re

LETTERS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
ACCIDENTALS = {"#": 1, "♯": 1, "x": 2, "𝄪": 2, "b": -1, "B": -1, "♭": -1, "𝄫": -2, "♮": 0}
#: A regular expression, without groups, for what may stand between a letter and its octave.
ACCIDENTAL = r"(?:♮?(?:[#♯]{1,2}|[bB♭]{1,2}|[x𝄪𝄫])|♮)?"

_NAME = re.compile(rf"([A-Ga-g])({ACCIDENTAL})(-1|[0-9])?")
_SHARP_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_FLAT_NAMES = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")


def accidental_to_semitones(accidental: str) -> int:
    return sum(ACCIDENTALS[sign] for sign in accidental)


def name_to_pitch(name: str) -> tuple[int, bool]:
    """A name's MIDI pitch and True; or, if it has no octave, its pitch class and False.

    The octave is the letter's, so Cb4 lies just below C4.

    >>> name_to_pitch("Cb4"), name_to_pitch("f♯")
    ((59, True), (6, False))
    """
    found = _NAME.fullmatch(name)
    if not found:
        raise ValueError(f"{name!r} is not a note name such as C, F# or Bb3")
    letter, accidental, octave = found.groups()
    semitones = LETTERS[letter.upper()] + accidental_to_semitones(accidental)
    if octave is None:
        return semitones % 12, False
    pitch = semitones + 12 * (int(octave) + 1)
    if not 0 <= pitch <= 127:
        raise ValueError(f"{name} is outside the range of notes, C-1 to G9")
    return pitch, True


def pitch_to_name(pitch: int, octave: bool = True, *, flats: bool = False) -> str:
    """The name of a MIDI pitch; or, without `octave`, of its pitch class.

    >>> pitch_to_name(61), pitch_to_name(10, False, flats=True)
    ('C#4', 'Bb')
    """
    if not 0 <= pitch <= 127:
        raise ValueError(f"{pitch} is not a MIDI pitch, from 0 to 127")
    register, pitch_class = divmod(int(pitch), 12)
    name = (_FLAT_NAMES if flats else _SHARP_NAMES)[pitch_class]
    return f"{name}{register - 1}" if octave else name
