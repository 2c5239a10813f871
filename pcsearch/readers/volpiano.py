"""Volpiano, the letters of the Cantus databases: one chant a line, or a column of a CSV export."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.readers.files import read_text, text_to_lines
from pcsearch.readers.headers import label_to_field, title_fields, to_reading
from pcsearch.readers.notation import bars_to_notes
from pcsearch.readers.notation.chant import MIDDLE_C, Chant
from pcsearch.readers.reading import Reading, with_faults
from pcsearch.readers.sniffing import START_BYTES, VOLPIANO_HEADING

#: From the F below middle C, under the treble clef. The second row is liquescent.
_ROWS = ("89abcdefghjklmnopqrs", "()ABCDEFGHJKLMNOPQRS")
_STEPS = {letter: MIDDLE_C - 4 + place for row in _ROWS for place, letter in enumerate(row)}
#: Each flat, and the note that it stands on. In capitals they are naturals.
_FLATS = {"y": "b", "w": "e", "i": "j", "x": "m", "z": "q"}
#: Steps from the treble clef's reading, for it and for the bass clef.
_CLEFS = {"1": 0, "2": -12}
_CHANT = re.compile(r"(?=[12]-|\S*--)\S++")
_TITLES = ("title", "incipit", "full_text", "fulltext_standardized", "full_text_standardized")
_KEPT = ("cantus_id", "mode", "genre", "office", "feast", "siglum", "folio", "composer")

#: A chant's line, its letters and its fields.
_Entry = tuple[int, str, dict[str, str]]


def read(path: Path) -> list[Reading]:
    if path.suffix.lower() == ".csv":
        entries = _rows(read_text(path, limits.CATALOGUE_BYTES))
    else:
        entries = _lines(read_text(path, limits.TEXT_BYTES))
    readings, faults, count = [], [], 0
    for line, text, header in entries:
        try:
            readings.append(to_reading(text_to_notes(text), "volpiano", header))
        except ReadError as error:
            faults.append(f"Line {line}: {error}")
            continue
        if (count := count + len(readings[-1].notes)) > limits.FILE_NOTES:
            raise ReadError(f"The chants pass the limit of {limits.FILE_NOTES:,} notes in a file.")
    if not readings and not faults:
        raise ReadError("The file has no Volpiano, such as 1---f--g---h---4.")
    return with_faults(readings, faults)


def text_to_notes(text: str) -> Notes:
    """As in Cantus, a flat holds until its natural."""
    chant, shift = Chant(), 0
    for sign in text:
        if sign in _STEPS:
            chant.add(_STEPS[sign] + shift)
        elif sign.lower() in _FLATS:
            chant.accidentals[_STEPS[_FLATS[sign.lower()]] + shift] = -sign.islower()
        elif sign in _CLEFS:
            shift = _CLEFS[sign]
        elif sign in "345":
            chant.bar_line()
    return bars_to_notes(chant.bars)


def _lines(text: str) -> Iterator[_Entry]:
    """A line of words above a chant is its title."""
    title = ""
    for number, line in enumerate(text_to_lines(text), 1):
        # Word processors join hyphens into dashes.
        letters = line.strip().replace("—", "---").replace("–", "--")
        if _CHANT.fullmatch(letters) and letters.strip("-"):
            yield number, letters, {"title": title}
            title = ""
        else:
            title = line.strip("#% \t-") or title


def _rows(text: str) -> Iterator[_Entry]:
    """A title may stand above the headings."""
    heading = re.search(VOLPIANO_HEADING, text[:START_BYTES])
    if not heading:
        raise ReadError(
            "This CSV file has no column named volpiano. "
            "If it is a catalogue, give it with --catalogue."
        )
    delimiter = heading[1] or heading[2] or ","
    table = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = ([label_to_field(cell) for cell in cells] for cells in table)
        names = next((names for names in rows if "volpiano" in names), [])
        for cells in table:
            row = dict(zip(names, cells, strict=False))
            letters = row.get("volpiano", "")
            if re.search(r"^\s*[12]|--", letters) and not _STEPS.keys().isdisjoint(letters):
                header = {name: row.get(name, "") for name in _KEPT}
                header |= title_fields(row.get(name) for name in _TITLES)
                yield table.line_num, letters, header
    except csv.Error as error:
        raise ReadError(f"Line {table.line_num} is not valid CSV: {error}.") from None
