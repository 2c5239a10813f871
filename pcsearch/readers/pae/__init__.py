"""Plaine & Easie, the code of RISM's incipits: one a line, as `@data:` records, or as JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.headers import to_reading
from pcsearch.readers.pae.incipit import text_to_notes
from pcsearch.readers.reading import Reading
from pcsearch.readers.sections import Section, read_whole

__all__ = ["last_cut", "read", "read_section", "record_to_text", "text_to_notes"]

_JSON = re.compile(r'\s*\[?\s*\{\s*"')
_FIELD = re.compile(r"@([a-z]{3,}):(.*)")


def read(path: Path) -> list[Reading]:
    return read_whole(path, "pae")


def last_cut(text: str) -> int:
    if _JSON.match(text):
        return 0
    first = _FIELD.search(text)
    return text.rfind(f"\n@{first[1]}:" if first else "\n") + 1


def read_section(section: Section) -> tuple[list[Reading], list[str]]:
    readings, faults, count = [], [], 0
    for line, incipit in _incipits(section.text):
        try:
            readings.append(to_reading(text_to_notes(incipit), "pae", {}))
        except ReadError as error:
            faults.append(f"Line {section.line + line}: {error}")
            continue
        if (count := count + len(readings[-1].notes)) > limits.PIECE_NOTES:
            raise ReadError(f"The repeats pass the limit of {limits.PIECE_NOTES:,} notes.")
    return readings, faults


def record_to_text(record: dict[str, str]) -> str:
    """One line from the fields. Catalogues write a key or a time in many ways, such as "nd"."""
    key = "".join(re.findall(r"[xb]\[?[A-G][A-G\[\]]*", record.get("keysig", "")))
    time = re.search(r"\d{1,2}/(?:16|32|64|\d)|\bc", record.get("timesig", "").lower())
    version = ";pe2" * (record.get("version") == "pe2")
    return f"{version}${key} @{time[0] if time else ''} {record.get('data', '')}"


def _incipits(text: str) -> Iterator[tuple[int, str]]:
    """Each with its line, from 0."""
    if _JSON.match(text):
        try:
            parsed = json.loads(text)
            for entry in parsed if isinstance(parsed, list) else [parsed]:
                yield 0, record_to_text({name: str(value or "") for name, value in entry.items()})
        except (ValueError, RecursionError, AttributeError) as error:
            raise ReadError(f"This is not valid Plaine & Easie in JSON: {error}.") from None
    elif _FIELD.search(text):
        yield from ((line, record_to_text(record)) for line, record in _records(text))
    else:
        yield from ((n, line) for n, line in enumerate(text.split("\n")) if line.strip(" \t\x1a"))


def _records(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """A record ends with its data, or with the fields right below it that start no other."""
    record: dict[str, str] = {}
    below: dict[str, str] = {}
    data_line = 0
    for number, line in enumerate([*text.split("\n"), ""]):
        found = _FIELD.search(line)
        if "data" in record and (not found or found[1] in record or found[1] == "end"):
            another = bool(found and found[1] == "data")
            yield data_line, record if another else record | below
            record, below = below if another else {}, {}
        if found and found[1] != "end":
            (below if "data" in record else record)[found[1]] = found[2].strip()
            data_line = number if found[1] == "data" else data_line
