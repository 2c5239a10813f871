"""MEI in common notation. The movements of a file follow one another in one piece."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes.names import LETTERS
from pcsearch.readers.files import read_bytes
from pcsearch.readers.headers import join_titles, to_reading
from pcsearch.readers.mei.layer import ACCIDENTALS, Event, Layer, Links, children, value_to_length
from pcsearch.readers.notation import (
    Bar,
    Note,
    bars_to_notes,
    check_bars,
    check_notes,
    digits_to_ending,
    fifths_to_key,
    letter_to_pitch,
    unfold,
)
from pcsearch.readers.reading import Reading
from pcsearch.readers.xml import bytes_to_tree, to_bar_number, to_number

_SIGNS = {"daCapo": "dacapo", "dalSegno": "dalsegno", "segno": "segno", "fine": "fine"}
_SIGNS |= {"coda": "coda"}


@dataclass
class _Staff:
    part: int
    #: None follows the score's key.
    fifths: int | None = None
    transpose: int = 0
    drums: bool = False
    #: The pitches of the tied notes, by their pitch before accidentals.
    held: dict[int, int] = field(default_factory=dict)
    last_bar: list[Note] = field(default_factory=list)


@dataclass
class _Score:
    links: Links
    bars: list[Bar] = field(default_factory=list)
    staves: dict[str, _Staff] = field(default_factory=dict)
    fifths: int = 0
    bar_length: float = 4
    beat_length: float = 1
    tempo: float = 0
    opens_next: bool = False
    count: int = 0
    #: Where the bars of each section and ending lie.
    spans: dict[Element, slice] = field(default_factory=dict)

    def staff(self, element: Element) -> _Staff:
        return self.staves.setdefault(element.get("n", "1"), _Staff(len(self.staves)))


def read(path: Path) -> list[Reading]:
    return tree_to_readings(bytes_to_tree(read_bytes(path, limits.XML_BYTES)))


def tree_to_readings(root: Element) -> list[Reading]:
    music = next(root.iter("music"), None)
    if music is None:
        raise ReadError("This is not an MEI score: it has no <music>.")
    score = _Score(Links.of(music))
    played: list[Bar] = []
    for movement in music.iterfind(".//mdiv/score"):
        score.bars, score.spans = [], {}
        _read_section(score, movement, frozenset())
        codas = [bar for bar in score.bars if "coda" in bar.signs]
        if len(codas) == 2:
            codas[0].signs |= {"tocoda"}
        played += _expand(score, movement)
        check_bars(len(played))
    return [to_reading(bars_to_notes(played), "mei", _header(root))]


def _read_section(score: _Score, section: Element, ending: frozenset[int]) -> None:
    if section.tag == "measure" or section.find("staff") is not None:
        _read_measure(score, section, ending)
    elif section.tag in ("scoreDef", "staffDef"):
        for definition in section.iter():
            if definition.tag in ("scoreDef", "staffDef"):
                _read_definition(score, definition)
    elif section.tag != "score" or not score.bars:
        if section.tag == "ending":
            ending = digits_to_ending(section.get("n") or section.get("label", ""))
        start = len(score.bars)
        for child in children(section):
            _read_section(score, child, ending)
        score.spans[section] = slice(start, len(score.bars))


def _expand(score: _Score, movement: Element) -> list[Bar]:
    """The bars as played: by a section's first `<expansion>`, and elsewhere by the repeat signs."""
    played: list[Bar] = []
    done = 0
    for section in movement.iterfind(".//*[expansion]"):
        names = section.findall("expansion")[0].get("plist", "").split()
        listed = [score.links.by_id.get(name.lstrip("#")) for name in names]
        order = [score.spans[element] for element in listed if element in score.spans]
        if not order or len(order) < len(names):
            continue
        start, stop = min(span.start for span in order), max(span.stop for span in order)
        if start >= done:
            check_bars(len(played) + sum(span.stop - span.start for span in order))
            played += unfold(score.bars[done:start])
            played += [bar for span in order for bar in score.bars[span]]
            done = stop
    return played + unfold(score.bars[done:])


def _read_definition(score: _Score, definition: Element) -> None:
    values = dict(definition.attrib)
    for tag, prefix in (("keySig", "key"), ("meterSig", "meter"), ("clef", "clef")):
        for child in definition.iterfind(tag):
            values |= {f"{prefix}.{name}": value for name, value in child.attrib.items()}
    key = re.fullmatch(r"(\d\d?)([sf]?)", values.get("keysig", values.get("key.sig", "")))
    fifths = int(key[1]) * (-1 if key[2] == "f" else 1) if key else None
    if definition.tag == "staffDef":
        staff = score.staff(definition)
        staff.fifths = staff.fifths if fifths is None else fifths
        staff.transpose = round(to_number(values.get("trans.semi"), staff.transpose))
        staff.drums = values["clef.shape"] == "perc" if "clef.shape" in values else staff.drums
    elif fifths is not None:
        score.fifths = fifths
        for staff in score.staves.values():
            staff.fifths = None
    beats = sum(map(int, re.findall(r"\d{1,4}", values.get("meter.count", ""))))
    if beats and (unit := to_number(values.get("meter.unit"))) >= 1:
        score.bar_length, score.beat_length = 4 * beats / unit, 4 / unit
    score.tempo = to_number(values.get("midi.bpm"), score.tempo)


def _read_measure(score: _Score, measure: Element, ending: frozenset[int]) -> None:
    before = score.bars[-1] if score.bars else Bar(0)
    bar = Bar(to_bar_number(measure.get("n", ""), before.number + 1), ending=ending)
    left, right = measure.get("left", ""), measure.get("right", "")
    bar.opens = score.opens_next or left in ("rptstart", "rptboth")
    bar.times = 2 * (right in ("rptend", "rptboth"))
    before.times = 2 if left in ("rptend", "rptboth") else before.times
    score.opens_next = right in ("rptstart", "rptboth")
    bar.tempos, score.tempo = [(0, score.tempo)], 0
    for mark in measure.iterfind("tempo"):
        beat = value_to_length(mark.get("mm.unit", "4")) * (1.5 if mark.get("mm.dots") else 1)
        tempo = to_number(mark.get("midi.bpm")) or to_number(mark.get("mm")) * beat
        bar.tempos.append((max(0, to_number(mark.get("tstamp")) - 1) * score.beat_length, tempo))
    marks = (mark.get("func", "") for mark in measure.iterfind("repeatMark"))
    bar.signs = frozenset(_SIGNS[mark] for mark in marks if mark in _SIGNS)
    for element in _find(score.links.original(measure, 0), "staff"):
        staff = score.staff(element)
        for clef in element.iterfind(".//clef[@shape]"):
            staff.drums = clef.get("shape") == "perc"
        layers = []
        for source in _find(score.links.original(element, 0), "layer"):
            layers.append(Layer(score.links, score.bar_length))
            layers[-1].read(source)
            bar.length = max(bar.length, layers[-1].now)
        if not any(layer.repeats_bar for layer in layers):
            events = sorted((e for layer in layers for e in layer.events), key=lambda e: e.offset)
            key = fifths_to_key(score.fifths if staff.fifths is None else staff.fifths)
            staff.last_bar = [] if staff.drums else _events_to_notes(events, staff, key)
        check_notes(score.count + len(staff.last_bar))
        score.count += len(staff.last_bar)
        bar.notes += staff.last_bar
    bar.length = bar.length or score.bar_length
    score.bars.append(bar)


def _find(element: Element, tag: str) -> list[Element]:
    return [
        found
        for child in children(element)
        for found in ([child] if child.tag == tag else _find(child, tag))
    ]


def _events_to_notes(events: list[Event], staff: _Staff, key: dict[str, int]) -> list[Note]:
    """Files may leave out the sounding accidental where the key or the bar implies it."""
    accidentals: dict[int, int] = {}
    notes = []
    for event in events:
        values = dict(event.note.attrib)
        for child in _find(event.note, "accid"):
            values |= child.attrib
        letter = values.get("pname.ges", values.get("pname", "")).upper()
        if letter not in LETTERS:
            continue
        natural = letter_to_pitch(
            letter, int(to_number(values.get("oct.ges", values.get("oct")), 4))
        )
        carried = staff.held.pop(natural, accidentals.get(natural, key[letter]))
        if values.get("accid") in ACCIDENTALS:
            carried = accidentals[natural] = ACCIDENTALS[values["accid"]]
        alter = ACCIDENTALS.get(values.get("accid.ges", ""), carried)
        if event.tied:
            staff.held[natural] = alter
        pitch = natural + alter + staff.transpose
        notes.append(
            Note(event.offset, event.length, pitch, staff.part, event.grace, event.tied, event.join)
        )
    return notes


def _header(root: Element) -> dict[str, str]:
    def text(*paths: str) -> str:
        found = (element for path in paths for element in root.iterfind(f"meiHead//{path}"))
        return next(filter(None, (" ".join(e.itertext()).strip() for e in found)), "")

    date = root.find("meiHead//work/creation/date")
    dated = "" if date is None else date.get("isodate", "")
    return {
        "title": join_titles(text("titleStmt/title", "work/title")),
        "composer": text("composer", "persName[@role='composer']", "persName[@role='creator']"),
        "year": dated or text("work/creation"),
    }
