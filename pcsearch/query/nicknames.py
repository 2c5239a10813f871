"""The Moonlight Sonata is filed as Op. 27 No. 2: other wordings of a query, by `nicknames.txt`."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from pathlib import Path

from pcsearch.query.lexicon import KINDS, SMALL_WORDS
from pcsearch.text.folding import SOUND_LETTERS, words_to_sounds
from pcsearch.text.keys import encode, text_to_words

#: A title that has the words themselves comes first, then the work, then the set that holds it.
_WORK, _SET = 0.97, 0.9


def other_wordings(words: list[str]) -> Iterator[tuple[list[str], list[str], float]]:
    """What a nickname among the words stands for, the other words, and how well that can fit."""
    marks = _marks(words)
    for name, entries in _table():
        if name.issubset(marks):
            rest = [w for w, mark in zip(words, marks, strict=True) if mark not in name]
            rest = [w for w in rest if w not in SMALL_WORDS or w in ("op", "no")]
            for entry in entries:
                yield entry, rest, _WORK
                if entry[-4::2] == ["op", "no"]:
                    yield entry[:-2], rest, _SET


def _marks(words: list[str]) -> list[bytes]:
    """What a word has in common with its other spellings."""
    keys = [encode(KINDS.get(word, (word,))[0]) for word in words]
    return [
        re.sub(rb"(.)\1|s$", rb"\1", sound) if len(key) >= SOUND_LETTERS else key
        for key, sound in zip(keys, words_to_sounds(keys), strict=True)
    ]


@functools.cache
def _table() -> list[tuple[frozenset[bytes], list[list[str]]]]:
    table = []
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            names, entries = ([text_to_words(t) for t in s.split("|")] for s in line.split("="))
            for name in names:
                table.append(
                    (frozenset(_marks([w for w in name if w not in SMALL_WORDS])), entries)
                )
    return table
