"""Files of incipits, which may be gigabytes, cut into sections that can be read one by one.

A reader of such files has `last_cut(text)`, the last place where a section may end, or 0, and
`read_section(section)`.
"""

from __future__ import annotations

import importlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import detect_encoding, open_bytes
from pcsearch.readers.reading import Reading, with_faults
from pcsearch.readers.xml import declared_encoding

#: For each such reader, the characters that hold a thousand or two incipits.
SECTION_CHARACTERS = {"marc": 2**21, "pae": 2**17}
NO_INCIPITS = {
    "marc": "This is not MARCXML with incipits: no record has Plaine & Easie in field 031.",
    "pae": "The file has no Plaine & Easie incipit.",
}


@dataclass(frozen=True)
class Section:
    """`line` is the number of its first line in the file."""

    reader: str
    text: str
    line: int


def sections(path: Path, reader: str) -> Iterator[Section]:
    last_cut = importlib.import_module(f"pcsearch.readers.{reader}").last_cut
    with open_bytes(path) as file:
        start = file.read(2**22)
        file.seek(0)
        declared = declared_encoding(start)
        stream = io.TextIOWrapper(file, detect_encoding(start, declared), "replace")
        text, line = "", 1
        while block := stream.read(SECTION_CHARACTERS[reader]):
            if cut := last_cut(text):
                yield Section(reader, text[:cut], line)
                text, line = text[cut:], line + text.count("\n", 0, cut)
            text += block
            if len(text) > limits.TEXT_BYTES:
                raise ReadError(
                    f"Line {line:,}: one record passes the limit of "
                    f"{limits.TEXT_BYTES // 2**20} MiB, or is never closed."
                )
        yield Section(reader, text, line)


def read_section(section: Section) -> tuple[list[Reading], list[str]]:
    """The sound incipits of a section, and the faults of the others."""
    return importlib.import_module(f"pcsearch.readers.{section.reader}").read_section(section)


def read_whole(path: Path, reader: str) -> list[Reading]:
    readings, faults, count = [], [], 0
    for section in sections(path, reader):
        found, failed = read_section(section)
        readings += found
        faults += failed
        if (count := count + sum(len(reading.notes) for reading in found)) > limits.FILE_NOTES:
            raise ReadError(
                f"The file passes the limit of {limits.FILE_NOTES:,} notes that are read at once. "
                "Add it to a store."
            )
    return with_faults(readings, faults if readings or faults else [NO_INCIPITS[reader]])
