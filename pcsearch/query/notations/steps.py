"""A tune as the steps between its notes: intervals, or Parsons code."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from pcsearch.notes.words import shown
from pcsearch.query.music import check_count
from pcsearch.query.notations.notation import Music, Notation, joined, shaped_as
from pcsearch.query.pattern import ANY, Pattern
from pcsearch.query.syntax import Span

_MINUSES = str.maketrans("−–", "--")
_STEP = re.compile(r"[+-]?[^\s,;|+-]+|[+-]")
_DIRECTIONS = {"U": 1, "D": -1, "R": 0, "S": 0}


def _line(pitch: np.ndarray, contour: np.ndarray | None = None) -> Pattern:
    count = len(pitch)
    chord = np.arange(count, dtype=np.int32)
    return Pattern(pitch.astype(np.int16), pitch != ANY, chord, np.full(count, np.nan), contour)


def _intervals(value: Span) -> Pattern | None:
    steps = [0]
    for found in _STEP.finditer(value.raw.translate(_MINUSES)):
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


def _read_intervals(runs: Sequence[Span]) -> list[Music]:
    return [Music("intervals", _intervals(runs[0]))]


def _guess_intervals(runs: Sequence[Span]) -> list[Music]:
    """A sign tells intervals from degrees. A hyphen between digits is no sign."""
    is_signed = re.search(r"\+|(?<!\S)[-−]\d", runs[0].raw)
    return [_read_intervals(runs)[0]._replace(doubt=0)] if is_signed and not runs[1:] else []


def _read_contour(runs: Sequence[Span]) -> list[Music]:
    return [Music("Parsons code", _contour(runs[0]))]


def _guess_contour(runs: Sequence[Span]) -> list[Music]:
    """With no star, D and R alone are a note and a rest, and "dur" is a word."""
    code = re.sub(r"[^*A-Z]", "", joined(runs).upper())
    is_code = code.startswith("*") or ("U" in code and len(code) > 3)
    return _read_contour(runs) if is_code and not runs[1:] else []


INTERVALS = Notation(
    "intervals",
    '"+2 +2 -4"',
    "Semitones from each note to the next.",
    _read_intervals,
    guess=_guess_intervals,
    accepts=shaped_as("INTERVALS"),
    words=re.compile(r"[^\s,;|]+"),
    keyless=True,
)
CONTOUR = Notation(
    "contour",
    '"*UUDR"',
    "Up, down or repeat from each note to the next.",
    _read_contour,
    guess=_guess_contour,
    accepts=shaped_as("PARSONS"),
    keyless=True,
)
