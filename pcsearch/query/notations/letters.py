"""Letter names: English, and German or Dutch."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Sequence

from pcsearch.errors import QueryError
from pcsearch.notes.words import (
    WORD,
    Pitches,
    Speller,
    letters_to_pitches,
    read_word,
)
from pcsearch.query.music import runs_to_pattern
from pcsearch.query.notations.notation import Music, Notation, joined, shaped_as
from pcsearch.query.syntax import Span

_LABEL = "note names"
#: A B in the same case as the letter before it. Bb is always B flat.
_DOUBTFUL_B = re.compile(r"[A-G]B|[a-g]b")
#: Such words show that notes were run together, and that BB is two of them.
_PAIR_OF_NOTES = re.compile(r"\b(?:[A-G][AC-G]|[a-g][ac-g])\b")
_RUN_OF_NOTES = re.compile(r"(?i)(?<![a-z])[a-g#]{3,}+(?![a-z])")
_is_german = shaped_as("GERMAN_NOTE")


def _b_is_a_note(word: str) -> Pitches:
    return letters_to_pitches(word, b_is_flat=False)


def _b_is_a_flat(word: str) -> Pitches:
    return letters_to_pitches(word, b_is_flat=True)


@functools.lru_cache(maxsize=8192)
def _is_letters(word: str) -> bool:
    for spell in (letters_to_pitches, _b_is_a_note):
        with contextlib.suppress(ValueError):
            read_word(word, spell)
            return True
    return False


def _english(runs: Sequence[Span]) -> list[Music]:
    """Where a B may be a note or a flat, both."""
    text = joined(runs)
    if not _DOUBTFUL_B.search(text):
        return [Music(_LABEL, runs_to_pattern(runs, _b_is_a_note), 0)]
    paired = bool(_PAIR_OF_NOTES.search(text))
    try:
        flats = Music(_LABEL, runs_to_pattern(runs, letters_to_pitches), 2 * paired)
    except QueryError:
        flats = Music(_LABEL, runs_to_pattern(runs, _b_is_a_flat), 3)
    if paired or flats.doubt or _RUN_OF_NOTES.search(text):
        with contextlib.suppress(QueryError):  # there is a Db9, but no B9
            return [flats, Music(_LABEL, runs_to_pattern(runs, _b_is_a_note), 1)]
    return [flats]


@functools.cache
def _german_speller(b_is_flat: bool) -> Speller:
    def spell(word: str) -> Pitches:
        name, octave = word.lower().rstrip("0123456789"), word[-1] * word[-1].isdigit()
        if name == "b" and b_is_flat:
            return letters_to_pitches(f"Bb{octave}")
        if not _is_german(word):
            return letters_to_pitches(word)
        sign = "#" if name.endswith("is") else "b"
        return letters_to_pitches(name[0].replace("h", "b") + sign * name.count("s") + octave)

    return spell


def _german(runs: Sequence[Span]) -> list[Music]:
    """B is B flat beside H, and B natural beside the Dutch Bes. With neither it may be either."""
    names = {re.split(r"[\d:]", word)[0].lower() for word in WORD.findall(joined(runs))}
    if not any(map(_is_german, names)):
        return []
    if "b" not in names or any(name.startswith(("h", "bes")) for name in names):
        ways = ["bes" not in names]
    else:
        has_sharps = any(name.endswith("is") for name in names)
        ways = [not has_sharps, has_sharps]
    labels = ("Dutch note names", "German note names")
    return [Music(labels[flat], runs_to_pattern(runs, _german_speller(flat))) for flat in ways]


LETTERS = Notation(
    "letters",
    "E D# E D# E B D C A",
    "Notes are A to G, in either case, with # or b.",
    _english,
    prefixed=False,
    guess=_english,
    accepts=_is_letters,
    least=1,
    least_beside_words=3,
)
GERMAN = Notation(
    "german",
    "B A C H",
    "German or Dutch names, such as Fis and Es.",
    _german,
    prefixed=False,
    guess=_german,
    accepts=lambda word: _is_letters(word) or _is_german(word.partition(":")[0]),
    least=2,
    least_beside_words=4,
    names=("Cis", "Des", "Dis", "Es", "Fis", "Ges", "Gis", "As", "Ais", "Bes"),
)
