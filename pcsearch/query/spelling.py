"""One typed word to its pitches: letter names, solfège syllables or scale degrees."""

from __future__ import annotations

import functools
import re
import unicodedata

from pcsearch.notes.names import ACCIDENTAL, LETTERS, accidental_to_semitones
from pcsearch.notes.words import (
    GERMAN,
    RULE,
    Pitches,
    Speller,
    letters_to_pitches,
    plain_signs,
    shown,
    spelling_advice,
)
from pcsearch.query.options import FORMS, OPTIONS

_SYLLABLES = {"do": 0, "re": 2, "mi": 4, "fa": 5, "sol": 7, "la": 9, "si": 11, "ti": 11}
_SYLLABLES |= {"ut": 0, "doh": 0, "dó": 0, "ré": 2, "ray": 2, "fá": 5, "fah": 5, "so": 7}
_SYLLABLES |= {"soh": 7, "lá": 9, "lah": 9, "di": 1, "ri": 3, "fi": 6, "li": 10}
_SYLLABLES |= {"ra": 1, "me": 3, "se": 6, "le": 8, "te": 10}
_MARKS = r"(['’′]+|_*)"
_SYLLABLE = re.compile(rf"({'|'.join(_SYLLABLES)})({ACCIDENTAL})(?:([0-9])|{_MARKS})")
_DEGREE = re.compile(rf"({ACCIDENTAL})([1-9]){_MARKS}")
_DEGREE_THEN_SIGN = re.compile(rf"([1-9])({ACCIDENTAL}){_MARKS}")
_SCALE = tuple(LETTERS.values())
_MIDDLE_C = 60


def spell_letters(word: str) -> Pitches:
    """Letter names, with advice on the rest of the query language for a word that is none."""
    return letters_to_pitches(word, _advice)


def _advice(word: str) -> str:
    lower = word.lower()
    if _SYLLABLE.fullmatch(lower):
        return 'For syllables, write solfege:"do re mi".'
    if lower in OPTIONS:
        return f"For the option, write {lower}={OPTIONS[lower].values[0]}."
    if lower in FORMS:
        return f"Write {lower}:{FORMS[lower][0]}."
    if re.fullmatch(r"[+−]?\d+", lower):
        return 'For numbers, write degrees:"1 2 3" or intervals:"+2 +2".'
    if re.search(r"\w\.[a-z]\w{1,7}\W?$", lower):
        return 'To search with a file, write file:"its path".'
    if re.search(r"[^\W\d]{3}", lower) and not GERMAN.fullmatch(lower):
        return f'{RULE} To look for words, quote them in a filter, as in title:"cello suite".'
    return spelling_advice(word)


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


def solfege_speller(text: str) -> Speller:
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


def degree_speller(text: str) -> Speller:
    return _degrees(_has_marks(text))


@functools.cache
def _degrees(marked: bool) -> Speller:
    def spell(word: str) -> Pitches:
        plain = plain_signs(word)
        if found := _DEGREE_THEN_SIGN.fullmatch(plain):
            plain = found[2] + found[1] + found[3]
        degrees = _DEGREE.findall(plain)
        if not degrees or "".join(map("".join, degrees)) != plain:
            raise ValueError(f"{shown(word)} is not a degree. Use 1 to 9, as in 1 b3 #4 5.")
        pitches = []
        for accidental, degree, marks in degrees:
            octave, step = divmod(int(degree) - 1, 7)
            semitones = 12 * octave + _SCALE[step] + accidental_to_semitones(accidental)
            pitches.append(_place(semitones, marks, marked))
        return tuple(pitches)

    return spell
