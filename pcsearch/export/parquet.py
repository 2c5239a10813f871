"""Parquet, through pyarrow."""

from __future__ import annotations

from typing import Any, BinaryIO

import numpy as np

from pcsearch.errors import PcsearchError
from pcsearch.export.selection import Selection, value_to_text
from pcsearch.notes.notes import COLUMNS
from pcsearch.results import Piece
from pcsearch.runtime.batching import batches
from pcsearch.text.cells import valid_unicode

_GROUP_NOTES = 2**20


def write(selection: Selection, what: str, file: BinaryIO) -> None:
    try:
        import pyarrow as arrow
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise PcsearchError("Parquet needs pyarrow: pip install pyarrow") from None

    if what == "notes":
        types = {"id": arrow.int64()} | {
            n: arrow.from_numpy_dtype(c[0]) for n, c in COLUMNS.items()
        }
    else:
        ours = {"id": "int64", "path": "string", "note_count": "int64", "seconds": "double"}
        names = ours | {h: _type_of(selection, field) for h, field in selection.fields.items()}
        types = {
            heading: arrow.type_for_alias(names[heading])
            if heading in names
            else arrow.list_(arrow.uint8())
            for heading in selection.headings(what)
        }
    schema = arrow.schema(types)

    def notes_table(piece: Piece) -> Any:
        columns = selection.notes(piece).columns() | {"id": np.full(piece.note_count, piece.id)}
        arrays = [columns.get(n, arrow.nulls(piece.note_count, kind)) for n, kind in types.items()]
        return arrow.table(arrays, schema=schema)

    def pieces_table(pieces: list[Piece]) -> Any:
        columns = zip(*(selection.row(piece, what) for piece in pieces), strict=True)
        arrays = [
            arrow.array(map(_text, column) if kind == arrow.string() else column, kind)
            for column, kind in zip(columns, types.values(), strict=True)
        ]
        return arrow.table(arrays, schema=schema)

    with ParquetWriter(file, schema, compression="zstd") as writer:
        for group in batches(selection, lambda piece: piece.note_count, _GROUP_NOTES):
            if what == "notes":
                writer.write_table(arrow.concat_tables(map(notes_table, group)))
            else:
                writer.write_table(pieces_table(group))


def _type_of(selection: Selection, field: str) -> str:
    """A field is a column of numbers only if it is a number in every piece that has it."""
    values = [value for p in selection.pieces if (value := p.metadata.get(field)) is not None]
    kinds = set(map(type, values))
    if kinds and kinds <= {int, float} and all(abs(value) < 2**53 for value in values):
        return "int64" if kinds == {int} else "double"
    return "bool" if kinds == {bool} else "string"


def _text(value: Any) -> str | None:
    return None if value is None else valid_unicode(value_to_text(value))
