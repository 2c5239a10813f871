"""The sections and measures of an MEI <score> or <part>, as bars."""

from __future__ import annotations

from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from pcsearch.readers.mei.layer import Layer, Meter, value_to_length
from pcsearch.readers.mei.links import Links, children, find
from pcsearch.readers.mei.octaves import Layers, OctaveLine
from pcsearch.readers.mei.staff import Staff, signature_to_key
from pcsearch.readers.notation import Bar, Note, check_notes, digits_to_ending
from pcsearch.readers.xml import to_bar_number, to_number

_SIGNS = {"daCapo": "dacapo", "dalSegno": "dalsegno", "segno": "segno", "fine": "fine"}
_SIGNS |= {"coda": "coda"}
#: More octave lines than this are not open at once, unless their ends are lost.
_OPEN_LINES = 64


@dataclass
class Score:
    links: Links
    old: bool
    #: The number of its first staff among those of all the parts.
    first_part: int = 0
    bars: list[Bar] = field(default_factory=list)
    #: Where the bars of each section and ending lie.
    spans: dict[Element, slice] = field(default_factory=dict)
    staves: dict[str, Staff] = field(default_factory=dict)
    #: What the score's definitions say, which a new staff starts from.
    defaults: Staff = field(default_factory=Staff)
    meter: Meter = field(default_factory=Meter)
    lines: list[OctaveLine] = field(default_factory=list)
    tempo: float = 0
    opens_next: bool = False
    count: int = 0

    def read_section(self, section: Element, ending: frozenset[int] = frozenset()) -> None:
        if section.tag == "measure" or section.find("staff") is not None:
            self._read_measure(section, ending)
        elif section.tag in ("scoreDef", "staffDef"):
            self._define(section)
        else:
            if section.tag == "ending":
                ending = digits_to_ending(section.get("n", "")) or digits_to_ending(
                    section.get("label", "")
                )
            start = len(self.bars)
            for child in children(section):
                self.read_section(child, ending)
            self.spans[section] = slice(start, len(self.bars))

    def _staff(self, name: str) -> Staff:
        if name not in self.staves:
            part, like = self.first_part + len(self.staves), self.defaults
            settings = (like.transpose, like.drums, like.octave, like.value, like.ticks_a_quarter)
            self.staves[name] = Staff(part, like.key, *settings)
        return self.staves[name]

    def _define(self, definition: Element) -> None:
        if definition.tag == "scoreDef":
            for staff in (self.defaults, *self.staves.values()):
                staff.define(definition)
        else:
            self._staff(definition.get("n", "1")).define(definition)
        self.meter.define(definition.attrib, "meter.")
        for signature in definition.findall("meterSig") + definition.findall("meterSigGrp/*")[:1]:
            self.meter.define(signature.attrib)
        self.tempo = _tempo(definition) or self.tempo
        for inner in find(definition, "staffDef"):
            self._define(inner)

    def _read_measure(self, measure: Element, ending: frozenset[int]) -> None:
        music = self.links.original(measure, 0)
        for definition in find(music, "scoreDef") or find(music, "staffDef"):
            self._define(definition)
        bar = self._start_bar(measure, ending)
        layers: Layers = []
        for place, element in enumerate(find(music, "staff"), 1):
            name = element.get("n", str(place))
            staff = self._staff(name)
            for clef in element.iterfind(".//clef[@shape]"):
                staff.drums = clef.get("shape") == "perc"
            for number, source in enumerate(find(self.links.original(element, 0), "layer"), 1):
                layer = Layer(self.links, self.meter, staff, self.old)
                layer.read(source)
                layers.append((name, source.get("n", str(number)), layer))
                bar.length = max(bar.length, layer.now)
        lines = [OctaveLine.of(e, layers, self.meter, self.links) for e in find(music, "octave")]
        self.lines = (self.lines + lines)[-_OPEN_LINES:]
        for line in self.lines:
            line.enter(layers, self.meter)
        by_staff: dict[str, Layers] = {}
        for entry in layers:
            by_staff.setdefault(entry[0], []).append(entry)
        for name, own in by_staff.items():
            notes = self._staff_notes(name, own, barred=measure.tag == "measure")
            self.count += len(notes)
            check_notes(self.count)
            bar.notes += notes
        self.lines = [line for line in self.lines if line.leave()]
        bar.length = bar.length or self.meter.bar_length
        self.bars.append(bar)

    def _start_bar(self, measure: Element, ending: frozenset[int]) -> Bar:
        before = self.bars[-1] if self.bars else Bar(0)
        bar = Bar(to_bar_number(measure.get("n", ""), before.number + 1), ending=ending)
        left, right = measure.get("left", ""), measure.get("right", "")
        bar.opens = self.opens_next or left in ("rptstart", "rptboth")
        bar.times = 2 * (right in ("rptend", "rptboth"))
        before.times = 2 if left in ("rptend", "rptboth") else before.times
        self.opens_next = right in ("rptstart", "rptboth")
        bar.tempos, self.tempo = [(0, self.tempo)], 0
        for mark in measure.iterfind("tempo"):
            bar.tempos.append((self.meter.offset(mark.get("tstamp")), _tempo(mark)))
        marks = (mark.get("func", "") for mark in measure.iterfind("repeatMark"))
        bar.signs = frozenset(_SIGNS[mark] for mark in marks if mark in _SIGNS)
        return bar

    def _staff_notes(self, name: str, layers: Layers, *, barred: bool) -> list[Note]:
        """In music with no bars, an accidental is for one note."""
        staff, notes = self.staves[name], []
        staff.accidentals = {}
        events = [(event, number) for _, number, layer in layers for event in layer.events]
        events.sort(key=lambda pair: (pair[0].offset, pair[0].element.tag != "keySig"))
        for event, number in events:
            if event.element.tag == "keySig":
                staff.key, staff.accidentals = signature_to_key(event.element) or staff.key, {}
                continue
            ottava = sum(line.shift(name, number, event.offset) for line in self.lines)
            pitch = staff.pitch(event.element, tied=event.tied, ottava=ottava)
            staff.accidentals = staff.accidentals if barred else {}
            if pitch is not None and not staff.drums:
                marks = (event.grace, event.tied, event.join)
                notes.append(Note(event.offset, event.length, pitch, staff.part, *marks))
        # A sign for several bars stands in one of them, or in each.
        back = max(layer.repeats for *_, layer in layers)
        if 0 < back <= len(staff.history) and not staff.repeats:
            staff.repeats = [back] * back
        if staff.repeats and (back or not notes):
            written = {(note.offset, note.pitch) for note in notes}
            earlier = staff.history[-staff.repeats.pop()]
            notes += [note for note in earlier if (note.offset, note.pitch) not in written]
        else:
            staff.repeats = []
        staff.history.append(notes)
        return notes


def _tempo(mark: Element) -> float:
    """Quarter notes a minute, or 0."""
    beat = value_to_length(mark.get("mm.unit", "4")) * (
        1.5 if to_number(mark.get("mm.dots")) else 1
    )
    microseconds = to_number(mark.get("midi.mspb"))
    by_pace = 6e7 / microseconds if microseconds >= 1 else 0
    return to_number(mark.get("midi.bpm")) or by_pace or to_number(mark.get("mm")) * beat
