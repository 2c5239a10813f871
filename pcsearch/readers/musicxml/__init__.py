"""MusicXML, by part or by time, plain or packed as .mxl."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from pathlib import Path
from xml.etree.ElementTree import Element

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers import mei
from pcsearch.readers.files import bytes_to_text, check_size, read_bytes, read_start
from pcsearch.readers.headers import join_titles, to_reading
from pcsearch.readers.musicxml.part import Part
from pcsearch.readers.notation import Bar, bars_to_notes, unfold
from pcsearch.readers.reading import Reading
from pcsearch.readers.xml import bytes_to_tree, to_bar_number

_CONTAINER = "META-INF/container.xml"


def looks_like_music(path: Path) -> bool:
    start = bytes_to_text(read_start(path, 16384))
    return bool(re.search(r"<(\w+:)?(score-(part|time)wise|mei)[\s>]", start))


def read(path: Path) -> list[Reading]:
    data = read_bytes(path, limits.XML_BYTES)
    root = bytes_to_tree(_unpack(data) if data.startswith(b"PK") else data)
    if root.tag == "mei":
        return mei.tree_to_readings(root)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise ReadError(
            f"This XML is not a MusicXML or MEI score: it starts with <{root.tag[:40]}>."
        )
    return [to_reading(bars_to_notes(unfold(_bars(root))), "musicxml", _header(root))]


def _unpack(data: bytes) -> bytes:
    def member(name: str) -> bytes:
        entry = archive.getinfo(name)
        check_size(entry.file_size, limits.XML_BYTES, "Unpacked, the score")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ReadError("This is not a valid .mxl file: it is not packed with deflate.")
        with archive.open(entry) as file:
            return file.read(entry.file_size)

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = archive.namelist()
        listed = bytes_to_tree(member(_CONTAINER)).iter("rootfile") if _CONTAINER in names else ()
        # Programs disagree on the encoding of names in a zip, so the listed one may not be found.
        scores = [name for entry in listed if (name := entry.get("full-path", "")) in names] + [
            name
            for name in names
            if name.lower().endswith((".xml", ".musicxml"))
            and not name.startswith(("META-INF", "__MACOSX"))
        ]
        if not scores:
            raise ReadError("This is not a valid .mxl file: it holds no score.")
        return member(scores[0])
    except ReadError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise ReadError("This is not a valid .mxl file: it is damaged or encrypted.") from None


def _bars(root: Element) -> list[Bar]:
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
    for number, measures in enumerate(parts.values()):
        reader = Part(number, drums)
        for place, (measure, music) in enumerate(measures):
            if place == len(bars):
                before = bars[-1] if bars else Bar(0)
                implicit = measure.get("implicit") == "yes"
                printed = to_bar_number(measure.get("number", ""), before.number + (not implicit))
                bars.append(Bar(printed))
            reader.read_measure(music, bars[place])
            meters.setdefault(place, reader.bar_length)
    for place, bar in enumerate(bars):
        bar.length = bar.length or meters[place]
        if place and bar.number == (before := bars[place - 1]).number:
            bar.beat = before.beat + before.length if before.length < meters[place] else 0
    return bars


def _header(root: Element) -> dict[str, str]:
    def credit(kind: str) -> str:
        return root.findtext(f"credit[credit-type='{kind}']/credit-words", "")

    def creator(kind: str) -> str:
        return root.findtext(f"identification/creator[@type='{kind}']", "") or credit(kind)

    return {
        "title": join_titles(root.findtext("work/work-title"), root.findtext("movement-title"))
        or credit("title"),
        "composer": creator("composer"),
        "lyricist": creator("lyricist"),
        "arranger": creator("arranger"),
        "opus": root.findtext("work/work-number", ""),
        "copyright": root.findtext("identification/rights", ""),
    }
