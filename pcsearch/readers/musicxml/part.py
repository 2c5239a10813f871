"""The measures of one MusicXML part, added to the score's bars."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from pcsearch.errors import ReadError
from pcsearch.notes.names import LETTERS
from pcsearch.readers.notation import Bar, Join, Note, digits_to_ending, letter_to_pitch
from pcsearch.readers.xml import to_number

_SIGNS = ("segno", "coda", "tocoda", "fine", "dacapo", "dalsegno")
_BEAT_UNITS = {"whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}


@dataclass
class Part:
    number: int
    #: The ids of the instruments that have no pitch.
    drums: set[str]
    divisions: float = 1
    bar_length: float = 4
    #: Semitones from written to sounding, by staff; "" is every staff.
    transpose: dict[str, int] = field(default_factory=dict)
    percussion_staves: set[str] = field(default_factory=set)
    ending: frozenset[int] = frozenset()
    opens_next: bool = False
    now: float = 0
    chord_start: float = 0
    graces: int = 0

    def read_measure(self, measure: Element, bar: Bar) -> None:
        self.now = self.chord_start = self.graces = 0
        bar.opens |= self.opens_next
        bar.ending, self.opens_next = bar.ending or self.ending, False
        for element in measure:
            if element.tag == "note":
                self._read_note(element, bar)
            elif element.tag == "backup":
                self.now, self.graces = max(0, self.now - self._length(element)), 0
            elif element.tag == "forward":
                self.now += self._length(element)
            elif element.tag == "attributes":
                self._read_attributes(element)
            elif element.tag in ("direction", "sound", "barline"):
                self._read_direction(element, bar)
            bar.length = max(bar.length, self.now)

    def _length(self, element: Element) -> float:
        return max(0, to_number(element.findtext("duration"))) / self.divisions

    def _read_note(self, note: Element, bar: Bar) -> None:
        grace = note.find("grace") is not None
        length = 0 if grace else self._length(note)
        if note.find("chord") is None:
            self.chord_start = self.now
            self.now += length
            self.graces = self.graces + 1 if grace else 0
        pitch = note.find("pitch")
        staff = note.findtext("staff", "1").strip()
        instrument = note.find("instrument")
        if (
            pitch is None
            or note.find("cue") is not None
            or staff in self.percussion_staves
            or (instrument is not None and instrument.get("id") in self.drums)
        ):
            return
        letter = pitch.findtext("step", "").strip().upper()
        if letter not in LETTERS:
            raise ReadError(f"A note in bar {bar.number} has the step {letter[:10]!r}, not A to G.")
        sounding = letter_to_pitch(letter, int(to_number(pitch.findtext("octave"), 4)))
        # A quarter tone goes to the semitone on the side of its letter.
        alter = to_number(pitch.findtext("alter"))
        sounding += int(math.copysign(math.ceil(abs(alter) - 0.5), alter))
        sounding += self.transpose.get(staff, self.transpose.get("", 0))
        ties = {tie.get("type") for tag in ("tie", "tied") for tie in note.iter(tag)}
        join = Join.MARKED if "stop" in ties else Join.IF_NEXT
        rank = self.graces if grace else 0
        bar.notes.append(
            Note(self.chord_start, length, sounding, self.number, rank, "start" in ties, join)
        )

    def _read_attributes(self, attributes: Element) -> None:
        self.divisions = to_number(attributes.findtext("divisions"), self.divisions)
        if self.divisions < 1e-6:
            raise ReadError("The score's <divisions> must be above 0.")
        beats = re.findall(r"\d{1,4}", attributes.findtext("time/beats", ""))
        unit = re.search(r"[1-9]\d{0,3}", attributes.findtext("time/beat-type", ""))
        if beats and unit:
            self.bar_length = 4 * sum(map(int, beats)) / int(unit[0])
        for transpose in attributes.iterfind("transpose"):
            octaves = to_number(transpose.findtext("octave-change"))
            semitones = round(to_number(transpose.findtext("chromatic")) + 12 * octaves)
            if "number" not in transpose.attrib:
                self.transpose.clear()
            self.transpose[transpose.get("number", "")] = semitones
        for clef in attributes.iterfind("clef"):
            self.percussion_staves.discard(clef.get("number", "1"))
            if clef.findtext("sign", "").strip() == "percussion":
                self.percussion_staves.add(clef.get("number", "1"))

    def _read_direction(self, element: Element, bar: Bar) -> None:
        for mark in element.iter("metronome"):
            unit = _BEAT_UNITS.get(mark.findtext("beat-unit", "").strip(), 0)
            dots = len(mark.findall("beat-unit-dot"))
            if rate := re.search(r"\d{1,4}", mark.findtext("per-minute", "")):
                bar.tempos.append((self.now, int(rate[0]) * unit * (2 - 0.5**dots)))
        for sound in element.iter("sound"):
            bar.tempos.append((self.now, to_number(sound.get("tempo"))))
            bar.signs |= {sign for sign in _SIGNS if sound.get(sign, "no") != "no"}
        if element.tag != "barline":
            return
        bar.signs |= {sign for sign in ("segno", "coda") if sign in element.attrib}
        for ending in element.iterfind("ending"):
            if ending.get("type") == "start":
                passes = digits_to_ending(ending.get("number", ""))
                bar.ending = self.ending = passes or digits_to_ending(ending.text or "")
            else:
                self.ending = frozenset()
        for repeat in element.iterfind("repeat"):
            if repeat.get("direction") == "backward":
                bar.times = int(to_number(repeat.get("times"), 2))
                self.ending = frozenset()
            elif element.get("location") == "right":
                self.opens_next = True
            else:
                bar.opens = True
