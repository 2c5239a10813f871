"""Occurrences and their counts as flat tables, and those as CSV, Parquet and pandas."""

from __future__ import annotations

import importlib
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TextIO

from pcsearch.errors import PcsearchError, QueryError
from pcsearch.notes.display import counted, printable, seconds_to_clock, shift_to_text
from pcsearch.notes.html import table_to_html
from pcsearch.notes.words import shown
from pcsearch.patterns.records import PatternOccurrence, Tally
from pcsearch.query.options import did_you_mean
from pcsearch.runtime.aliases import PathLike
from pcsearch.runtime.files import new_file
from pcsearch.text.cells import cell, cells_to_line, valid_unicode

#: Of an occurrence, for people and for programs.
HEADINGS = ("Id", "Title", "Time", "Bar", "Part", "Shift", "Notes")
_OCCURRENCE: dict[str, type] = {
    **{"id": int, "path": str, "title": str, "start": float, "end": float, "position": float},
    **{"shift": int, "bar": int, "beat": float, "part": int, "form": str, "errors": int},
    **{"first_note": int, "names": str},
}
_COUNTS: dict[str, type] = {
    **{"pieces": int, "pieces_with": int, "notes": int, "occurrences": int, "per_piece": float},
    **{"per_1000_notes": float, "expected": float, "ratio": float},
}
_GROUP_ROWS, _SHOWN_ROWS = 2**15, 60


class Table:
    """Iterating gives a dict for each row. `columns` has each one's type; any cell may be None."""

    def __init__(self, columns: dict[str, type], rows: Callable[[], Iterable[tuple]]) -> None:
        self.columns, self.rows = columns, rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows())

    def __str__(self) -> str:
        cells = [list(self.columns), *([printable(_text(c)) for c in row] for row in self.rows())]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        pads = [str.ljust if kind is str else str.rjust for kind in self.columns.values()]
        lines = ([p(c, w) for p, c, w in zip(pads, row, widths, strict=True)] for row in cells)
        return "\n".join(map("  ".join, lines))

    def to_pandas(self) -> Any:
        frame = _module("pandas").DataFrame(list(self.rows()), columns=list(self.columns))
        kinds = {int: "Int64", float: "float64"}
        return frame.astype({n: kinds[kind] for n, kind in self.columns.items() if kind in kinds})

    def write_csv(self, file: TextIO) -> None:
        for row in itertools.chain([tuple(self.columns)], self.rows()):
            file.write(cells_to_line(list(map(cell, row))))

    def to_csv(self, path: PathLike, *, overwrite: bool = False) -> None:
        """UTF-8, with the byte-order mark that Excel needs."""
        with new_file(path, overwrite) as raw, io.TextIOWrapper(raw, "utf-8-sig", newline="") as f:
            self.write_csv(f)

    def to_parquet(self, path: PathLike, *, overwrite: bool = False) -> None:
        arrow, parquet = _module("pyarrow"), _module("pyarrow.parquet")
        kinds = {int: arrow.int64(), float: arrow.float64(), str: arrow.string()}
        schema = arrow.schema({name: kinds[kind] for name, kind in self.columns.items()})
        rows = iter(self.rows())
        with new_file(path, overwrite) as file, parquet.ParquetWriter(file, schema) as writer:
            while group := list(itertools.islice(rows, _GROUP_ROWS)):
                writer.write_table(arrow.table(list(zip(*group, strict=True)), schema=schema))

    def _repr_html_(self) -> str:
        rows = [list(map(_text, row)) for row in itertools.islice(self.rows(), _SHOWN_ROWS + 1)]
        caption = f"The first {_SHOWN_ROWS} rows." * (len(rows) > _SHOWN_ROWS)
        return table_to_html(list(self.columns), rows[:_SHOWN_ROWS], caption)


def _module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        package = name.partition(".")[0]
        raise PcsearchError(f"This needs {package}: pip install {package}") from None


def _text(value: Any) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def check_fields(names: Sequence[str], known: Sequence[str]) -> list[str]:
    """The fields as the store spells them."""
    spellings = {name.casefold(): name for name in known}
    for name in names:
        if not isinstance(name, str) or name.casefold() not in spellings:
            advice = did_you_mean(str(name), known) or f" The fields are {', '.join(known[:30])}."
            raise QueryError(f"No piece has the field {shown(str(name))}.{advice}")
    return list(dict.fromkeys(spellings[name.casefold()] for name in names))


def field_of(piece: Tally | PatternOccurrence, field: str) -> Any:
    """Text or None, but for `id`."""
    if field == "id":
        return piece.id
    value = piece.path if field == "path" else piece.metadata.get(field)
    if value is None:
        value = next((v for k, v in piece.metadata.items() if k.lower() == field.lower()), None)
    listed = value if isinstance(value, list) else [value]
    return valid_unicode("; ".join(str(item) for item in listed if item is not None)) or None


def _apart(fields: Sequence[str], taken: dict[str, type]) -> dict[str, type]:
    """Columns for fields, whose names must not be ours."""
    return {f"field_{n}" if n in taken else n: int if n == "id" else str for n in fields}


def occurrences_to_table(
    stream: Callable[[], Iterator[PatternOccurrence]], fields: Sequence[str]
) -> Table:
    fields = [name for name in fields if name not in ("id", "path", "title")]

    def rows() -> Iterator[tuple]:
        for _, group in itertools.groupby(stream(), lambda found: found.id):
            first = next(group)
            named = first.id, valid_unicode(first.path), valid_unicode(first.title)
            values = [field_of(first, name) for name in fields]
            for found in itertools.chain([first], group):
                yield (*named, *found[3:12], found.notes[0], found.names, *values)

    return Table(_OCCURRENCE | _apart(fields, _OCCURRENCE), rows)


def tallies_to_table(tallies: Iterable[Tally], by: list[str]) -> Table:
    """The most occurrences first. Pieces with none count too."""
    by = [*by, "title"] if "id" in by and "title" not in by else by
    groups: dict[tuple, list[Tally]] = {} if by else {(): []}
    for tally in tallies:
        groups.setdefault(tuple(field_of(tally, field) for field in by), []).append(tally)
    rows = [(*values, *_sums(group)) for values, group in groups.items()]
    rows.sort(key=lambda row: -row[len(by) + 3])
    return Table(_apart(by, _COUNTS) | _COUNTS, lambda: rows)


def _sums(group: list[Tally]) -> tuple:
    notes, count = sum(t.note_count for t in group), sum(t.occurrences for t in group)
    chances = [tally.expected for tally in group if tally.expected is not None]
    expected = round(sum(chances), 6) if chances else None
    shares = [(count, len(group)), (1000 * count, notes), (count, expected)]
    per_piece, per_notes, ratio = (round(a / b, 6) if b else None for a, b in shares)
    holding = sum(tally.occurrences > 0 for tally in group)
    return len(group), holding, notes, count, per_piece, per_notes, expected, ratio


def tallies_to_summary(tallies: Iterable[Tally]) -> str:
    pieces, holding, _, count, *_ = _sums(list(tallies))
    return f"{counted(count, 'occurrence')} in {holding:,} of {counted(pieces, 'piece')}."


def occurrence_to_cells(found: PatternOccurrence) -> list[str]:
    """Under `HEADINGS`."""
    bar = "" if found.bar is None else f"{found.bar}" + f":{found.beat or 0:g}" * bool(found.beat)
    remarks = [found.form] * (found.form != "original")
    remarks += [counted(found.errors, "error")] * bool(found.errors)
    notes = found.names + f" ({', '.join(remarks)})" * bool(remarks)
    place = seconds_to_clock(found.start), bar, _text(found.part), shift_to_text(found.shift)
    return [str(found.id), found.title, *place, notes]
