"""Plaine & Easie, the code of RISM's incipits: on one line, as `@data:` records, or as JSON."""

from __future__ import annotations

import dataclasses
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.readers.files import read_text, text_to_lines
from pcsearch.readers.headers import to_reading
from pcsearch.readers.notation import (
    Bar,
    Note,
    bars_to_notes,
    check_bars,
    check_chord,
    check_letters,
    check_notes,
    letter_to_pitch,
    unfold,
)
from pcsearch.readers.reading import Reading, with_faults

_LENGTHS = dict(zip("0912486357", (16 / 2**step for step in range(10)), strict=True))
_ACCIDENTALS = {"x": 1, "xx": 2, "b": -1, "bb": -2, "n": 0}
_SYMBOL = re.compile(
    r"""(?P<clef>%[A-Za-z][-+*:]\d)
    |(?P<key>\$(?:[xbn][A-G\[\]]*+)*+)
    |(?P<time>@(?:[co][./]?)?(?:\d{1,2}(?:/(?:16|32|\d))?)?)
    |(?P<octave>'{1,4}|,{1,3})|(?P<lengths>(?:\d\.{0,4})++)|(?P<accidental>xx?|bb?|n)
    |(?P<note>[A-G])|(?P<bars>=\d{0,4})|(?P<bar>:?//?:?)|(?P<close>(?:;\d{1,2})?\))
    |(?P<mark>qq|[-+_^(gqr!fi])|(?P<silent>[\s{}tp?]|~[?+t])|(?P<unknown>.)""",
    re.VERBOSE,
)


@dataclass
class _Incipit:
    bars: list[Bar] = field(default_factory=lambda: [Bar(1)])
    key: dict[str, int] = field(default_factory=dict)
    accidentals: dict[int, int] = field(default_factory=dict)
    bar_length: float = 0
    octave: int = 4
    #: The rhythm, which starts again when it runs out.
    lengths: list[float] = field(default_factory=lambda: [1.0])
    events: int = 0
    count: int = 0
    accidental: str = ""
    grace: str = ""
    graces: int = 0
    in_chord: bool = False
    last: list[tuple[int, Note]] = field(default_factory=list)
    #: Where "(" stood: the offset, the notes so far, and the length written just before it.
    group: tuple[float, int, float] | None = None
    group_events: int = 0
    #: The offsets and notes at the "!" signs.
    figure: list[tuple[float, int]] = field(default_factory=list)


def read(path: Path) -> list[Reading]:
    text = read_text(path, limits.TEXT_BYTES)
    if re.match(r'\s*\{\s*"', text):
        try:
            record = {name: str(value or "") for name, value in json.loads(text).items()}
        except (ValueError, RecursionError) as error:
            raise ReadError(f"This is not valid Plaine & Easie in JSON: {error}.") from None
        incipits = [(1, _record_to_text(record))]
    elif "@data:" in text:
        incipits, record = [], {}
        for number, line in enumerate(text_to_lines(text), 1):
            if found := re.search(r"@(\w+):(.*)", line):
                record[found[1]] = found[2].strip()
                if found[1] == "data":
                    incipits.append((number, _record_to_text(record)))
                    record = {}
    else:
        incipits = [(n, line) for n, line in enumerate(text_to_lines(text), 1) if line.strip()]
    readings, faults, count = [], [], 0
    for number, incipit in incipits or [(1, "")]:
        try:
            readings.append(to_reading(text_to_notes(incipit), "pae", {}))
        except ReadError as error:
            faults.append(f"Line {number}: {error}")
        else:
            check_notes(count := count + len(readings[-1].notes))
    return with_faults(readings, faults)


def _record_to_text(record: dict[str, str]) -> str:
    return f"${record.get('keysig', '')} @{record.get('timesig', '')} {record.get('data', '')}"


def text_to_notes(text: str) -> Notes:
    """An incipit, which may start with a clef, a key and a time: `%G-2 $xF @3/4 '4G8AB`.

    >>> text_to_notes("'4C8DE").onset
    array([0.  , 0.5 , 0.75])
    """
    check_letters(text)
    state = _Incipit()
    text = text.replace("’", "'").replace("‘", "'")
    before = None
    for found in _SYMBOL.finditer(text):
        kind, symbol = found.lastgroup, found[0]
        if kind == "unknown":
            raise ReadError(
                f"{symbol!r} has no meaning in Plaine & Easie. Notes are the capitals A to G; "
                "x before one is a sharp and b a flat, and - is a rest."
            )
        if symbol == "(":
            # A length on each side of the bracket: the first is that of the whole group.
            inner = re.match(r"[{',]*\d", text[found.end() : found.end() + 8])
            total = state.lengths[0] if before == "lengths" and inner else 0
            bar = state.bars[-1]
            state.group, state.group_events = (bar.length, len(bar.notes), total), 0
        elif kind == "mark":
            _read_mark(state, symbol)
        else:
            _read_symbol(state, kind, symbol)
        before = before if kind in ("silent", "octave") else kind
    if len(state.bars) > 1 and state.bars[0].length < state.bar_length - 1e-6:
        for bar in state.bars:
            bar.number -= 1
    return bars_to_notes(unfold(state.bars))


def _read_symbol(state: _Incipit, kind: str | None, symbol: str) -> None:
    bar = state.bars[-1]
    if kind == "note":
        _add_note(state, symbol)
    elif kind == "octave":
        state.octave = 3 + len(symbol) if symbol[0] == "'" else 4 - len(symbol)
    elif kind == "lengths":
        values = re.findall(r"(\d)(\.*)", symbol)
        state.lengths = [_LENGTHS[str(int(d))] * (2 - 0.5 ** len(dots)) for d, dots in values]
        state.events = 0
    elif kind == "accidental":
        state.accidental = symbol
    elif kind == "key":
        signs = re.findall(r"([xbn])([^xbn]*)", symbol)
        state.key = {letter: _ACCIDENTALS[sign] for sign, letters in signs for letter in letters}
    elif kind == "time":
        meter = re.search(r"(\d+)/([1-9]\d?)", symbol)
        state.bar_length = 4 * int(meter[1]) / int(meter[2]) if meter else 4 * ("c" in symbol)
    elif kind == "bars":
        bar.length += int(symbol[1:] or 1) * (state.bar_length or 4)
        bar.number += int(symbol[1:] or 1) - 1
        state.last = []
    elif kind == "bar":
        bar.times = 2 * symbol.startswith(":")
        if bar.length:
            state.bars.append(Bar(bar.number + 1))
            check_bars(len(state.bars))
        state.bars[-1].opens |= symbol.endswith(":")
        state.accidentals, state.group, state.figure = {}, None, []
    elif kind == "close" and state.group:
        (start, first, total), state.group = state.group, None
        count = int(symbol[1:-1] or 3)
        if state.group_events > 1 and count and bar.length > start:  # around one note, a fermata
            usual = 1.5 if count in (2, 4) else 2 ** (count.bit_length() - 1) / count
            scale = total / (bar.length - start) if total else usual
            for note in bar.notes[first:]:
                note.offset, note.length = (
                    start + (note.offset - start) * scale,
                    note.length * scale,
                )
            bar.length = start + (bar.length - start) * scale


def _read_mark(state: _Incipit, mark: str) -> None:
    bar = state.bars[-1]
    if mark == "-":
        _advance(state)
        state.last = []
    elif mark in "+_":
        for _, note in state.last:
            note.tied = True
    elif mark == "^":
        state.in_chord = True
    elif mark in ("g", "q", "qq", "r"):
        state.grace = mark.strip("r")
    elif mark == "!":
        state.figure = [*state.figure[: len(state.figure) % 2], (bar.length, len(bar.notes))]
    elif mark == "f" and len(state.figure) == 2:
        (start, first), (end, last) = state.figure
        _copy(state, bar.notes[first:last], start, end)
    elif mark == "i" and len(state.bars) > 1:
        _copy(state, state.bars[-2].notes, 0, state.bars[-2].length)


def _copy(state: _Incipit, notes: list[Note], start: float, end: float) -> None:
    bar = state.bars[-1]
    state.count += len(notes)
    if state.count > limits.QUERY_NOTES:
        raise ReadError(f"An incipit's repeats can add up to {limits.QUERY_NOTES:,} notes.")
    bar.notes += [dataclasses.replace(n, offset=n.offset - start + bar.length) for n in notes]
    bar.length += end - start


def _advance(state: _Incipit) -> float:
    length = state.lengths[state.events % len(state.lengths)]
    state.bars[-1].length += length
    state.events, state.group_events, state.graces = state.events + 1, state.group_events + 1, 0
    return length


def _add_note(state: _Incipit, letter: str) -> None:
    bar, natural = state.bars[-1], letter_to_pitch(letter, state.octave)
    if state.accidental:
        state.accidentals[natural] = _ACCIDENTALS[state.accidental]
    pitch = natural + state.accidentals.get(natural, state.key.get(letter, 0))
    for before, held in () if state.accidental else state.last:
        if held.tied and before == natural:
            pitch = held.pitch
    if state.in_chord and state.last:
        note = dataclasses.replace(state.last[-1][1], pitch=pitch)
        state.last.append((natural, note))
        check_chord(len(state.last))
    else:
        note = Note(bar.length, 0, pitch)
        if state.grace:
            note.grace = state.graces = state.graces + 1
        else:
            note.length = _advance(state)
        state.last = [(natural, note)]
    bar.notes.append(note)
    state.accidental, state.in_chord = "", False
    state.grace = state.grace if state.grace == "qq" else ""
