"""The measures of one MusicXML part, added to the score's bars."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element

from pcsearch.errors import ReadError
from pcsearch.notes.names import LETTERS
from pcsearch.readers.musicxml.directions import Directions
from pcsearch.readers.notation import (
    Bar,
    Join,
    Note,
    check_notes,
    digits_to_ending,
    letter_to_pitch,
)
from pcsearch.readers.xml import to_number

#: Staves that show another part, the same music again, or what may be played in its place.
_ALTERNATIVES = ("cue", "alternate", "ossia", "editorial")


@dataclass
class Part:
    number: int
    #: The ids of the instruments that have no pitch.
    drums: set[str]
    directions: Directions
    #: Whether to read the staves that are only alternatives.
    alternatives: bool
    divisions: float = 1
    bar_length: float = 4
    #: Semitones from written to sounding, by staff; "" is every staff.
    transpose: dict[str, int] = field(default_factory=dict)
    percussion_staves: set[str] = field(default_factory=set)
    staff_types: dict[str, str] = field(default_factory=dict)
    #: By staff that is in slash notation, the voices that still have their notes.
    slashed: dict[str, set[str]] = field(default_factory=dict)
    #: By staff that is under a measure-repeat sign, how many bars back it repeats.
    repeated: dict[str, int] = field(default_factory=dict)
    #: For each bar so far, its notes by staff.
    history: list[dict[str, list[Note]]] = field(default_factory=list)
    copied: int = 0
    now: float = 0
    chord_start: float = 0
    graces: int = 0

    def read_measure(self, measure: Element, bar: Bar) -> None:
        self.now = self.chord_start = self.graces = 0
        self.history.append({})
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
                self.directions.read(element, self.now)
            bar.length = max(bar.length, self.now)
        self._fill_repeats()
        for notes in self.history[-1].values():
            bar.notes += notes

    def _fill_repeats(self) -> None:
        """The notes under a measure-repeat sign should be written out, but often are not."""
        for staff, back in self.repeated.items():
            earlier = self.history[-1 - back] if 0 < back < len(self.history) else {}
            for name, notes in earlier.items():
                if staff in ("", name) and name not in self.history[-1]:
                    self.history[-1][name] = notes
                    self.copied += len(notes)
        check_notes(self.copied)

    def _sounds(self, note: Element, staff: str) -> bool:
        instrument = note.find("instrument")
        spared = self.slashed.get(staff, self.slashed.get(""))
        return not (
            note.find("cue") is not None
            or staff in self.percussion_staves
            or (self.staff_types.get(staff) in _ALTERNATIVES and not self.alternatives)
            or (instrument is not None and instrument.get("id") in self.drums)
            or (spared is not None and note.findtext("voice", "1").strip() not in spared)
            or note.findtext("notehead", "").strip() == "slash"
        )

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
        if pitch is None or not self._sounds(note, staff):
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
        join = Join.MARKED if ties & {"stop", "continue"} else Join.IF_NEXT
        tied, rank = bool(ties & {"start", "continue"}), self.graces if grace else 0
        played = Note(self.chord_start, length, sounding, self.number, rank, tied, join)
        if "time-only" in note.attrib:
            bar.occasional.append((digits_to_ending(note.attrib["time-only"]), played))
        else:
            self.history[-1].setdefault(staff, []).append(played)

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
        for details in attributes.iterfind("staff-details[staff-type]"):
            self.staff_types[details.get("number", "1")] = details.findtext(
                "staff-type", ""
            ).strip()
        for style in attributes.iterfind("measure-style"):
            self._read_style(style, style.get("number", ""))

    def _read_style(self, style: Element, staff: str) -> None:
        for slash in style.iterfind("slash"):
            if slash.get("type") == "start":
                voices = slash.iterfind("except-voice")
                self.slashed[staff] = {(voice.text or "").strip() for voice in voices}
            else:
                _stop(self.slashed, staff)
        for sign in style.iterfind("measure-repeat"):
            if sign.get("type") == "start":
                self.repeated[staff] = int(to_number(sign.text, 1))
            else:
                _stop(self.repeated, staff)


def _stop(styles: dict[str, Any], staff: str) -> None:
    for name in (staff, "") if staff else list(styles):
        styles.pop(name, None)
