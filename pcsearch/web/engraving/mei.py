"""A `Sheet` as MEI: note values, ties, tuplets, beams and the accidentals that need printing."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from pcsearch.readers.notation.spelling import fifths_to_key
from pcsearch.web.engraving.sheet import Chord, Head, Sheet, Voice
from pcsearch.web.engraving.spelling import written

_SIGNS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "x"}
_TIES = {(False, True): "i", (True, True): "m", (True, False): "t"}
#: Lengths, longest first, with their MEI value and dots.
_VALUES = [
    (Fraction(4, value) * (Fraction(3, 2) if dots else 1), value, dots)
    for value in (1, 2, 4, 8, 16, 32, 64, 128)
    for dots in (1, 0)
]
#: The sign to print before a note, by the note's start and index.
Signs = dict[tuple[Fraction, int], str]


class _Symbol(NamedTuple):
    """One printed value of a chord. `tuplet` is 1 outside a tuplet."""

    chord: Chord
    value: int
    dots: int
    tuplet: int


def sheet_to_mei(sheet: Sheet) -> str:
    root = Element("mei", {"xmlns": "http://www.music-encoding.org/ns/mei", "meiversion": "5.0"})
    score = root
    for tag in ("music", "body", "mdiv", "score"):
        score = SubElement(score, tag)
    signature = f"{abs(sheet.fifths)}{'s' if sheet.fifths > 0 else 'f'}" if sheet.fifths else "0"
    group = SubElement(SubElement(score, "scoreDef", keysig=signature), "staffGrp")
    if len(sheet.bass) > 1:
        group.attrib |= {"symbol": "brace" if len(sheet.bass) == 2 else "bracket"}
        group.attrib |= {"bar.thru": "true"}
    for n, bass in enumerate(sheet.bass, 1):
        clef = {"clef.shape": "F" if bass else "G", "clef.line": "4" if bass else "2"}
        SubElement(group, "staffDef", clef, n=str(n), lines="5")
    section = SubElement(score, "section")
    for measure in sheet.measures:
        bar = SubElement(section, "measure", metcon="false")
        bar.attrib |= {"right": "invis"} if measure.number is None else {"n": str(measure.number)}
        for n, voices in enumerate(measure.staves, 1):
            staff = SubElement(bar, "staff", n=str(n))
            signs = _signs(voices, sheet.fifths, every=measure.number is None)
            for k, voice in enumerate(voices, 1):
                layer = SubElement(staff, "layer", n=str(k))
                _write_voice(layer, voice, measure.pulse, signs, "space" if k > 1 else "rest")
    return tostring(root, "unicode")


def _signs(voices: list[Voice], fifths: int, *, every: bool) -> Signs:
    """An accidental lasts through the bar, on its own line, in both voices.

    Music with no bars gets `every` sharp and flat, as an earlier one may be out of sight.
    """
    key, signs = fifths_to_key(fifths), {}
    in_force: dict[tuple[str, int], int] = {}
    for chord in sorted(itertools.chain(*voices), key=lambda chord: chord.start):
        for head in chord.graces + chord.heads:
            if head.spelling is not None and not head.tied_back:
                letter, alter, octave = written(head.pitch, head.spelling)
                if alter != in_force.get((letter, octave), key[letter]) or (every and alter):
                    signs[chord.start, head.index] = _SIGNS[alter]
                    in_force[letter, octave] = alter
    return signs


def _odd_part(beats: Fraction) -> int:
    """Of the denominator: 3 for a triplet's length, and 1 for a plain one."""
    return beats.denominator // (beats.denominator & -beats.denominator)


def _in_time_of(tuplet: int) -> int:
    return 1 << (tuplet.bit_length() - 1)


def _symbols(chord: Chord) -> Iterator[_Symbol]:
    """A length that no one value has is written as tied values."""
    values = list(_values(chord.start, chord.start + chord.length))
    for k, (start, value, dots, tuplet) in enumerate(values):
        back, on = k > 0, k + 1 < len(values)
        heads = tuple(
            replace(head, tied_back=head.tied_back or back, tied_on=head.tied_on or on)
            for head in chord.heads
        )
        part = replace(chord, start=start, heads=heads, graces=() if back else chord.graces)
        yield _Symbol(part, value, dots, tuplet)


def _values(start: Fraction, end: Fraction) -> Iterator[tuple[Fraction, int, int, int]]:
    """Each value's start, MEI value, dots and tuplet. One that leads into a tuplet, or out of it,
    is cut at the beat, unless it is a single value itself."""
    tuplet = _odd_part(end - start)
    scale = Fraction(_in_time_of(tuplet), tuplet)
    left = (end - start) / scale
    beat = Fraction(math.floor(start) + 1)
    if tuplet > 1 and beat < end and all(length != left for length, _, _ in _VALUES):
        yield from itertools.chain(_values(start, beat), _values(beat, end))
        return
    while left > 0:
        length, value, dots = next((v for v in _VALUES if v[0] <= left), _VALUES[-1])
        yield start, value, dots, tuplet
        start, left = start + length * scale, left - length


def _runs(symbols: list[_Symbol], pulse: Fraction) -> list[list[_Symbol]]:
    """What shares a beam or a tuplet. A run ends with its pulse, but never inside a tuplet."""
    runs: list[list[_Symbol]] = []
    for symbol in symbols:
        start, first = symbol.chord.start, runs[-1][0] if runs else None
        inside = symbol.tuplet > 1 and _odd_part(start) > 1
        same_pulse = first and start // pulse == first.chord.start // pulse
        if first and first.tuplet == symbol.tuplet and (inside or same_pulse):
            runs[-1].append(symbol)
        else:
            runs.append([symbol])
    return runs


def _write_voice(layer: Element, voice: Voice, pulse: Fraction, signs: Signs, rest: str) -> None:
    symbols = [symbol for chord in voice for symbol in _symbols(chord)]
    for run in _runs(symbols, pulse):
        parent, tuplet = layer, run[0].tuplet
        if tuplet > 1:
            ratio = {"num": str(tuplet), "numbase": str(_in_time_of(tuplet))}
            parent = SubElement(layer, "tuplet", ratio | {"bracket.visible": "false"})
        for flagged, some in itertools.groupby(run, lambda s: s.value > 4 and bool(s.chord.heads)):
            group = list(some)
            beam = SubElement(parent, "beam") if flagged and len(group) > 1 else parent
            for symbol in group:
                _write_symbol(beam, symbol, signs, rest)


def _write_symbol(parent: Element, symbol: _Symbol, signs: Signs, rest: str) -> None:
    chord = symbol.chord
    time = {"dur": str(symbol.value)}
    time |= {"dots": "1"} if symbol.dots else {}
    time |= {} if chord.timed else {"stem.visible": "false"}

    def note(head: Head) -> dict[str, str]:
        return _note(head, signs.get((chord.start, head.index)))

    graces = (
        SubElement(parent, "beam") if len(chord.graces) > 1 and parent.tag != "beam" else parent
    )
    for head in chord.graces:
        SubElement(graces, "note", note(head), dur="16", grace="acc")
    if not chord.heads:
        SubElement(parent, rest, time)
    elif len(chord.heads) == 1:
        SubElement(parent, "note", note(chord.heads[0]) | time)
    else:
        stack = SubElement(parent, "chord", time)
        for head in chord.heads:
            SubElement(stack, "note", note(head))


def _note(head: Head, sign: str | None) -> dict[str, str]:
    """Verovio passes `type` on as a class of the SVG element."""
    found = {"type": f"n{head.index}"}
    if head.spelling is None:
        return found | {"pname": "b", "oct": "4", "head.shape": "x"}
    letter, _, octave = written(head.pitch, head.spelling)
    found |= {"pname": letter.lower(), "oct": str(min(max(octave, 0), 9))}
    if tie := _TIES.get((head.tied_back, head.tied_on)):
        found["tie"] = tie
    return found | ({"accid": sign} if sign else {})
