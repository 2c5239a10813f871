"""The events of one MEI layer, with their times and their written accidentals."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.notation import Join
from pcsearch.readers.xml import to_number

ACCIDENTALS = {"s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "n": 0, "nf": -1, "ns": 1}
ACCIDENTALS |= {"xs": 3, "sx": 3, "ts": 3, "tf": -3}
_MENSURAL = ["maxima", "longa", "brevis", "semibrevis", "minima", "semiminima", "fusa", "semifusa"]
_NAMED_LENGTHS = {name: 32 / 2**step for step, name in enumerate(_MENSURAL)}
_NAMED_LENGTHS |= {"long": 16, "breve": 8}
_PREFERRED = ("lem", "corr", "reg", "expan", "add")


def value_to_length(value: str) -> float:
    """The quarter notes in a note value such as "8" or "breve"."""
    return _NAMED_LENGTHS.get(value) or 4 / max(0.125, to_number(value, 4))


def children(element: Element) -> Iterator[Element]:
    """An element's children, with one reading of each editorial choice."""
    if element.tag in ("app", "choice", "subst"):
        yield from ([child for child in element if child.tag in _PREFERRED] or list(element))[:1]
    else:
        yield from (child for child in element if child.tag != "del")


@dataclass
class Links:
    """What elements say about one another, by `xml:id`."""

    by_id: dict[str, Element]
    #: The events at which a tie starts, and those at which one ends.
    tied: set[str]
    tied_to: set[str]
    #: By the event that starts a tuplet: its ratio and the event that ends it.
    tuplets: dict[str, tuple[float, str]]
    copied: int = 0

    @classmethod
    def of(cls, root: Element) -> Links:
        def target(element: Element, name: str) -> str:
            return element.get(name, "").lstrip("#")

        return cls(
            {name: element for element in root.iter() if (name := element.get("xml:id"))},
            {target(tie, "startid") for tie in root.iterfind(".//tie[@startid]")},
            {target(tie, "endid") for tie in root.iterfind(".//tie[@endid]")},
            {
                target(span, "startid"): (_ratio(span), target(span, "endid"))
                for span in root.iterfind(".//tupletSpan[@startid][@endid]")
            },
        )

    def original(self, element: Element, depth: int) -> Element:
        """What an empty element is a copy of. Copies of copies could grow without end."""
        source = self.by_id.get(element.get("copyof", "").lstrip("#"))
        if source is None or len(element):
            return element
        self.copied += sum(1 for _ in source.iter())
        if depth > limits.XML_NESTING or self.copied > limits.UNFOLDED_BARS:
            raise ReadError(
                f"The copyof links loop, or copy over {limits.UNFOLDED_BARS:,} elements."
            )
        return source


@dataclass(frozen=True)
class Event:
    note: Element
    offset: float
    length: float
    grace: int
    tied: bool
    join: Join


@dataclass
class Layer:
    links: Links
    bar_length: float
    events: list[Event] = field(default_factory=list)
    now: float = 0
    length: float = 1
    graces: int = 0
    span: tuple[float, str] = (1, "")
    repeats_bar: bool = False

    def read(self, element: Element, scale: float = 1, grace: bool = False, depth: int = 0) -> None:
        element = self.links.original(element, depth)
        if element.tag in ("note", "chord", "rest", "space"):
            self._read_event(element, scale, grace)
        elif element.tag == "multiRest":  # an <mRest> lasts as long as the other staves' bar
            self.now += self.bar_length * max(1, to_number(element.get("num"), 1))
        elif element.tag == "mRpt":
            self.repeats_bar = True
        else:
            # Each note of a two-note tremolo is written with the length of both.
            scale *= _ratio(element) if element.tag == "tuplet" else 1
            scale *= 0.5 if element.tag == "fTrem" else 1
            for child in children(element):
                self.read(child, scale, grace or element.tag == "graceGrp", depth + 1)

    def _read_event(self, event: Element, scale: float, grace: bool) -> None:
        notes = list(event.iter("note"))
        names = [element.get("xml:id", "") for element in (event, *notes)]
        self.span = next(
            (self.links.tuplets[n] for n in names if n in self.links.tuplets), self.span
        )
        timed = next((element for element in (event, *notes) if "dur" in element.attrib), event)
        if value := timed.get("dur.ges", timed.get("dur")):
            self.length = value_to_length(value)
        dots = min(8, max(0, to_number(timed.get("dots.ges", timed.get("dots")))))
        length = (
            self.length * (2 - 0.5**dots) * _ratio(event) * (scale if scale != 1 else self.span[0])
        )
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
            self.events.append(Event(note, self.now, length, self.graces, tied, join))
        self.now += length
        if self.span[1] in names:
            self.span = (1, "")


def _ratio(element: Element) -> float:
    count = max(1, to_number(element.get("num"), 1))
    usual = 1.5 * count if count in (2, 4) else 2 ** (int(count).bit_length() - 1)
    return max(1, to_number(element.get("numbase"), usual)) / count
