"""Clauses to a `Query`, with defaults filled in and contradictions refused."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from typing import Any

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes.words import WORD
from pcsearch.query.music import runs_to_pattern
from pcsearch.query.notations import NOTATIONS
from pcsearch.query.options import FORMS, RANGE_OPTIONS, read_option
from pcsearch.query.query import Filter, Query, Range
from pcsearch.query.spelling import spell_letters
from pcsearch.query.syntax import Clause, Span, text_to_clauses

_BOUND = r"(-?\d{1,18}(?:\.\d{1,18})?)?"
_RANGE = re.compile(rf"{_BOUND}(?:\.\.\.?|…){_BOUND}")
_YEARS = re.compile(r"(\d{4})[-–](\d{4})")
_KEYLESS = ("degrees", "intervals", "contour")


def parse(text: str) -> Query:
    """Read a query, or raise `QueryError`. No file is opened.

    >>> parse("E5 D#5 E5 top=3").pattern.pitch
    array([76, 75, 76], dtype=int16)
    """
    if not isinstance(text, str):
        raise QueryError('A query is text, such as "C D E top=5".')
    options: dict[str, Any] = {}
    places: dict[str, Span] = {}
    runs, forms, filters = [], [], []
    for clause in list(text_to_clauses(text)):
        if clause.kind == "MUSIC":
            runs.append(clause.name)
        elif clause.kind == "OPTION":
            name, value = read_option(clause.name, clause.values[0])
            options[name], places[name] = value, clause.name
        elif form_name(clause):
            forms.append(clause)
        else:
            filters.append(_filter(clause))

    music = _music(runs, forms)
    ranking = _ranking(options, places)
    _check_music(options, places, form_name(forms[0]) if forms else "", music, ranking["rank"])
    return Query(
        text,
        filters=tuple(filters),
        top=options.get("top", Query.top),
        transpose=options.get("transpose", Query.transpose),
        candidates=options.get("candidates"),
        at_start=options.get("at", Query.at_start),
        note_range=options.get("notes"),
        time_range=options.get("time"),
        **music,
        **ranking,
    )


def form_name(clause: Clause) -> str:
    """Which of `FORMS` a `name:value` clause is, or nothing. A quoted name is always a field."""
    name = clause.name.text.lower().replace("è", "e")
    return name if name in FORMS and not clause.name.quoted else ""


def _music(runs: list[Span], forms: list[Clause]) -> dict[str, Any]:
    if not forms:
        return {"pattern": runs_to_pattern(runs, spell_letters)}
    clause = forms[0]
    name, value = form_name(clause), clause.values[0]
    example = f"{name}:{FORMS[name][0]}"
    if len(forms) > 1:
        raise forms[1].name.error(f"A query takes one piece of music, and {name}: has given it.")
    for run in runs:
        if word := WORD.search(run.raw):
            raise run.part(*word.span()).error(
                f"A query takes one piece of music, and {name}: has given it. "
                f"If this is part of it, put it all in quotes, as in {example}."
            )
    if clause.negated:
        raise clause.name.error(f"{name}: gives the music to look for, so it takes no minus.")
    if len(clause.values) > 1:
        raise clause.values[1].error(f"{name}: takes one value. Put it in quotes, as in {example}.")
    if name == "like":
        if not re.fullmatch(r"#?[0-9]{1,18}", value.text):
            raise value.error(f"like: takes the id of a stored piece, as in {example}.")
        return {"like": int(value.text.lstrip("#"))}
    if name == "file":
        if not value.text.strip() or "\0" in value.text:
            raise value.error(f"file: takes the path of a file, as in {example}.")
        return {"file": value.text}
    pattern = NOTATIONS[name](value)
    if pattern is None:
        raise value.error(f"There are no notes here. An example is {example}.")
    return {"pattern": pattern}


def _ranking(options: dict[str, Any], places: dict[str, Span]) -> dict[str, Any]:
    y, window = options.get("y"), options.get("window")
    rank = options.get("rank") or ("sd" if window else "auto" if y is None else "sy")
    for name, rankers in (("window", ("sd",)), ("y", ("sy", "sd"))):
        if name in options and rank not in rankers:
            raise places[name].error(
                f"{name}= goes with rank={' or '.join(rankers)}, not rank={rank}. Leave one out."
            )
    if rank == "sy" and y is None:
        y = 2.0
    if rank == "sd" and window is None:
        window = Fraction(11, 10)
    return {"rank": rank, "y": y, "window": window}


def _check_music(
    options: dict[str, Any], places: dict[str, Span], form: str, music: dict[str, Any], rank: str
) -> None:
    for name in RANGE_OPTIONS:
        if name in options and music.get("pattern") is not None:
            raise places[name].error(f"{name}= picks part of a file: or like:, not of typed notes.")
    if form in _KEYLESS and options.get("transpose") is False:
        raise places["transpose"].error(f"{form}: names no key, so leave out transpose=off.")
    if form == "contour" and rank not in ("auto", "melody"):
        place = next(places[name] for name in ("rank", "window", "y") if name in places)
        raise place.error(f"rank={rank} needs pitches, and contour: has none. Leave this out.")


def _filter(clause: Clause) -> Filter:
    name = clause.name
    if re.search(r"(?:^|\s)[-−–]\s+$", name.query[max(0, name.start - 8) : name.start]):
        raise name.error("To leave pieces out, put the minus right before the field's name.")
    values = tuple(_filter_value(value, name.text.lower()) for value in clause.values)
    return Filter(name.text, values, clause.negated, name.start, name.end)


def _filter_value(value: Span, field: str) -> str | Range:
    text = value.text
    if not text.strip():
        raise value.error("This filter is empty. Give it a word, or * for any value.")
    if len(text) > limits.FILTER_CHARACTERS:
        raise value.error(f"A filter's value can have {limits.FILTER_CHARACTERS:,} characters.")
    if value.quoted:
        return text
    if value.query[value.start - 1] not in ":|" and re.match(r"-?\w\w+[:=]\S", text):
        raise value.error("The filter before this has no value. If this is the value, quote it.")
    if field == "path":
        return text
    found = _RANGE.fullmatch(text) or (field in ("year", "date") and _YEARS.fullmatch(text))
    if found and any(found.groups()):
        least, greatest = float(found[1] or -math.inf), float(found[2] or math.inf)
        if least > greatest:
            raise value.error(f"Put the smaller number first, as in {found[2]}..{found[1]}.")
        return Range(least, greatest)
    if re.search(r"^[<>]|\d\.\.|\.\.\d", text):
        raise value.error("Write a range of numbers as 1900..1950, 1900.. or ..1950.")
    return text
