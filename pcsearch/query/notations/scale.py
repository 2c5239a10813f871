"""Notes by their place in a scale: solfège syllables, degrees and MIDI numbers."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Sequence

from pcsearch.notes.names import ACCIDENTAL, LETTERS, accidental_to_semitones
from pcsearch.notes.words import Pitches, Speller, plain_signs, shown
from pcsearch.query.music import runs_to_pattern
from pcsearch.query.notations.notation import Music, Notation, joined, note_shaped_as
from pcsearch.query.syntax import Span

_SYLLABLES = {"do": 0, "re": 2, "mi": 4, "fa": 5, "sol": 7, "la": 9, "si": 11, "ti": 11}
_SYLLABLES |= {"ut": 0, "doh": 0, "dó": 0, "ré": 2, "ray": 2, "fá": 5, "fah": 5, "so": 7}
_SYLLABLES |= {"soh": 7, "lá": 9, "lah": 9, "di": 1, "ri": 3, "fi": 6, "li": 10}
_SYLLABLES |= {"ra": 1, "me": 3, "se": 6, "le": 8, "te": 10}
_MARKS = r"(['’′]+|_*)"
_SYLLABLE = re.compile(rf"({'|'.join(_SYLLABLES)})({ACCIDENTAL})(?:([0-9])|{_MARKS})")
_DEGREE = re.compile(rf"({ACCIDENTAL})([0-9]){_MARKS}")
_DEGREE_THEN_SIGN = re.compile(rf"([1-9])({ACCIDENTAL}){_MARKS}")
_SCALE = tuple(LETTERS.values())
_MIDDLE_C = 60


def _place(semitones: int, marks: str, marked: bool) -> tuple[int, bool]:
    """Once any note of a tune has an octave mark, those without lie in the middle octave."""
    if not marked:
        return semitones % 12, False
    pitch = _MIDDLE_C + semitones + 12 * (-len(marks) if "_" in marks else len(marks))
    if not 0 <= pitch <= 127:
        raise ValueError("This note is too high or too low. Use fewer octave marks.")
    return pitch, True


def _has_marks(text: str) -> bool:
    return any(mark in text for mark in "'’′_")


def _solfege_speller(text: str) -> Speller:
    """Three syllables differ between traditions, so the others in the text decide.

    Beside ti, si is a raised sol. Beside doh, ray, fah, soh or lah, me and te are not lowered.
    """
    has_ti = bool(re.search(r"\bti", text, re.IGNORECASE))
    is_sol_fa = bool(re.search(r"doh|ray|fah|soh|lah", text, re.IGNORECASE))
    return _solfege(_has_marks(text), has_ti, is_sol_fa)


@functools.cache
def _solfege(marked: bool, has_ti: bool, is_sol_fa: bool) -> Speller:
    syllables = _SYLLABLES | ({"si": 8} if has_ti else {})
    syllables |= {"me": 4, "te": 11} if is_sol_fa else {}

    def spell(word: str) -> Pitches:
        found = _SYLLABLE.fullmatch(unicodedata.normalize("NFC", plain_signs(word).lower()))
        if not found:
            raise ValueError(
                f"{shown(word)} is not a syllable. Use do re mi fa sol la ti (or si), with # or b."
            )
        syllable, accidental, octave, marks = found.groups()
        semitones = syllables[syllable] + accidental_to_semitones(accidental)
        if octave:
            return (_place(semitones + 12 * (int(octave) - 4), "", True),)
        return (_place(semitones, marks, marked),)

    return spell


@functools.cache
def _degrees(marked: bool) -> Speller:
    def spell(word: str) -> Pitches:
        plain = plain_signs(word)
        if found := _DEGREE_THEN_SIGN.fullmatch(plain):
            plain = found[2] + found[1] + found[3]
        degrees = _DEGREE.findall(plain)
        if not degrees or "".join(map("".join, degrees)) != plain:
            raise ValueError(
                f"{shown(word)} is not a degree. Use 1 to 9, as in 1 b3 #4, and 0 to rest."
            )
        pitches = []
        for accidental, degree, marks in degrees:
            if degree == "0":
                continue
            octave, step = divmod(int(degree) - 1, 7)
            semitones = 12 * octave + _SCALE[step] + accidental_to_semitones(accidental)
            pitches.append(_place(semitones, marks, marked))
        return tuple(pitches)

    return spell


def _spell_number(word: str) -> Pitches:
    if not re.fullmatch(r"[0-9]{1,3}", word) or int(word) > 127:
        raise ValueError(f"{shown(word)} is not a MIDI number. Middle C is 60.")
    return ((int(word), True),)


def _read_solfege(runs: Sequence[Span]) -> list[Music]:
    return [Music("solfège", runs_to_pattern(runs, _solfege_speller(joined(runs))))]


def _read_degrees(runs: Sequence[Span]) -> list[Music]:
    return [
        Music("degrees of the scale", runs_to_pattern(runs, _degrees(_has_marks(joined(runs)))))
    ]


def _guess_degrees(runs: Sequence[Span]) -> list[Music]:
    """One number of up to four digits is a year, or the number of a work."""
    return [] if re.fullmatch(r"\s*\d{1,4}\s*", joined(runs)) else _read_degrees(runs)


def _read_numbers(runs: Sequence[Span]) -> list[Music]:
    return [Music("MIDI numbers", runs_to_pattern(runs, _spell_number))]


SOLFEGE = Notation(
    "solfege",
    '"do re mi"',
    "Solfège syllables.",
    _read_solfege,
    guess=_read_solfege,
    accepts=note_shaped_as("SYLLABLE"),
    least_beside_words=4,
    names=("do", "re", "mi", "fa", "sol", "la", "si", "ti"),
)
DEGREES = Notation(
    "degrees",
    '"1 2 3 1"',
    "Degrees of the major scale. 0 is a rest.",
    _read_degrees,
    guess=_guess_degrees,
    accepts=note_shaped_as("DEGREES"),
    keyless=True,
)
MIDI_NUMBERS = Notation(
    "midi",
    "60 62 64 60",
    "MIDI numbers. Middle C is 60.",
    _read_numbers,
    prefixed=False,
    guess=_read_numbers,
    accepts=note_shaped_as("MIDI_NUMBER"),
)
