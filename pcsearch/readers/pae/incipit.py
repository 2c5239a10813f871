"""The music of one Plaine & Easie incipit. Versions 1 and 2 differ in no symbol but `7.`."""

from __future__ import annotations

import dataclasses
import functools
import re
from dataclasses import dataclass, field

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.readers.notation import (
    Bar,
    Note,
    bars_to_notes,
    check_bars,
    check_chord,
    check_letters,
    letter_to_pitch,
    unfold,
)

_LENGTHS = dict(zip("0912486357", (16 / 2**step for step in range(10)), strict=True))
_ACCIDENTALS = {"x": 1, "xx": 2, "b": -1, "bb": -2, "n": 0}
_SYMBOL = re.compile(
    r"""(?P<note>[A-G])
    |(?P<octave>'{1,4}|,{1,3})|(?P<lengths>(?:\d\.{0,4})++)|(?P<accidental>xx?|bb?|n)
    |(?P<bar>:?//?:?)|(?P<bars>=\d{0,4})|(?P<close>(?:;\d{1,2})?\))
    |(?P<clef>%[A-Za-z][-+*:]\d)
    |(?P<key>\$\[?(?:[xbn][A-G\[\]]*+)*+)
    |(?P<time>@(?:[co][./]{0,2})?(?:\d{1,2}(?:/(?:16|32|64|\d))?)?(?:\|\d{1,2}/(?:16|\d))*+)
    |(?P<chord>\^(?=[',xbnA-Gtp]{1,500}+>))
    |(?P<mark>qq|[-+_^>(gqyr!fi])|(?P<silent>[\s{}tpu?]|~[?+t]|;pe2?)|(?P<unknown>.)""",
    re.VERBOSE,
)
#: What word processors make of the octave signs.
_PLAIN = str.maketrans({"’": "'", "‘": "'", "´": "'", "`": "'", "”": "''", '"': "''", "–": "-"})
#: In version 1, this length marks a neume, which has none.
_NEUME = "7."


@dataclass
class _Incipit:
    bars: list[Bar] = field(default_factory=lambda: [Bar(1)])
    key: dict[str, int] = field(default_factory=dict)
    accidentals: dict[int, int] = field(default_factory=dict)
    bar_length: float = 0
    octave: int = 4
    #: The rhythm, which starts again when it runs out.
    lengths: tuple[float, ...] = (1.0,)
    events: int = 0
    count: int = 0
    accidental: str = ""
    grace: str = ""
    graces: int = 0
    #: Whether the next note joins the last; and whether a version 2 chord is open.
    in_chord: bool = False
    enclosed: bool = False
    neumes: bool = True
    last: list[tuple[int, Note]] = field(default_factory=list)
    #: Where "(" stood: the offset, the notes so far, and the length written just before it.
    group: tuple[float, int, float] | None = None
    group_events: int = 0
    #: The offsets and notes at the "!" signs.
    figure: list[tuple[float, int]] = field(default_factory=list)


def text_to_notes(text: str, *, strict: bool = True) -> Notes:
    """An incipit, which may start with a clef, a key and a time: `%G-2 $xF @3/4 '4G8AB`.

    Unless `strict`, stray punctuation is passed over.

    >>> text_to_notes("'4C8DE").onset
    array([0.  , 0.5 , 0.75])
    """
    check_letters(text)
    state = _Incipit(neumes=";pe2" not in text)
    text = text.translate(_PLAIN)
    before = None
    for found in _SYMBOL.finditer(text):
        kind, symbol = found.lastgroup, found[0]
        if kind == "unknown" and (strict or symbol.isalpha() or symbol in "#♯♭"):
            raise ReadError(
                f"{symbol!r} has no meaning in Plaine & Easie. Notes are the capitals A to G; "
                "x before one is a sharp and b a flat, and - is a rest."
            )
        if kind == "note":
            _add_note(state, symbol)
        elif symbol == "(":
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
    if kind == "chord":
        state.enclosed = True
    elif kind == "octave":
        state.octave = 3 + len(symbol) if symbol[0] == "'" else 4 - len(symbol)
    elif kind == "lengths":
        state.lengths = (1.0,) if symbol == _NEUME and state.neumes else _rhythm(symbol)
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


@functools.lru_cache(256)
def _rhythm(symbol: str) -> tuple[float, ...]:
    values = re.findall(r"(\d)(\.*)", symbol)
    return tuple(_LENGTHS[str(int(digit))] * (2 - 0.5 ** len(dots)) for digit, dots in values)


def _read_mark(state: _Incipit, mark: str) -> None:
    bar = state.bars[-1]
    if mark == "-":
        _advance(state)
        state.last, state.in_chord = [], False
    elif mark == "+":
        for _, note in state.last:
            note.tied = True
    elif mark == "_":  # a tie, and the note or chord that ends it
        start, length, held = bar.length, _advance(state), state.last
        state.last = [(natural, Note(start, length, note.pitch)) for natural, note in held]
        bar.notes += [note for _, note in state.last]
        _count_copies(state, len(held))
        for _, note in held:
            note.tied = True
    elif mark in "^>":
        state.in_chord, state.enclosed = mark == "^", False
    elif mark in ("g", "q", "qq", "y", "r"):
        state.grace = "qq" if mark == "y" else mark.strip("r")
    elif mark == "!":
        state.figure = [*state.figure[: len(state.figure) % 2], (bar.length, len(bar.notes))]
    elif mark == "f" and len(state.figure) == 2:
        (start, first), (end, last) = state.figure
        _copy(state, bar.notes[first:last], start, end)
    elif mark == "i" and len(state.bars) > 1:
        _copy(state, state.bars[-2].notes, 0, state.bars[-2].length)


def _count_copies(state: _Incipit, count: int) -> None:
    state.count += count
    if state.count > limits.QUERY_NOTES:
        raise ReadError(f"An incipit's repeats can add up to {limits.QUERY_NOTES:,} notes.")


def _copy(state: _Incipit, notes: list[Note], start: float, end: float) -> None:
    bar = state.bars[-1]
    _count_copies(state, len(notes))
    copies = [dataclasses.replace(n, offset=n.offset - start + bar.length) for n in notes]
    bar.notes += copies
    if copies and state.last:  # a tie that follows starts from the copy
        ends = copies[-len(state.last) :]
        state.last = [(natural, copy) for (natural, _), copy in zip(state.last, ends, strict=False)]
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
    state.accidental, state.in_chord = "", state.enclosed
    state.grace = state.grace if state.grace == "qq" else ""
