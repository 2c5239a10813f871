"""Chord symbols and Roman numerals. A chord is a root, as a pitch class, and a *kind*: one bit for
its triad, and perhaps one for its seventh."""

from __future__ import annotations

import re

from pcsearch.notes.names import accidental_to_semitones, name_to_pitch, pitch_to_name
from pcsearch.notes.words import shown

MAJOR, MINOR, DIMINISHED, AUGMENTED = 1, 2, 4, 8
MINOR_SEVENTH, MAJOR_SEVENTH, DIMINISHED_SEVENTH = 16, 32, 64
TRIADS = MAJOR | MINOR | DIMINISHED | AUGMENTED

#: Each kind's semitones above the root, and what may follow the root's name. The first is shown.
KINDS = {
    MAJOR: ((0, 4, 7), ("", "M", "maj")),
    MINOR: ((0, 3, 7), ("m", "min", "mi")),
    DIMINISHED: ((0, 3, 6), ("dim", "o", "°", "º")),
    AUGMENTED: ((0, 4, 8), ("aug", "+")),
    MAJOR | MINOR_SEVENTH: ((0, 4, 7, 10), ("7", "dom7")),
    MAJOR | MAJOR_SEVENTH: ((0, 4, 7, 11), ("maj7", "M7", "Maj7", "ma7", "Δ", "Δ7", "∆", "∆7")),
    MINOR | MINOR_SEVENTH: ((0, 3, 7, 10), ("m7", "min7", "mi7")),
    DIMINISHED | MINOR_SEVENTH: ((0, 3, 6, 10), ("m7b5", "m7♭5", "ø", "ø7", "Ø", "Ø7")),
    DIMINISHED | DIMINISHED_SEVENTH: ((0, 3, 6, 9), ("dim7", "o7", "°7", "º7")),
}
_SUFFIXES = {suffix: kind for kind, (_, suffixes) in KINDS.items() for suffix in suffixes}
_SYMBOL = re.compile(r"([A-Ga-g][#b♯♭]?)(.*?)(/[A-Ga-g][#b♯♭]?)?")
_NUMERAL = re.compile(r"([#b♯♭]?)(VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)([^/]*)(?:/(.+))?")
_DEGREES = ("i", "ii", "iii", "iv", "v", "vi", "vii")
_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10))
_RULE = "Write chords as C, Dm, G7, Fmaj7, Bdim, Bm7b5 or Eaug, or as numerals: ii V7 I, viio, V/V."


def is_numeral(word: str) -> bool:
    return bool(_NUMERAL.fullmatch(word))


def is_minor_tonic(word: str) -> bool:
    found = _NUMERAL.fullmatch(word)
    return bool(found and found.group(1, 2, 4) == ("", "i", None))


def word_to_chord(word: str, *, minor: bool = False) -> tuple[int, int]:
    """The root and the kind, or ValueError. Numerals are of C major, or with `minor` of C minor.

    >>> word_to_chord("Dm"), word_to_chord("V7/V")
    ((2, 2), (2, 17))
    """
    if found := _NUMERAL.fullmatch(word):
        return _numeral_to_chord(word, found, minor)
    found = _SYMBOL.fullmatch(word)
    if found and found[3]:
        raise ValueError(f"A chord is found over any bass, so leave out {shown(found[3])}.")
    if not found or found[2] not in _SUFFIXES:
        raise ValueError(f"{shown(word)} is not a triad or a seventh chord. {_RULE}")
    return name_to_pitch(found[1])[0], _SUFFIXES[found[2]]


def _numeral_to_chord(word: str, found: re.Match[str], minor: bool) -> tuple[int, int]:
    sign, numeral, suffix, target = found.groups()
    if re.search(r"(?:6|64|65|43|42|2)$", suffix):
        raise ValueError(
            f"A chord is found in any inversion, so write {shown(word)} as V or V7 is."
        )
    if numeral.islower() and suffix in ("", "7"):
        suffix = f"m{suffix}"
    if suffix not in _SUFFIXES or (target and ("/" in target or not is_numeral(target))):
        raise ValueError(f"{shown(word)} is not a triad or a seventh chord. {_RULE}")
    kind, degree, tonic = _SUFFIXES[suffix], _DEGREES.index(numeral.lower()), 0
    if target:
        tonic, tonic_kind = word_to_chord(target, minor=minor)
        minor = not tonic_kind & MAJOR
    # A sign alters the major scale's degree, and in minor a diminished chord's root is raised.
    is_lowered = minor and not sign and not kind & DIMINISHED
    root = tonic + _SCALES[is_lowered][degree] + accidental_to_semitones(sign)
    return root % 12, kind


def chord_to_symbol(root: int, kind: int) -> str:
    """With its seventh, if it has just one."""
    suffix = KINDS.get(kind, KINDS[kind & TRIADS])[1][0]
    return pitch_to_name(root, False, flats=root in (3, 8, 10)) + suffix
