"""MusicXML, by part or by time, plain or packed as .mxl."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers import mei
from pcsearch.readers.files import read_bytes
from pcsearch.readers.headers import filled, join_titles, join_values, to_reading
from pcsearch.readers.musicxml.directions import Directions
from pcsearch.readers.musicxml.part import Part
from pcsearch.readers.notation import Bar, bars_to_notes, unfold
from pcsearch.readers.reading import Reading
from pcsearch.readers.xml import bytes_to_tree, to_bar_number, unpack


def read(path: Path) -> list[Reading]:
    root = bytes_to_tree(unpack(read_bytes(path, limits.XML_BYTES), (".xml", ".musicxml")))
    if root.tag in ("mei", "meiCorpus"):
        return mei.tree_to_readings(root)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise ReadError(
            f"This XML is not a MusicXML or MEI score: it starts with <{root.tag[:40]}>."
        )
    bars = _bars(root, alternatives=False)
    if not any(bar.notes for bar in bars):  # such as a tablature that was exported alone
        bars = _bars(root, alternatives=True)
    return [to_reading(bars_to_notes(unfold(bars)), "musicxml", _header(root))]


def _bars(root: Element, *, alternatives: bool) -> list[Bar]:
    # For each part, its measures: the element with the number, and the one with the music.
    parts: dict[object, list[tuple[Element, Element]]] = {}
    for part in root.iterfind("part"):
        parts[part] = [(measure, measure) for measure in part.iterfind("measure")]
    for measure in root.iterfind("measure"):
        for part in measure.iterfind("part"):
            parts.setdefault(part.get("id"), []).append((measure, part))
    drums = {
        instrument.get("id", "")
        for instrument in root.iterfind("part-list/score-part/midi-instrument[midi-unpitched]")
    }
    bars: list[Bar] = []
    meters: dict[int, float] = {}
    directions, copied = Directions(bars), 0
    for number, measures in enumerate(parts.values()):
        reader = Part(number, drums, directions, alternatives, copied=copied)
        for place, (measure, music) in enumerate(measures):
            if place == len(bars):
                before = bars[-1] if bars else Bar(0)
                implicit = measure.get("implicit") == "yes"
                printed = to_bar_number(measure.get("number", ""), before.number + (not implicit))
                bars.append(Bar(printed))
            directions.start_measure(place)
            reader.read_measure(music, bars[place])
            meters.setdefault(place, reader.bar_length)
        copied = reader.copied
    for place, bar in enumerate(bars):
        bar.length = bar.length or meters[place]
        if place and bar.number == (before := bars[place - 1]).number:
            bar.beat = before.beat + before.length if before.length < meters[place] else 0
    return directions.place_signs()


def _header(root: Element) -> dict[str, str]:
    """What the identification lacks may be printed on the first page, in a credit."""
    credits: dict[str, list[str]] = {}
    for credit in root.iterfind("credit"):
        if credit.get("page", "1") == "1":
            words = " ".join(part.text or "" for part in credit.iterfind("credit-words"))
            for kind in [kind.text or "" for kind in credit.iterfind("credit-type")] or [""]:
                credits.setdefault(kind.strip().lower(), []).append(words)
    creators: dict[str, list[str]] = {}
    for creator in root.iterfind("identification/creator"):
        creators.setdefault(creator.get("type", "").lower(), []).append(creator.text or "")

    def named(*kinds: str) -> str:
        groups = (group.get(kind, ()) for group in (creators, credits) for kind in kinds)
        return next(filter(None, map(join_values, groups)), "")

    title = join_titles(root.findtext("work/work-title"), root.findtext("movement-title"))
    header = {
        "title": title or join_titles(*credits.get("title", ())),
        "subtitle": named("subtitle"),
        "composer": named("composer"),
        "lyricist": named("lyricist", "poet"),
        "arranger": named("arranger"),
        "opus": root.findtext("work/work-number", ""),
        "copyright": root.findtext("identification/rights", "") or named("rights"),
    }
    # Older programs do not say what a credit is. Its words can still be searched.
    unnamed = filled([*creators.get("", ()), *credits.get("", ())])
    return header | {"credits": join_values(t for t in unnamed if t not in header.values())}
