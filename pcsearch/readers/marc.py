"""MARCXML, as RISM exports it. Each incipit, in field 031, is a piece with its record's fields.

Records are found in the text and parsed one by one. So a faulty one costs only itself, a wrapper
such as SRU or OAI-PMH does not matter, and no DTD is ever seen.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from pcsearch.errors import ReadError
from pcsearch.readers.headers import join_values, title_fields, to_reading
from pcsearch.readers.notation import check_notes
from pcsearch.readers.pae import record_to_text, text_to_notes
from pcsearch.readers.reading import Reading
from pcsearch.readers.sections import Section, read_whole
from pcsearch.readers.xml import FORBIDDEN

#: A field's subfields, by code.
_Field = dict[str, str]
_Record = dict[str, list[_Field]]

_RECORD_TAG = re.compile(r"<(/?)(?:(\w+):)?record(?:\s[^<>]*)?>")
_INCIPIT_TAG = re.compile(r"""tag=["']03[16]["']""")
#: For each of our fields, the tags and subfields that may hold it, best first.
_MARC21 = {
    "composer": "100a",
    "year": "260c 264c 046k",
    "catalogue": "240n 130n 383c",
    "opus": "383b",
    "key": "240r 130r",
    "scoring": "240m 130m 594a",
    "genre": "650a",
    "people": "700a",
    "library": "852a",
    "shelfmark": "852c",
    "part_of": "773w",
}
_UNIMARC = {"composer": "700a", "year": "210d", "genre": "608a", "library": "852a"}
#: The subfields of an incipit, in MARC 21's field 031 and in UNIMARC's 036.
_CODE = {"data": "p", "keysig": "n", "timesig": "o", "version": "2"}
_ABOUT = {
    "031": {"movement": "d", "voice": "m", "role": "e", "key": "r"},
    "036": {"movement": "f", "voice": "d", "role": "e", "key": "g"},
}
_RISM = "https://rism.online/sources/"


def read(path: Path) -> list[Reading]:
    return read_whole(path, "marc")


def last_cut(text: str) -> int:
    end = len(text)
    while (end := text.rfind("record>", 0, end)) >= 0:
        if re.search(r"</(\w+:)?$", text[max(0, end - 40) : end]):
            return end + len("record>")
    return 0


def read_section(section: Section) -> tuple[list[Reading], list[str]]:
    readings, faults, count = [], [], 0
    for line, prefix, text in _records(section):
        try:
            record = _parse(prefix, text)
        except ReadError as error:
            faults.append(f"Line {line}: {error}")
            continue
        tag = "031" if "031" in record else "036"
        header = _header(record, unimarc=tag == "036")
        for incipit in record.get(tag, ()):
            if not incipit.get("p", "").strip() or not incipit.get("2", "pe").startswith("pe"):
                continue  # only its words, or another code
            code = {name: incipit.get(letter, "").strip() for name, letter in _CODE.items()}
            try:
                notes = text_to_notes(record_to_text(code), strict=False)
            except ReadError as error:
                faults.append(f"Line {line} (record {header['record'][:40]!r}): {error}")
                continue
            check_notes(count := count + len(notes))
            readings.append(to_reading(notes, "marc", header | _about(incipit, tag, header)))
    return readings, faults


def _records(section: Section) -> Iterator[tuple[int, str, str | None]]:
    """The innermost records that have an incipit: the line, the prefix, and the contents unless
    the file ends first."""
    text, line, counted = section.text, section.line, 0
    opened = None
    for tag in [*_RECORD_TAG.finditer(text), None]:
        end = tag.start() if tag else len(text)
        if opened and _INCIPIT_TAG.search(text, opened.end(), end):
            line, counted = line + text.count("\n", counted, opened.start()), opened.start()
            yield line, opened[2] or "marc", text[opened.end() : end] if tag and tag[1] else None
        opened = tag if tag and not tag[1] else None


def _parse(prefix: str, text: str | None) -> _Record:
    if text is None:
        raise ReadError("The record is never closed. Is the file cut short?")
    try:
        root = ElementTree.fromstring(f'<r xmlns:{prefix}="m">{FORBIDDEN.sub("", text)}</r>')
    except (ElementTree.ParseError, UnicodeError) as error:
        raise ReadError(f"The record is not valid XML: {str(error).partition(':')[0]}.") from None
    record: _Record = {}
    for element in root:
        field = {"": element.text or ""}
        for part in element:
            field.setdefault(part.get("code", ""), part.text or "")
        record.setdefault(element.get("tag", ""), []).append(field)
    return record


def _values(record: _Record, places: str) -> list[str]:
    """Less the punctuation that cataloguing rules put between subfields."""
    return [
        field[place[3:]].rstrip(" ,:;/=")
        for place in places.split()
        for field in record.get(place[:3], ())
        if place[3:] in field
    ]


def _header(record: _Record, *, unimarc: bool) -> dict[str, str]:
    header = title_fields(_values(record, "500a 200a" if unimarc else "240a 130a 245a 730a"))
    for name, places in (_UNIMARC if unimarc else _MARC21).items():
        if values := next(filter(None, (_values(record, p) for p in places.split())), None):
            header[name] = join_values(values)
    header["record"] = number = join_values(_values(record, "001"))
    # RISM's own records name it, or its agency's code, as their source.
    origin = " ".join(_values(record, "003 040a 035a"))
    rism = re.fullmatch(r"(?:sources/|rism)?(\d+)", number)
    if rism and (number != rism[1] or re.search("DE-633|RISM", origin)):
        header["link"] = _RISM + rism[1]
    else:
        links = (link.strip() for link in _values(record, "856u"))
        header["link"] = next((link for link in links if re.match("https?://", link)), "")
    return header


def _about(incipit: _Field, tag: str, header: dict[str, str]) -> dict[str, str]:
    about = {name: incipit[code] for name, code in _ABOUT[tag].items() if incipit.get(code)}
    about["incipit"] = ".".join(incipit[code].strip() for code in "abc" if incipit.get(code))
    if words := incipit.get("t"):
        about["title"] = header["title"] or words
        about["other_titles"] = join_values([words * bool(header["title"]), header["other_titles"]])
    return about
