"""The events of one MEI layer, with their times."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from pcsearch.readers.mei.links import Links, children, find, tuplet_ratio
from pcsearch.readers.mei.staff import Staff
from pcsearch.readers.notation import NOISE, Join
from pcsearch.readers.xml import to_number

_MENSURAL = ["maxima", "longa", "brevis", "semibrevis", "minima", "semiminima", "fusa", "semifusa"]
_NAMED_LENGTHS = {name: 32 / 2**step for step, name in enumerate(_MENSURAL)}
_NAMED_LENGTHS |= {"long": 16, "breve": 8, "2B": 16, "3B": 24}
_VALUES = {*_NAMED_LENGTHS, *(str(2**step) for step in range(12))}


def value_to_length(value: str) -> float:
    """The quarter notes in a note value such as "8" or "breve"."""
    return _NAMED_LENGTHS.get(value) or 4 / max(0.125, to_number(value, 4))


@dataclass
class Meter:
    bar_length: float = 4
    beat_length: float = 1

    def define(self, values: dict[str, str], prefix: str = "") -> None:
        usual = {"common": "4", "cut": "2"}.get(values.get(f"{prefix}sym", ""), "")
        beats = sum(map(int, re.findall(r"\d{1,4}", values.get(f"{prefix}count", usual))))
        if beats and (unit := to_number(values.get(f"{prefix}unit", usual))) >= 1:
            self.bar_length, self.beat_length = 4 * beats / unit, 4 / unit

    def offset(self, beat: str | None) -> float:
        return max(0, to_number(beat) - 1) * self.beat_length


@dataclass(frozen=True)
class Event:
    """A note, or a change of key."""

    element: Element
    offset: float
    length: float = 0
    grace: int = 0
    tied: bool = False
    join: Join = Join.IF_NEXT


@dataclass
class Layer:
    links: Links
    meter: Meter
    staff: Staff
    #: Before MEI 4, dur.ges is not a note value but ticks, seconds or a ratio.
    old: bool
    events: list[Event] = field(default_factory=list)
    #: Of the notes, chords and rests, by `xml:id`.
    offsets: dict[str, float] = field(default_factory=dict)
    now: float = 0
    length: float = 1
    graces: int = 0
    span: tuple[float, str] = (1, "")
    #: How many bars its repeat sign stands for.
    repeats: int = 0

    def read(self, element: Element, scale: float = 1, grace: bool = False, depth: int = 0) -> None:
        element = self.links.original(element, depth)
        tag = element.tag
        if tag in ("note", "nc", "chord", "tabGrp", "rest", "space"):
            self._read_event(element, scale, grace)
        elif tag == "multiRest":  # an <mRest> lasts as long as the other staves' bar
            self.now += self.meter.bar_length * max(1, to_number(element.get("num"), 1))
        elif tag in ("mRpt", "mRpt2", "multiRpt"):
            self.repeats = {"mRpt": 1, "mRpt2": 2}.get(tag) or int(to_number(element.get("num"), 1))
        elif tag == "halfmRpt":
            self._repeat(self.meter.bar_length / 2)
        elif tag == "beatRpt":
            beats = to_number(element.get("beatdef", element.get("beatDef")), 1)
            self._repeat(max(0, beats) * self.meter.beat_length)
        elif tag == "keySig":
            self.events.append(Event(element, self.now))
        elif tag == "meterSig":
            self.meter.define(element.attrib)
        else:
            # Each note of a two-note tremolo is written with the length of both.
            scale *= tuplet_ratio(element) if tag == "tuplet" else 0.5 if tag == "fTrem" else 1
            for child in children(element):
                self.read(child, scale, grace or tag == "graceGrp", depth + 1)

    def _repeat(self, length: float) -> None:
        first = len(self.events)
        while first and self.events[first - 1].offset > self.now - length - NOISE:
            first -= 1
        self.links.count_copies(len(self.events) - first)
        self.events += [replace(e, offset=e.offset + length) for e in self.events[first:]]
        self.now += length

    def _read_event(self, event: Element, scale: float, grace: bool) -> None:
        notes = [event] if event.tag in ("note", "nc") else find(event, "note")
        names = [element.get("xml:id", "") for element in (event, *notes)]
        self.offsets |= dict.fromkeys(filter(None, names), self.now)
        self.span = next(
            (self.links.tuplets[n] for n in names if n in self.links.tuplets), self.span
        )
        timed = next((element for element in (event, *notes) if "dur" in element.attrib), event)
        scale = tuplet_ratio(event) * (scale if scale != 1 else self.span[0])
        length = self._length(timed, scale)
        if grace or "grace" in event.attrib or "grace" in timed.attrib:
            length, self.graces = 0, self.graces + 1
        else:
            self.graces = 0
        for note in notes:
            marks = note.get("tie", "") + event.get("tie", "")
            ids = {note.get("xml:id"), event.get("xml:id")}
            tied = "i" in marks or "m" in marks or bool(ids & self.links.tied)
            ends = "t" in marks or "m" in marks or bool(ids & self.links.tied_to)
            join = Join.MARKED if ends else Join.IF_NEXT
            if "sameas" not in note.attrib:  # or another layer plays it
                note = self.links.original(note, 0)
                self.events.append(Event(note, self.now, length, self.graces, tied, join))
        self.now += length
        if self.span[1] in names:
            self.span = (1, "")

    def _length(self, timed: Element, scale: float) -> float:
        played = timed.get("dur.ges", "")
        # Ticks are often rounded, so they count only where the written length does not tell.
        if "dur" not in timed.attrib or ("tuplet" in timed.attrib and scale == 1):
            ticks = re.fullmatch(r"(\d{1,9})p?", timed.get("dur.ppq") or played)
            counted = self.old or played not in _VALUES
            if ticks and counted and self.staff.ticks_a_quarter >= 1:
                return int(ticks[1]) / self.staff.ticks_a_quarter
        value = played if played in _VALUES and not self.old else timed.get("dur", self.staff.value)
        if value:
            self.length = value_to_length(value.split()[0] if value.strip() else "4")
        dots = min(8, max(0, to_number(timed.get("dots.ges", timed.get("dots")))))
        return self.length * (2 - 0.5**dots) * scale
