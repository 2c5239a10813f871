"""A user's CSV catalogue: one column names a file, and each of the others is a field."""

from __future__ import annotations

import csv
import io
import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import bytes_to_text, read_bytes
from pcsearch.readers.headers import label_to_field, text_to_year, tidy

#: The headings that the column of files may have. Of several, the first in this list is taken.
FILE_COLUMNS = ("path", "file_path", "filepath", "file", "filename", "file_name", "recording")
_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADINGS = 50
_NO_YEAR = re.compile(r"(?i)[-–—?]*|#?n/?a|n\.? ?d\.?|null|none|nan|unknown")


@dataclass(frozen=True)
class Row:
    """`file` is as the user wrote it. `fields` has the cells that are not empty: all text, but
    for `year`, which is an int."""

    line: int
    file: str
    fields: dict[str, Any]


def read_catalogue(path: Path) -> tuple[list[str], list[Row]]:
    """The columns' names and every row that names a file. A `ReadError` names the line at fault."""
    data = read_bytes(Path(path), limits.CATALOGUE_BYTES)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ReadError("This is a spreadsheet, not a CSV file. Save it as CSV.")
    lines = io.StringIO(bytes_to_text(data).rstrip("\x1a\0"), newline=None).readlines()
    above, delimiter, names = _find_headings(lines)
    file_column = next(name for name in FILE_COLUMNS if name in names)
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True)
    rows = []
    line = above + 1
    try:
        for cells in reader:
            end = above + reader.line_num
            if end > line and "".join(lines[line - 1 : end]).count('"') % 2:
                raise csv.Error("a quotation mark is never closed")
            if row := _cells_to_row(line, cells, names, file_column):
                rows.append(row)
            line = end + 1
    except csv.Error as error:
        raise ReadError(f"Line {line} of the catalogue is not valid CSV: {error}.") from None
    if not rows:
        raise ReadError("The catalogue has headings, but no row that names a file.")
    return names, rows


def _find_headings(lines: list[str]) -> tuple[int, str, list[str]]:
    """The lines above the headings, the delimiter and the names. A title may stand above."""
    alone = None
    for above, line in enumerate(lines[:_LINES_ABOVE_HEADINGS]):
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            names = [label_to_field(cell) for cell in cells]
            named = [name for name in names if name]
            if set(FILE_COLUMNS).isdisjoint(names):
                continue
            if len(named) == 1:
                alone = above + 1
            elif twice := [a for a, b in itertools.pairwise(sorted(named)) if a == b]:
                raise ReadError(f"Line {above + 1} has two columns {twice[0]!r}. Rename one.")
            else:
                return above, delimiter, names
    if alone:
        raise ReadError(f"Line {alone} has only the column of files. Add one such as title.")
    raise ReadError(
        "The catalogue needs a row of headings, with a column named file or path, "
        "such as: file,title,composer,year"
    )


def _cells_to_row(line: int, cells: list[str], names: list[str], file_column: str) -> Row | None:
    if [label_to_field(cell) for cell in cells[: len(names)]] == names:
        return None
    filled = [cell for cell in cells if cell.strip()]
    if len(filled) < 2 and not re.search(r"\.\w{2,8}$", "".join(filled).strip()):
        return None  # an empty row, a subheading or a footnote
    # A first column with no heading is a row number. Elsewhere, a cell with none has slipped.
    named = list(itertools.zip_longest(names, cells, fillvalue=""))
    if any(cell.strip() and not name for name, cell in named[1:]):
        raise ReadError(
            f"Line {line} of the catalogue has a cell with no heading. "
            'Name its column, or put a value that holds the separator in quotes: "Bach, J. S."'
        )
    values = {name: cell for name, cell in named if name}
    file = values.pop(file_column).strip()
    if not file:
        raise ReadError(
            f"Line {line} of the catalogue names no file. Fill it in or delete the row."
        )
    fields: dict[str, Any] = {name: text for name, cell in values.items() if (text := tidy(cell))}
    year = fields.pop("year", "")
    if not _NO_YEAR.fullmatch(year):
        fields["year"] = _cell_to_year(year, line)
    return Row(line, file, fields)


def _cell_to_year(cell: str, line: int) -> int:
    # A spreadsheet may format a year as a number: 1,810 or 1810.0.
    number = re.fullmatch(r"(?:([12])[,. '’]?)?(\d{3})(?:[.,]0{1,2})?", cell)
    year = int((number[1] or "") + number[2]) if number else text_to_year(cell)
    if year is None:
        raise ReadError(
            f"Line {line} of the catalogue has the year {cell[:40]!r}. Write it as 1810."
        )
    return year
