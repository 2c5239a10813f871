"""The options that only `find` has."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from pcsearch import limits
from pcsearch.notes.words import text_to_fraction
from pcsearch.query import OPTIONS, Option

FORMS = ("original", "inversion", "retrograde", "retrograde-inversion")
VOICES = ("outer", "top", "bass", "any")


def _choice(choices: tuple[str, ...]) -> Callable[[str], str]:
    return lambda text: choices[choices.index(text)]


def _forms(text: str) -> tuple[str, ...]:
    named = FORMS if text == "all" else set(map(_choice(FORMS), re.split("[,;]", text)))
    return tuple(form for form in FORMS if form in named)


def _beats(text: str) -> tuple[float, ...]:
    beats = tuple(float(text_to_fraction(beat, 1000)) for beat in re.split("[,;]", text))
    if min(beats) < 1:
        raise ValueError(text)
    return beats


def _errors(text: str) -> int:
    return range(limits.PATTERN_ERRORS + 1).index(int(text))


def _percent(text: str) -> float:
    return float(text_to_fraction(text.removesuffix("%"), 1000))


def _option(
    name: str, values: tuple[str, ...], text: str, read: Any = None, kind: str = ""
) -> Option:
    return Option(name, values, text, kind or " or ".join(values), read or _choice(values))


_TABLE = (
    _option(
        "errors",
        ("1", "2"),
        "Allow so many wrong, missing or extra notes.",
        _errors,
        f"a whole number from 0 to {limits.PATTERN_ERRORS}",
    ),
    _option("voice", VOICES, "Where to look: each part's outer lines, top, bass or any voice."),
    _option("intervals", ("exact", "diatonic"), "diatonic lets major be minor."),
    _option("rhythm", ("on", "off"), "off ignores the lengths.", OPTIONS["transpose"].read),
    _option(
        "tolerance",
        ("10", "50"),
        "By how many percent the tempo may vary.",
        _percent,
        "a percentage from 0 to 1000",
    ),
    _option(
        "forms",
        (*FORMS, "all"),
        "Which forms of the pattern to find.",
        _forms,
        f"all, or some of {','.join(FORMS)}",
    ),
    _option(
        "beat",
        ("1", "1,3"),
        "Where in the bar it starts, in quarter notes from 1.",
        _beats,
        "beats counted from 1, such as 1,3 or 2.5",
    ),
)

PATTERN_OPTIONS = {option.name: option for option in _TABLE}
#: Those of `search` that mean the same in `find`.
SHARED_OPTIONS = ("transpose", "notes", "time")
