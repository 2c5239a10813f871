"""MuseScore 1 to 4, plain as .mscx or packed as .mscz. Its pitches are at concert pitch."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import read_bytes
from pcsearch.readers.headers import join_titles, join_values, to_reading
from pcsearch.readers.musescore.staff import Staff
from pcsearch.readers.notation import Bar, bars_to_notes, unfold
from pcsearch.readers.reading import Reading
from pcsearch.readers.xml import bytes_to_tree, to_number, unpack


def read(path: Path) -> list[Reading]:
    root = bytes_to_tree(unpack(read_bytes(path, limits.XML_BYTES), (".mscx",)))
    if root.tag != "museScore":
        raise ReadError(f"This is not a MuseScore file: it starts with <{root.tag[:40]}>.")
    # Version 1 has no <Score>. In later ones, the scores inside it are the players' parts.
    score = next(root.iterfind("Score[Staff]"), root)
    return [to_reading(bars_to_notes(_played_bars(score)), "musescore", _header(score))]


def _played_bars(score: Element) -> list[Bar]:
    staves = [_measures(staff) for staff in score.iterfind("Staff")]
    bars = [Bar(0) for _ in range(max(map(len, staves), default=0))]
    ticks = max(1, to_number(score.findtext("Division", score.findtext("division")), 480))
    definitions = [
        (number, part, staff)
        for number, part in enumerate(score.iterfind("Part"))
        for staff in part.iterfind("Staff")
    ]
    linked, count = set[str](), 0
    for place, measures in enumerate(staves):
        number, silent = place, False
        if place < len(definitions):
            number, part, staff = definitions[place]
            silent = _is_drums(part, staff) or _is_copy(staff, str(place + 1), linked)
        count = Staff(number, bars, ticks, silent).read(measures, count)
    played: list[Bar] = []
    start = 0
    measures = staves[0] if staves else []
    _number(bars, measures)
    # Repeats and jumps stay within a section, which is a movement.
    for end, measure in enumerate(measures, 1):
        if end == len(measures) or _ends_section(measure):
            _mark_jumps(bars[start:end], measures[start:end])
            played += unfold(bars[start:end])
            start = end
    return played


def _measures(staff: Element) -> list[Element]:
    """A rest of several bars is stored beside the bars that it stands for."""
    return [m for m in staff.iterfind("Measure") if m.find("multiMeasureRest") is None]


def _ends_section(measure: Element) -> bool:
    return measure.find("LayoutBreak[subtype='section']") is not None


def _is_drums(part: Element, staff: Element) -> bool:
    return (
        staff.find("StaffType[@group='percussion']") is not None
        or part.findtext("Instrument/useDrumset", "0") != "0"
    )


def _is_copy(staff: Element, name: str, linked: set[str]) -> bool:
    """Whether it shows the music of an earlier staff again, as a tablature does."""
    names = {name, staff.findtext("eid", name), staff.findtext("linkedTo", name)}
    copy = not linked.isdisjoint(names)
    linked |= names
    return copy


def _number(bars: list[Bar], measures: list[Element]) -> None:
    count = 0
    for bar, measure in zip(bars, measures, strict=False):
        count += int(to_number(measure.findtext("noOffset"))) + (measure.find("irregular") is None)
        bar.number, count = count, 0 if _ends_section(measure) else count


def _mark_jumps(bars: list[Bar], measures: list[Element]) -> None:
    """A jump names the markers that it goes to, plays until and continues at."""
    markers = {
        marker.findtext("label", ""): bar
        for bar, measure in zip(bars, measures, strict=True)
        for marker in measure.iter("Marker")
    }

    def mark(bar: Bar | None, sign: str, name: str) -> None:
        if bar:
            bar.signs, bar.names[sign] = bar.signs | {sign}, name

    for bar, measure in zip(bars, measures, strict=True):
        for jump in measure.iter("Jump"):
            to, until, at = (
                jump.findtext(tag, "") for tag in ("jumpTo", "playUntil", "continueAt")
            )
            if to == "start" or to in markers:
                mark(bar, "dacapo" if to == "start" else "dalsegno", to)
                mark(markers.get(to), "segno", to)
                mark(markers.get(until), "tocoda" if at else "fine", at)
                mark(markers.get(at) if at else None, "coda", at)
                bar.after_jump = jump.findtext("playRepeats") == "1"


def _header(score: Element) -> dict[str, str]:
    """The score's properties, or else the texts of its title frame."""
    tags = {tag.get("name", ""): tag.text or "" for tag in score.iterfind("metaTag")}
    printed: dict[str, list[str]] = {}
    for text in score.iterfind("Staff/VBox[1]/Text"):
        style = text.findtext("style") or text.findtext("subtype", "")
        holders = text.findall("text") or text.findall("html-data//body")
        words = " ".join("".join(holder.itertext()) for holder in holders)
        printed.setdefault(style.lower(), []).append(words)

    def stated(name: str) -> str:
        return tags.get(name) or score.findtext(name, "")

    def either(name: str, *styles: str) -> str:
        texts = (text for style in styles for text in printed.get(style, ()))
        return join_values([stated(name)]) or join_values(texts)

    return {
        "title": join_titles(either("workTitle", "title"), stated("movementTitle")),
        "subtitle": either("subtitle", "subtitle"),
        "composer": either("composer", "composer"),
        "lyricist": either("lyricist", "lyricist", "poet"),
        "arranger": stated("arranger"),
        "opus": stated("workNumber"),
        "copyright": stated("copyright"),
    }
