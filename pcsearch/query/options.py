"""The options: one table for the parser, completion and help."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from pcsearch.notes.words import shown, text_to_fraction
from pcsearch.query.notations import FORMS
from pcsearch.query.syntax import Span

RANKERS = ("auto", "passage", "melody", "lcs", "si", "sk", "sy", "sd", "sbdg", "sbdl")


_CLOCK = re.compile(r"(\d{1,6}:)?(?(1)(?:[0-5]?\d:)?[0-5]?\d|\d{1,9})(?:\.\d{1,20})?")
_RANGE = re.compile(r"\.\.\.?|[-–…]")
_SWITCH = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}


@dataclass(frozen=True)
class Option:
    """`values` are examples, for completion. `read` raises ValueError on a wrong value."""

    name: str
    values: tuple[str, ...]
    help: str
    expected: str
    read: Callable[[str], Any]


def _count(text: str) -> int:
    number = text_to_fraction(text, 10**9)
    if number.denominator != 1 or not number:
        raise ValueError(text)
    return int(number)


def _window(text: str) -> Fraction:
    number = text_to_fraction(text, 10_000)
    if number < Fraction(1, 1000):
        raise ValueError(text)
    return number


def _seconds(text: str) -> float:
    if not _CLOCK.fullmatch(text):
        raise ValueError(text)
    return float(sum(Fraction(x) * 60**place for place, x in enumerate(text.split(":")[::-1])))


def _range(read: Callable[[str], float]) -> Callable[[str], tuple[Any, Any]]:
    def read_range(text: str) -> tuple[Any, Any]:
        if text.startswith("-"):
            raise ValueError(text)
        first, last = (read(side) if side else None for side in _RANGE.split(text))
        if first is None and last is None:
            raise ValueError(text)
        if first is not None and last is not None and first > last:
            raise ValueError(text)
        return first, last

    return read_range


def _one_of(choices: dict[str, Any]) -> Callable[[str], Any]:
    def read_choice(text: str) -> Any:
        if text not in choices:
            raise ValueError(text)
        return choices[text]

    return read_choice


_TABLE = (
    Option("top", ("10", "50"), "How many hits to show.", "a whole number from 1 up", _count),
    Option(
        "rank",
        RANKERS,
        "Which ranker to use. auto suits every query.",
        f"one of {', '.join(RANKERS)}",
        _one_of({name: name for name in RANKERS}),
    ),
    Option(
        "transpose",
        ("on", "off"),
        "off finds the music only in the key given.",
        "on or off",
        _one_of(_SWITCH),
    ),
    Option(
        "at",
        ("start", "anywhere"),
        "start finds the music only where a piece begins.",
        "start or anywhere",
        _one_of({"start": True, "anywhere": False, "any": False}),
    ),
    Option(
        "notes",
        ("1..100",),
        "Use only these notes of a file or piece, counted from 1.",
        "a first and a last note, counted from 1, such as 1..100",
        _range(_count),
    ),
    Option(
        "time",
        ("0:30..1:00",),
        "Use only this stretch of a file or piece.",
        "a start and a later end, such as 0:30..1:00",
        _range(_seconds),
    ),
    Option(
        "candidates",
        ("all", "300"),
        "How many pieces to rescore. all scans every piece.",
        "all, or a whole number from 1 up",
        lambda text: text if text == "all" else _count(text),
    ),
    Option(
        "y",
        ("2",),
        "Divide the score by (ln length)^y. Implies rank=sy.",
        "a number from 0 to 100, such as 1.7",
        lambda text: float(text_to_fraction(text, 100)),
    ),
    Option(
        "window",
        ("1.1",),
        "Score windows of 2 x this x the query's length. Implies rank=sd.",
        "a number from 0.001 to 10000, such as 1.1",
        _window,
    ),
)

#: What may be written `name=value`.
OPTIONS = {option.name: option for option in _TABLE}
#: These pick part of one file or piece, and mean nothing for other music.
RANGE_OPTIONS = ("notes", "time")


def did_you_mean(word: str, known: Iterable[str], template: str = "{}") -> str:
    """A sentence, with a space before it, that offers the nearest known word; or nothing."""
    near = difflib.get_close_matches(word[:100], list(known), 1)
    return f" Did you mean {template.format(near[0])}?" if near else ""


def read_option(name: Span, value: Span, known: dict[str, Option] = OPTIONS) -> tuple[str, Any]:
    key, text = name.text.lower(), value.text.strip().lower()
    if key not in known:
        if key in FORMS:
            raise name.error(f"Write this with a colon, as in {key}:{FORMS[key][0]}.")
        advice = did_you_mean(key, known, "{}=") or (
            f" The options are {', '.join(known)}. A filter takes a colon, as in composer:bach."
        )
        raise name.error(f"{shown(name.text)} is not an option.{advice}")
    option = known[key]
    try:
        return key, option.read(text)
    except ValueError:
        advice = did_you_mean(text, filter(str.isalpha, option.values))
        raise value.error(f"{key} must be {option.expected}, not {shown(text)}.{advice}") from None
