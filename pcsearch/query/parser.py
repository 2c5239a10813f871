"""Clauses to a `Query`, with defaults filled in and contradictions refused."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from typing import Any

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes.words import WORD
from pcsearch.query.notations import FORMS, NOTATIONS
from pcsearch.query.options import RANGE_OPTIONS, read_option
from pcsearch.query.plain import runs_to_readings
from pcsearch.query.query import Filter, Query, Range
from pcsearch.query.reading import Reading
from pcsearch.query.stretches import is_real_word, looks_like_a_word
from pcsearch.query.syntax import Clause, Span, text_to_clauses

_BOUND = r"(-?\d{1,18}(?:\.\d{1,18})?)?"
_RANGE = re.compile(rf"{_BOUND}(?:\.\.\.?|…){_BOUND}")
_YEARS = re.compile(r"(\d{4})[-–](\d{4})")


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
        if clause.kind == "PLAIN":
            runs.append(clause.name)
        elif clause.kind == "OPTION":
            name, value = read_option(clause.name, clause.values[0])
            options[name], places[name] = value, clause.name
        elif form_name(clause):
            forms.append(clause)
        else:
            filters.append(_filter(clause))

    readings, source = _music(runs, forms)
    ranking = _ranking(options, places)
    faults = [_contradiction(options, places, it, ranking["rank"]) for it in readings]
    if faults and faults[0]:
        raise faults[0]
    readings = [reading for reading, fault in zip(readings, faults, strict=True) if not fault]
    return Query(
        text,
        pattern=readings[0].pattern if readings else None,
        words=readings[0].words if readings else "",
        readings=tuple(readings),
        filters=tuple(filters),
        top=options.get("top", Query.top),
        transpose=options.get("transpose", Query.transpose),
        candidates=options.get("candidates"),
        at_start=options.get("at", Query.at_start),
        note_range=options.get("notes"),
        time_range=options.get("time"),
        **source,
        **ranking,
    )


def form_name(clause: Clause) -> str:
    """Which of `FORMS` a `name:value` clause is, or nothing. A quoted name is always a field."""
    name = clause.name.text.lower().replace("è", "e")
    return name if name in FORMS and not clause.name.quoted else ""


def _music(runs: list[Span], forms: list[Clause]) -> tuple[list[Reading], dict[str, Any]]:
    """The readings of what was typed, and the `file` or `like` if there is one."""
    if not forms:
        return runs_to_readings(runs), {}
    clause = forms[0]
    name, value = form_name(clause), clause.values[0]
    example = f"{name}:{FORMS[name][0]}"
    if len(forms) > 1:
        raise forms[1].name.error(f"A query takes one piece of music, and {name}: has given it.")
    beside = runs_to_readings(runs)[:1]
    words = beside[0].words if beside else ""
    if beside and (beside[0].pattern or not any(_is_word(w, name) for w in WORD.findall(words))):
        run = next(run for run in runs if WORD.search(run.raw))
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
        return beside, {"like": int(value.text.lstrip("#"))}
    if name == "file":
        if not value.text.strip() or "\0" in value.text:
            raise value.error(f"file: takes the path of a file, as in {example}.")
        return beside, {"file": value.text}
    label, pattern, _ = NOTATIONS[name].read([value])[0]
    if pattern is None:
        raise value.error(f"There are no notes here. An example is {example}.")
    return [Reading(pattern, words, name, label, ((value.start, value.end),))], {}


def _is_word(word: str, form: str) -> bool:
    """As opposed to more of the form's music, which lacks its quotes."""
    takers = [NOTATIONS[name] for name in (form, "letters") if name in NOTATIONS]
    is_word = looks_like_a_word if form == "pae" else is_real_word
    return is_word(word) and not any(it.guess and it.accepts(word) for it in takers)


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


def _contradiction(
    options: dict[str, Any], places: dict[str, Span], reading: Reading, rank: str
) -> QueryError | None:
    if reading.pattern is None:
        return None
    form = reading.notation
    for name in RANGE_OPTIONS:
        if name in options:
            return places[name].error(
                f"{name}= picks part of a file: or like:, not of typed notes."
            )
    if NOTATIONS[form].keyless and options.get("transpose") is False:
        return places["transpose"].error(f"{form}: names no key, so leave out transpose=off.")
    if reading.pattern.contour is not None and rank not in ("auto", "melody"):
        place = next(places[name] for name in ("rank", "window", "y") if name in places)
        return place.error(f"rank={rank} needs pitches, and contour: has none. Leave this out.")
    return None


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
