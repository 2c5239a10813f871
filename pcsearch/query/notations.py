"""The quoted notations, such as `abc:` and `contour:`, each to a `Pattern`."""

from __future__ import annotations

import importlib
import re
from collections.abc import Callable

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.notes.words import shown
from pcsearch.query.music import check_count, runs_to_pattern
from pcsearch.query.pattern import ANY, Pattern
from pcsearch.query.spelling import degree_speller, solfege_speller
from pcsearch.query.syntax import Span

_TYPOGRAPHY = str.maketrans("‘’′“”\xa0\u202f−–", "'''\"\"  --")
_STEP = re.compile(r"[+-]?[^\s,;|+-]+|[+-]")
_DIRECTIONS = {"U": 1, "D": -1, "R": 0, "S": 0}


def _from_reader(name: str, value: Span) -> Pattern | None:
    reader = importlib.import_module(f"pcsearch.readers.{name}")
    try:
        notes = reader.text_to_notes(value.text.translate(_TYPOGRAPHY))
    except ReadError as error:
        raise value.error(str(error)) from None
    check_count(len(notes), value)
    return Pattern.from_notes(notes) if len(notes) else None


def _line(pitch: np.ndarray, contour: np.ndarray | None = None) -> Pattern:
    count = len(pitch)
    chord = np.arange(count, dtype=np.int32)
    return Pattern(pitch.astype(np.int16), pitch != ANY, chord, np.full(count, np.nan), contour)


def _intervals(value: Span) -> Pattern | None:
    steps = [0]
    for found in _STEP.finditer(value.raw.translate(_TYPOGRAPHY)):
        if not re.fullmatch(r"[+-]?[0-9]{1,3}", found[0]):
            raise value.part(*found.span()).error(
                f"{shown(found[0])} is not an interval. Give semitones, such as +2, 0 or -5."
            )
        steps.append(int(found[0]))
        check_count(len(steps), value)
    if len(steps) == 1:
        return None
    heights = np.cumsum(steps)
    low, high = int(heights.min()), int(heights.max())
    if high - low > 127:
        raise value.error("These intervals span more than ten octaves. Check their + and - signs.")
    return _line(heights + min(max(60, -low), 127 - high))


def _contour(value: Span) -> Pattern | None:
    if wrong := re.search(r"[^UDRSudrs\s,|*-]|(?<=[UDRSudrs])[\s,|-]*+\*", value.raw):
        raise value.part(wrong.end() - 1, wrong.end()).error(
            "A contour is * for the first note, then U (up), D (down) or R (repeat) for each next."
        )
    steps = [0] + [_DIRECTIONS[sign] for sign in value.raw.upper() if sign in _DIRECTIONS]
    check_count(len(steps), value)
    return _line(np.full(len(steps), ANY), np.array(steps, np.int8)) if steps[1:] else None


#: Each gives None if the value holds no notes.
NOTATIONS: dict[str, Callable[[Span], Pattern | None]] = {
    "abc": lambda value: _from_reader("abc", value),
    "pae": lambda value: _from_reader("pae", value),
    "solfege": lambda value: runs_to_pattern([value], solfege_speller(value.raw)),
    "degrees": lambda value: runs_to_pattern([value], degree_speller(value.raw)),
    "intervals": _intervals,
    "contour": _contour,
}
