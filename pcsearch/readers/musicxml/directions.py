"""What MusicXML says about playback: tempos, repeats, endings and jumps."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from pcsearch.readers.notation import NOISE, START_SIGNS, Bar, cut_bar, digits_to_ending
from pcsearch.readers.xml import to_number

_END_SIGNS = ("tocoda", "fine", "dacapo", "dalsegno")
_BEAT_UNITS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}
#: The offset of what stands on a bar's right line.
_END = float("inf")


@dataclass
class Directions:
    """Each part in turn adds its directions to the same `bars`."""

    bars: list[Bar]
    place: int = 0
    ending: frozenset[int] = frozenset()
    #: By bar, and by "segno", "coda" or "repeat": the offset where it starts, and its name.
    starts: dict[int, dict[str, tuple[float, str]]] = field(default_factory=dict)
    #: The first segno that is drawn, for a score whose jump leads to no <sound>.
    drawn_segno: tuple[int, float] | None = None

    def start_measure(self, place: int) -> None:
        self.place, self.ending = place, self.ending if place else frozenset()
        self.bars[place].ending = self.bars[place].ending or self.ending

    def read(self, element: Element, now: float) -> None:
        """A <direction>, <sound> or <barline>, at an offset in the bar."""
        bar = self.bars[self.place]
        for mark in element.iter("metronome"):
            unit = _BEAT_UNITS.get(mark.findtext("beat-unit", "").strip(), 0)
            dots = len(mark.findall("beat-unit-dot"))
            if rate := re.search(r"\d{1,4}", mark.findtext("per-minute", "")):
                bar.tempos.append((now, int(rate[0]) * unit * (2 - 0.5**dots)))
        if not self.drawn_segno and element.find(".//segno") is not None:
            self.drawn_segno = (self.place, now)
        for sound in element.iter("sound"):
            bar.tempos.append((now, to_number(sound.get("tempo"))))
            for sign in _END_SIGNS:
                if sound.get(sign, "no") != "no":
                    bar.signs, bar.names[sign] = bar.signs | {sign}, sound.attrib[sign]
            for sign in START_SIGNS & sound.attrib.keys():
                self._start(sign, now, sound.attrib[sign])
            if sound.get("forward-repeat") == "yes":
                self._start("repeat", now)
        if element.tag == "barline":
            self._read_bar_line(element, bar, now)

    def _start(self, sign: str, offset: float, name: str = "") -> None:
        self.starts.setdefault(self.place, {}).setdefault(sign, (offset, name))

    def _read_bar_line(self, line: Element, bar: Bar, now: float) -> None:
        side = line.get("location")
        offset = _END if side == "right" else 0 if side == "left" else now
        for sign in START_SIGNS & line.attrib.keys():
            self._start(sign, offset, line.attrib[sign])
        for ending in line.iterfind("ending"):
            if ending.get("type") == "start":
                passes = digits_to_ending(ending.get("number", ""))
                bar.ending = self.ending = passes or digits_to_ending(ending.text or "")
            else:
                self.ending = frozenset()
        for repeat in line.iterfind("repeat"):
            if repeat.get("direction") != "backward":
                self._start("repeat", offset)
                continue
            closed = self.bars[self.place - 1] if side == "left" and self.place else bar
            closed.times = int(to_number(repeat.get("times"), 2))
            closed.after_jump = repeat.get("after-jump") == "yes"
            self.ending = frozenset() if closed is bar else self.ending

    def place_signs(self) -> list[Bar]:
        """The bars, cut where something starts inside one. What starts at its end is the next's."""
        if self.drawn_segno and not any("segno" in signs for signs in self.starts.values()):
            self.place = self.drawn_segno[0]
            self._start("segno", self.drawn_segno[1])
        pieces: list[Bar] = []
        carried: list[tuple[float, str, str]] = []
        for place, bar in enumerate(self.bars):
            own = [
                (offset, sign, name) for sign, (offset, name) in self.starts.get(place, {}).items()
            ]
            starts, carried, done = sorted(carried + own), [], 0.0
            for offset, sign, name in starts:
                if offset - done >= bar.length - NOISE:
                    carried.append((0, sign, name))
                    continue
                if offset - done > NOISE:
                    before, bar = cut_bar(bar, offset - done)
                    pieces.append(before)
                    done = offset
                if sign == "repeat":
                    bar.opens = True
                else:
                    bar.signs, bar.names[sign] = bar.signs | {sign}, name
            pieces.append(bar)
        return pieces
