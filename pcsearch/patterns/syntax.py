"""The text of a `find` to a `PatternQuery`: a query, with options and signs of its own."""

from __future__ import annotations

import dataclasses
import itertools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes import Notes, notes_to_chords
from pcsearch.patterns.options import PATTERN_OPTIONS, SHARED_OPTIONS
from pcsearch.query import ANY, NOTATIONS, OPTIONS, Pattern, Query, music_of, parse
from pcsearch.query.options import read_option
from pcsearch.query.parser import form_name
from pcsearch.query.reading import Reading
from pcsearch.query.syntax import Span, terminal, text_to_clauses

_ALTERNATIVES = r"\((?P<alternatives>[^()|]*+\|[^()]*+)\)"
_REPEAT = r"\{(?P<least>\d{1,3})(?:, ?(?P<most>\d{1,3}))?\}"
_SIGNS = re.compile(r"[()|]|\{.*")
_CHOICE = re.compile(
    rf"(?:{_ALTERNATIVES}|(?<![^\s,;|)])(?P<word>[^\s,;|(){{}}]++)(?={{))(?:{_REPEAT})?"
)


@dataclass(frozen=True)
class PatternQuery:
    """`query` chooses the pieces. `patterns` are the ways to take the gaps and alternatives, and
    `reading` tells the user what was understood. The rest are the options."""

    query: Query
    patterns: tuple[Pattern, ...]
    reading: str = ""
    errors: int = 0
    voice: str = "outer"
    intervals: str = "exact"
    rhythm: bool = True
    tolerance: float | None = None
    forms: tuple[str, ...] = ("original",)
    beat: tuple[float, ...] = ()

    @property
    def is_chords(self) -> bool:
        return self.patterns[0].kinds is not None


def parse_pattern(text: str, music: Callable[[Query], Notes]) -> PatternQuery:
    """Raises `QueryError`. `music` gives the notes of a query's `like:` or `file:`."""
    if not isinstance(text, str):
        raise QueryError('A pattern is text, such as "C D E errors=1".')
    options, places, choices, bare = _take_own(text)
    plain = list(bare)
    for found in choices:
        plain[found.start() : found.end()] = _SIGNS.sub(lambda it: " " * len(it[0]), found[0])
    try:
        query = parse("".join(plain))
    except QueryError as error:
        raise QueryError(error.message, text, error.start, error.end) from None
    if query.file is not None or query.like is not None:
        notes = query.excerpt(music(query))
        reading = Reading(Pattern.from_notes(_top_line(notes)), query.words, label="notes")
    else:
        reading = _typed(query)
    assert reading.pattern is not None
    patterns = _expand(bare, choices, reading) if choices else [reading.pattern]
    query = dataclasses.replace(
        query, text=text, pattern=patterns[0], words=reading.words, file=None, like=None
    )
    query = dataclasses.replace(query, readings=(), note_range=None, time_range=None)
    said = f"{reading.label}, in {len(patterns)} ways" if choices else reading.music_to_text(text)
    among = f', in pieces with the words "{reading.words}"' if reading.words else ""
    wanted = PatternQuery(query, tuple(patterns), f"Read as {said}{among}.", **options)
    check_pattern(wanted)
    _check_options(wanted, places)
    return wanted


def local_music(notes_of: Callable[[int], Notes]) -> Callable[[Query], Notes]:
    """For `parse_pattern`, where files may be read."""
    return lambda query: music_of(query) if query.like is None else notes_of(query.like)


def _top_line(notes: Notes) -> Notes:
    if notes_to_chords(notes)[-1] + 1 == len(notes) and notes.part is None:
        return notes
    from pcsearch.patterns.lines import notes_to_lines

    drawn = notes_to_lines(notes, "outer")
    lines = [line[line >= 0] for line in np.split(drawn, np.flatnonzero(drawn < 0)[:-1])]
    return notes[max(lines, key=lambda line: notes.pitch[line].mean())]


def _take_own(text: str) -> tuple[dict[str, Any], dict[str, Span], list[re.Match[str]], str]:
    """Our options, their places, the gaps and alternatives; and the text less the options."""
    options, places, plain = {}, {}, list(text)
    choices: list[re.Match[str]] = []
    known = PATTERN_OPTIONS | {name: OPTIONS[name] for name in SHARED_OPTIONS}
    for clause in text_to_clauses(text):
        name = clause.name.text.lower()
        if clause.kind == "OPTION" and clause.values:
            if name in OPTIONS and name not in known:
                raise clause.name.error(f"find gives every occurrence, and takes no {name}=.")
            value = clause.values[0]
            if name not in SHARED_OPTIONS:
                options[name], places[name] = read_option(clause.name, value, known)[1], clause.name
                start, end = clause.name.start, value.end + value.quoted
                plain[start:end] = " " * (end - start)
        elif clause.kind == "PLAIN" and not terminal("ABC_TUNE").match(clause.name.raw):
            choices += _CHOICE.finditer(text, clause.name.start, clause.name.end)
        elif clause.values and form_name(clause) not in ("", "file", "like", "abc", "pae"):
            value = clause.values[0]
            choices += _CHOICE.finditer(f"{' ' * value.start}{value.raw}", value.start)
    choices = [found for found in choices if found["alternatives"] or found["least"]]
    return options, places, choices, "".join(plain)


def _typed(query: Query) -> Reading:
    """Chords come first: they are a reading only where notes are unlikely, as in `C G7 C`."""
    music = [reading for reading in query.readings if reading.pattern is not None]
    if not music:
        raise QueryError(
            "Give a pattern to find: notes, such as G4 F4 E4; chords, such as Dm G7 C; or a "
            'rhythm, such as rhythm:"1 1/2 1/2".'
        )
    return min(music, key=lambda reading: reading.notation != "chords")


def _expand(text: str, choices: list[re.Match[str]], reading: Reading) -> list[Pattern]:
    """Each way to take the choices, read in the notation that suits them all together."""
    edges = [*itertools.chain(*reading.places), choices[0].start(), choices[-1].end()]
    at, slots = min(edges), []
    too_many = Span(text, at, max(edges)).error(
        f"Gaps and alternatives can give {limits.PATTERN_VARIANTS} patterns. Use fewer."
    )
    for found in choices:
        items = (found["alternatives"] or found["word"]).split("|")
        least = int(found["least"] or 1)
        counts = range(least, int(found["most"] or least) + 1)
        if not counts:
            raise Span(text, *found.span()).error("Put the smaller number first, as in ?{1,3}.")
        if sum(len(items) ** count for count in counts) > limits.PATTERN_VARIANTS:
            raise too_many
        ways = [" ".join(way) for n in counts for way in itertools.product(items, repeat=n)]
        slots += [[text[at : found.start()]], ways]
        at = found.end()
    if math.prod(map(len, slots)) > limits.PATTERN_VARIANTS:
        raise too_many
    patterns = []
    for parts in itertools.product(*slots, [text[at : max(edges)]]):
        way = " ".join(" ".join(parts).split())
        read = NOTATIONS[reading.notation].read([Span(way, 0, len(way))])
        pattern = next((it.pattern for it in read if it.label == reading.label), None)
        if pattern is None:
            raise QueryError(f"Each way to take the alternatives must be {reading.label}.", way)
        patterns.append(pattern)
    return patterns


def check_pattern(wanted: PatternQuery) -> None:
    for pattern in wanted.patterns:
        if len(pattern) > limits.PATTERN_NOTES:
            raise QueryError(
                f"A pattern can have {limits.PATTERN_NOTES} notes, not {len(pattern):,}. "
                "Choose a part of a file or a piece with notes=1..12."
            )
        if (np.diff(pattern.chord) == 0).any():
            raise QueryError('A pattern is one line. For harmony, write chords:"C F G7".')


def _check_options(wanted: PatternQuery, places: dict[str, Span]) -> None:
    for pattern in wanted.patterns:
        pitched = np.count_nonzero(pattern.pitch != ANY) or len(pattern)
        if wanted.errors and 2 * wanted.errors >= pitched:
            raise places["errors"].error("errors= must be less than half of the pattern's notes.")
        if pattern.is_rhythm and not wanted.rhythm:
            raise places["rhythm"].error("A rhythm has nothing else to match. Leave this out.")
    for name in ("voice", "intervals", "forms"):
        if wanted.is_chords and name in places:
            raise places[name].error(f"{name}= is for notes, and means nothing for chords.")
    if wanted.reading.startswith("Read as Roman") and not wanted.query.transpose:
        raise QueryError("Numerals name no key, so leave out transpose=off.")
