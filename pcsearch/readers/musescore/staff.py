"""The measures of one MuseScore staff, added to the score's bars.

From version 3, a measure holds a <voice> for each voice, and a line says how far it reaches.
Before that, <tick> sets the time, and tuplets and the ends of lines go by id.
"""

from __future__ import annotations

import bisect
import math
import re
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from pcsearch.readers.notation import NOISE, Bar, Join, Note, check_notes, digits_to_ending
from pcsearch.readers.xml import to_number

_LENGTHS = {"long": 16, "breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5}
_LENGTHS |= {name: 4 / int(name[:-2]) for name in ("16th", "32nd", "64th", "128th", "256th")}
_LENGTHS |= {"512th": 4 / 512, "1024th": 4 / 1024}
_GRACE = re.compile(r"acciaccatura|appoggiatura|grace\d+(after)?")
#: Semitones, by an octave line's name, or in old files its number.
_OTTAVAS = {"8va": 12, "8vb": -12, "15ma": 24, "15mb": -24, "22ma": 36, "22mb": -36}
_OTTAVAS |= {"0": 12, "1": 24, "2": -12, "3": -24}

#: A bar's place in the score, and an offset in it.
_Time = tuple[int, float]


@dataclass
class _Line:
    """A volta or an octave line."""

    element: Element
    start: _Time
    end: _Time | None = None


@dataclass
class Staff:
    part: int
    bars: list[Bar]
    ticks_a_quarter: float
    silent: bool
    meter: float = 4
    #: How much faster than written it runs, under a time signature of its own.
    stretch: float = 1
    place: int = 0
    bar_start: float = 0
    now: float = 0
    graces: int = 0
    after_graces: list[Element] = field(default_factory=list)
    #: The ratios of the open tuplets, and before version 3 of each tuplet by id.
    tuplets: list[float] = field(default_factory=list)
    tuplets_by_id: dict[str, float] = field(default_factory=dict)
    lines: list[_Line] = field(default_factory=list)
    lines_by_id: dict[str, _Line] = field(default_factory=dict)
    #: For each bar, its notes as written; and for a bar that repeats one, how far back that is.
    written: list[list[Note]] = field(default_factory=list)
    repeats: dict[int, int] = field(default_factory=dict)

    def read(self, measures: list[Element], count: int) -> int:
        """`count` is of the score's notes so far, and is returned with this staff's."""
        for place, measure in enumerate(measures):
            self.place = place
            self._read_measure(measure, self.bars[place])
        self._apply_lines()
        for place, bar in enumerate(self.bars[: len(measures)]):
            if 0 < (back := self.repeats.get(place, 0)) <= place:
                self.written[place] = self.written[place - back]
            check_notes(count := count + len(self.written[place]))
            bar.notes += () if self.silent else self.written[place]
        return count

    def _read_measure(self, measure: Element, bar: Bar) -> None:
        self.written.append([])
        bar.opens |= measure.find("startRepeat") is not None
        for end in measure.iterfind("endRepeat"):
            bar.times = int(to_number(end.text, 2))
        for sign in (*measure.iter("RepeatMeasure"), *measure.iter("MeasureRepeat")):
            # It stands for a group of bars, each of which is numbered.
            count = min(4, int(to_number(sign.findtext("subtype"), 1)))
            first = self.place + 1 - int(to_number(measure.findtext("measureRepeatCount"), 1))
            self.repeats |= dict.fromkeys(range(first, first + count), count)
        for voice in measure.findall("voice") or [measure]:
            self.now, self.graces, self.tuplets = 0, 0, []
            for element in voice:
                self._read_element(element, bar)
        bar.length = bar.length or _fraction(measure.get("len")) or self.meter
        if "len" not in measure.attrib and measure.find("nominalTimesig") is not None:
            bar.length = self.now or bar.length  # an upbeat in version 1
        self.bar_start += bar.length

    def _read_element(self, element: Element, bar: Bar) -> None:
        tag = element.tag
        if tag in ("Chord", "Rest"):
            self._read_event(element)
        elif tag == "location":
            self.now = max(0, self.now + _fraction(element.findtext("fractions")))
        elif tag == "tick":
            self.now = max(0, to_number(element.text) / self.ticks_a_quarter - self.bar_start)
        elif tag == "TimeSig":
            self.stretch = _ratio(element, "stretchN", "stretchD")
            old = element.find("den") is not None
            written = _ratio(element, "nom1", "den") if old else _ratio(element, "sigN", "sigD")
            self.meter = 4 * written / self.stretch
        elif tag == "Tuplet":
            ratio = _ratio(element, "normalNotes", "actualNotes")
            if "id" in element.attrib:
                self.tuplets_by_id[element.attrib["id"]] = ratio * self._tuplet_of(element)
            else:
                self.tuplets = [*self.tuplets[-8:], ratio]
        elif tag == "endTuplet":
            del self.tuplets[-1:]
        elif tag == "Tempo":
            bar.tempos.append((self.now, 60 * to_number(element.findtext("tempo"))))
        else:
            self._read_line(element)

    def _tuplet_of(self, element: Element) -> float:
        return self.tuplets_by_id.get(element.findtext("Tuplet", ""), 1)

    def _read_event(self, event: Element) -> None:
        grace = next(filter(None, (_GRACE.fullmatch(e.tag) for e in event.iter())), None)
        if grace and grace[1]:  # it is stored before its note, last first, but played after
            self.after_graces.append(event)
        elif grace:
            self._add_grace(event)
        else:
            dots = min(4, max(0, to_number(event.findtext("dots"))))
            value = _LENGTHS.get(event.findtext("durationType", ""), self.meter * self.stretch)
            length = _fraction(event.findtext("duration")) or value * (2 - 0.5**dots)
            length *= math.prod(self.tuplets) * self._tuplet_of(event) / self.stretch
            self._add_notes(event, max(0, length), 0)
            self.now, self.graces = self.now + max(0, length), 0
            while self.after_graces:
                self._add_grace(self.after_graces.pop())

    def _add_grace(self, chord: Element) -> None:
        self.graces += 1
        self._add_notes(chord, 0, self.graces)

    def _add_notes(self, chord: Element, length: float, grace: int) -> None:
        for note in chord.iterfind("Note"):
            if note.findtext("play") == "0" or note.findtext("head") in ("slash", "5"):
                continue
            pitch = int(to_number(note.findtext("pitch"), 60))
            ends = note.find("Spanner[@type='Tie']/prev") is not None
            marks = (grace, note.find(".//Tie") is not None, Join.MARKED if ends else Join.IF_NEXT)
            self.written[-1].append(Note(self.now, length, pitch, self.part, *marks))

    def _read_line(self, element: Element) -> None:
        here = (self.place, self.now)
        if element.tag in ("Volta", "Ottava"):
            self.lines.append(_Line(element, here))
            self.lines_by_id[element.get("id", "")] = self.lines[-1]
        elif element.tag == "endSpanner" and element.get("id") in self.lines_by_id:
            self.lines_by_id[element.attrib["id"]].end = here
        elif element.tag == "Spanner":
            for line in element.findall("Volta") + element.findall("Ottava"):
                bars = int(to_number(element.findtext("next/location/measures")))
                beats = _fraction(element.findtext("next/location/fractions"))
                self.lines.append(_Line(line, here, (self.place + bars, self.now + beats)))

    def _apply_lines(self) -> None:
        """A line's end is not under it. Of two lines that overlap, the later holds."""
        for tag in ("Volta", "Ottava"):
            lines = sorted((n for n in self.lines if n.element.tag == tag), key=lambda n: n.start)
            for place, notes in enumerate(self.written if lines else ()):
                if tag == "Volta" and (volta := _line_at(lines, (place, 0))) is not None:
                    self.bars[place].ending = digits_to_ending(volta.findtext("endings", ""))
                for at, note in enumerate(notes if tag == "Ottava" else ()):
                    if (ottava := _line_at(lines, (place, note.offset))) is not None:
                        shift = _OTTAVAS.get(ottava.findtext("subtype", "8va"), 0)
                        notes[at] = replace(note, pitch=note.pitch + shift)


def _line_at(lines: list[_Line], time: _Time) -> Element | None:
    time = (time[0], time[1] + NOISE)
    after = bisect.bisect(lines, time, key=lambda line: line.start)
    line = lines[after - 1]
    return line.element if after and time < (line.end or (line.start[0] + 1, 0)) else None


def _fraction(text: str | None) -> float:
    """The quarter notes in a fraction of a whole note, such as 3/8."""
    top, _, bottom = (text or "").partition("/")
    return 4 * to_number(top) / max(1, to_number(bottom, 1))


def _ratio(element: Element, top: str, bottom: str) -> float:
    above, below = (max(1, to_number(element.findtext(tag), 1)) for tag in (top, bottom))
    return above / below
