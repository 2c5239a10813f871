"""An MEI staff: what its definitions say, and the pitches of its notes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from pcsearch.notes.names import LETTERS
from pcsearch.readers.mei.links import find
from pcsearch.readers.notation import Note, fifths_to_key, letter_to_pitch
from pcsearch.readers.xml import to_number

#: A quarter tone goes to the semitone on the side of its letter.
_ACCIDENTALS = {
    sign: semitones
    for semitones, signs in enumerate(
        ("tf", "ff ffd", "f nf fd 3qf ffu", "n nu nd sd fu 1qf 1qs", "s ns su 3qs xd", "ss x xu"),
        -3,
    )
    for sign in signs.split()
} | dict.fromkeys(("xs", "sx", "ts"), 3)
#: The open courses of a tablature, from the first.
_TUNINGS = {
    "guitar.standard": (64, 59, 55, 50, 45, 40),
    "guitar.drop.D": (64, 59, 55, 50, 45, 38),
    "guitar.open.D": (62, 57, 54, 50, 45, 38),
    "guitar.open.G": (62, 59, 55, 50, 43, 38),
    "guitar.open.A": (64, 61, 57, 52, 45, 40),
    "lute.renaissance.6": (67, 62, 57, 53, 48, 43),
    "lute.baroque.d.major": (66, 62, 57, 54, 50, 45),
    "lute.baroque.d.minor": (65, 62, 57, 53, 50, 45),
}


def signature_to_key(signature: Element) -> dict[str, int] | None:
    """The key of a <keySig>, or of a definition's attributes, if it gives one."""
    values = signature.attrib
    listed = [(s.get("pname", ""), s.get("accid", "")) for s in signature.iterfind("keyAccid")]
    mixed = values.get("key.sig.mixed", values.get("sig.mixed", ""))
    if listed := listed or re.findall(r"([a-g])\d(\w+)", mixed):
        return fifths_to_key(0) | {name.upper(): _ACCIDENTALS.get(sign, 0) for name, sign in listed}
    text = values.get("keysig") or values.get("key.sig") or values.get("sig", "")
    found = re.match(r"(\d\d?)([sf]?)", text)
    return fifths_to_key(int(found[1]) * (-1 if found[2] == "f" else 1)) if found else None


@dataclass
class Staff:
    part: int = 0
    key: dict[str, int] = field(default_factory=lambda: fifths_to_key(0))
    transpose: int = 0
    drums: bool = False
    #: For notes that give no octave or no length, and those whose length is in ticks.
    octave: float = 4
    value: str = ""
    ticks_a_quarter: float = 0
    courses: dict[str, int] = field(default_factory=dict)
    #: By pitch before accidentals: the accidentals of this bar, and those of the tied notes.
    accidentals: dict[int, int] = field(default_factory=dict)
    held: dict[int, int] = field(default_factory=dict)
    #: The notes of each bar so far; and how far back a repeat sign reaches, for each bar to come.
    history: list[list[Note]] = field(default_factory=list)
    repeats: list[int] = field(default_factory=list)

    def define(self, definition: Element) -> None:
        """Take what a <scoreDef> or a <staffDef> says."""
        values = definition.attrib
        for signature in (definition, *definition.iterfind("keySig")):
            self.key = signature_to_key(signature) or self.key
        for shape in (
            values.get("clef.shape"),
            *(c.get("shape") for c in definition.findall("clef")),
        ):
            self.drums = shape == "perc" if shape else self.drums
        self.transpose = round(to_number(values.get("trans.semi"), self.transpose))
        self.octave = to_number(
            values.get("oct.default", values.get("octave.default")), self.octave
        )
        self.value = values.get("dur.default", self.value)
        self.ticks_a_quarter = to_number(values.get("ppq"), self.ticks_a_quarter)
        strings = re.findall(r"([a-g])([sf]?)(\d)", values.get("tab.strings", ""))
        opens = [letter_to_pitch(n.upper(), int(o)) + _ACCIDENTALS.get(a, 0) for n, a, o in strings]
        for tuning in definition.iterfind("tuning"):
            opens = list(_TUNINGS.get(tuning.get("tuning.standard", ""), opens))
        self.courses |= {str(number): pitch for number, pitch in enumerate(opens, 1)}
        for course in definition.iterfind("tuning/course"):
            if (pitch := Staff().pitch(course)) is not None:
                self.courses[course.get("n", "")] = pitch

    def pitch(self, note: Element, *, tied: bool = False, ottava: int = 0) -> int | None:
        """Files may leave out the sounding accidental where the key or the bar implies it, and the
        sounding octave under an octave line."""
        values = dict(note.attrib)
        for child in find(note, "accid"):
            values |= child.attrib
        letter = values.get("pname.ges", values.get("pname", "")).upper()
        if letter not in LETTERS:
            course = values.get("tab.course", values.get("tab.string"))
            if course in self.courses:
                fret = values.get("tab.fret", "")
                return self.courses[course] + self.transpose + int(to_number(fret.strip("o")))
            return int(to_number(values["pnum"])) if "pnum" in values else None
        octave = to_number(values.get("oct", values.get("oct.ges")), self.octave)
        written = letter_to_pitch(letter, int(octave))
        carried = self.held.pop(written, self.accidentals.get(written, self.key[letter]))
        if values.get("accid") in _ACCIDENTALS:
            carried = self.accidentals[written] = _ACCIDENTALS[values["accid"]]
        alter = _ACCIDENTALS.get(values.get("accid.ges", ""), carried)
        if tied:
            self.held[written] = alter
        if "oct.ges" in values:
            ottava = int(to_number(values["oct.ges"]) - octave)
        return written + 12 * ottava + alter + self.transpose
