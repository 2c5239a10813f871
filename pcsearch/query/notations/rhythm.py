"""A rhythm with no pitches."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from pcsearch.notes.words import read_word, shown
from pcsearch.query.music import check_count
from pcsearch.query.notations.notation import Music, Notation
from pcsearch.query.pattern import ANY, Pattern
from pcsearch.query.syntax import Span

_VALUES = {"w": 4, "h": 2, "q": 1, "e": 0.5, "s": 0.25, "♩": 1, "♪": 0.5}


def _beats(word: str) -> float:
    if word == "?":
        return math.nan
    if value := _VALUES.get(word.rstrip(".").lower()):
        return value * (2 - 0.5 ** word.count("."))
    return read_word(f"r:{word}", lambda _: ())[1]


def _read(runs: Sequence[Span]) -> list[Music]:
    lengths: list[float] = []
    for found in re.finditer(r"[^\s,;|]+", runs[0].raw):
        is_rest = found[0].lower().startswith("r:")
        try:
            beats = _beats(found[0][2 * is_rest :])
        except ValueError:
            raise (
                runs[0]
                .part(*found.span())
                .error(
                    f"{shown(found[0])} is not a length. Give beats, such as 2, 0.5 or 1/3; "
                    "w, h, q, e or s, with dots; or a rest, such as r:1."
                )
            ) from None
        if not is_rest:
            lengths.append(beats)
        elif lengths:
            lengths[-1] += beats
        check_count(len(lengths), runs[0])
    count = len(lengths)
    if np.isfinite(lengths).sum() < 2:
        raise runs[0].error('A rhythm needs two lengths or more, as in rhythm:"1 1/2 1/2".')
    pitch, chord = np.full(count, ANY, np.int16), np.arange(count, dtype=np.int32)
    gap = np.array([*lengths[:-1], math.nan])
    return [Music("a rhythm", Pattern(pitch, pitch != ANY, chord, gap, last_length=lengths[-1]))]


RHYTHM = Notation("rhythm", '"3/4 1/4 1 2"', "A rhythm alone: each note's beats.", _read)
