"""Finding one's way in an MEI tree: editorial choices, and links by `xml:id`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.xml import to_number

_PREFERRED = ("lem", "corr", "reg", "expan", "add")


def children(element: Element) -> Iterator[Element]:
    """An element's children, with one reading of each editorial choice."""
    if element.tag in ("app", "choice", "subst"):
        yield from ([child for child in element if child.tag in _PREFERRED] or list(element))[:1]
    elif element.tag == "ossia":  # before MEI 4, the regular staff is the one with a number
        regular = [child for child in element if child.tag not in ("oStaff", "oLayer")]
        yield from ([child for child in regular if "n" in child.attrib] or regular)[:1]
    else:
        yield from (child for child in element if child.tag != "del" or element.tag == "restore")


def find(element: Element, tag: str) -> list[Element]:
    """The outermost descendants with a tag, in the chosen readings."""
    return [
        found
        for child in children(element)
        for found in ([child] if child.tag == tag else find(child, tag))
    ]


def target(element: Element, name: str) -> str:
    return element.get(name, "").lstrip("#")


def tuplet_ratio(element: Element) -> float:
    count = max(1, to_number(element.get("num"), 1))
    usual = 1.5 * count if count in (2, 4) else 2 ** (int(count).bit_length() - 1)
    return max(1, to_number(element.get("numbase"), usual)) / count


@dataclass
class Links:
    """What elements say about one another."""

    by_id: dict[str, Element]
    #: The events at which a tie starts, and those at which one ends.
    tied: set[str]
    tied_to: set[str]
    #: By the event that starts a tuplet: its ratio and the event that ends it.
    tuplets: dict[str, tuple[float, str]]
    copied: int = 0

    @classmethod
    def of(cls, root: Element) -> Links:
        tuplets = {}
        for span in root.iter("tupletSpan"):
            listed = span.get("plist", "").replace("#", "").split() or [""]
            first, last = target(span, "startid") or listed[0], target(span, "endid") or listed[-1]
            if first and last:
                tuplets[first] = (tuplet_ratio(span), last)
        return cls(
            {name: element for element in root.iter() if (name := element.get("xml:id"))},
            {target(tie, "startid") for tie in root.iterfind(".//tie[@startid]")},
            {target(tie, "endid") for tie in root.iterfind(".//tie[@endid]")},
            tuplets,
        )

    def original(self, element: Element, depth: int) -> Element:
        """What an empty element is a copy of. Copies of copies could grow without end."""
        source = self.by_id.get(target(element, "copyof"))
        if source is None or len(element):
            return element
        self.count_copies(sum(1 for _ in source.iter()), depth)
        return self.original(source, depth + 1)

    def count_copies(self, count: int, depth: int = 0) -> None:
        self.copied += count
        if depth > limits.XML_NESTING or self.copied > limits.UNFOLDED_BARS:
            raise ReadError(
                f"The copyof links loop, or copy over {limits.UNFOLDED_BARS:,} elements."
            )
