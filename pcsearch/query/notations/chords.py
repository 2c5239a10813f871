"""Chord progressions, by symbols or by Roman numerals."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.notes.chords import is_minor_tonic, is_numeral, word_to_chord
from pcsearch.notes.words import ANY, WORD, Pitches
from pcsearch.query.music import runs_to_pattern
from pcsearch.query.notations.notation import Music, Notation, joined
from pcsearch.query.syntax import Span


def _names(runs: Sequence[Span]) -> list[str]:
    return [word.partition(":")[0] for word in WORD.findall(joined(runs)) if word[0] != "?"]


def _read(runs: Sequence[Span]) -> list[Music]:
    """Numerals are of the minor scale if one of them is i."""
    names = _names(runs)
    minor = any(map(is_minor_tonic, names))

    def spell(word: str) -> Pitches:
        root, kind = word_to_chord(word, minor=minor)
        return ((kind << 4 | root, False),)

    if "[" in names:
        raise runs[0].error("Write each chord as a symbol, such as Dm or G7, with no brackets.")
    if (pattern := runs_to_pattern(runs, spell)) is None:
        return [Music("chords", None)]
    named = pattern.pitch != ANY
    roots, kinds = np.where(named, pattern.pitch % 16, ANY), np.where(named, pattern.pitch >> 4, 0)
    label = "Roman numerals" if any(map(is_numeral, names)) else "chord symbols"
    return [Music(label, dataclasses.replace(pattern, pitch=roots, kinds=kinds))]


def _accepts(word: str) -> bool:
    with contextlib.suppress(ValueError):
        return word == "?" or bool(word_to_chord(word.partition(":")[0]))
    return False


def _guess(runs: Sequence[Span]) -> list[Music]:
    """Bare letters are notes, and so are letters that all have the octave 7."""
    names = _names(runs)
    if len(set(map(is_numeral, names))) != 1 or not all(map(_accepts, names)):
        return []
    if any(all(re.fullmatch(rf"[A-Ga-g][#b♯♭]?{end}", n) for n in names) for end in ("", "7")):
        return []
    try:
        return _read(runs)
    except QueryError:
        return []


CHORDS = Notation(
    "chords",
    '"Dm G7 C"',
    "A chord progression, by symbols or by numerals such as ii V I.",
    _read,
    guess=_guess,
    accepts=_accepts,
    least_beside_words=4,
    own_punctuation=True,  # the stroke of V/V parts nothing
)
