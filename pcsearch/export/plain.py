"""Text, CSV and JSON Lines."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from pcsearch.export.selection import NOTE_HEADINGS, Selection, value_to_text
from pcsearch.ingest.transfer.jsonl import piece_to_line
from pcsearch.text.cells import cell, cells_to_line


def write_text(selection: Selection, what: str, file: BinaryIO) -> None:
    """Values between tabs, under a line of headings."""
    _write_table(selection, what, file, "\t")


def write_csv(selection: Selection, what: str, file: BinaryIO) -> None:
    """Excel reads UTF-8 only after a byte-order mark, so there is one if the text needs it."""
    if what != "notes" and not all(f"{p.path}{p.metadata}".isascii() for p in selection.pieces):
        file.write("\ufeff".encode())
    _write_table(selection, what, file, ",")


def write_lines(selection: Selection, what: str, file: BinaryIO) -> None:
    """An object a piece. With the notes, it is all that the store holds."""
    for piece in selection:
        if what == "notes":
            line = piece_to_line(
                piece, selection.notes(piece), selection.snapshot.evidence(piece.id)
            )
        else:
            line = dict(zip(selection.headings(what), selection.row(piece, what), strict=True))
        text = json.dumps(line, separators=(",", ":"), default=np.ndarray.tolist)
        file.write(f"{text}\n".encode())


def _write_table(selection: Selection, what: str, file: BinaryIO, separator: str) -> None:
    def write_row(values: Iterable[Any]) -> None:
        file.write(cells_to_line(list(map(_value_to_cell, values)), separator).encode())

    write_row(NOTE_HEADINGS if what == "notes" else selection.headings(what))
    for piece in selection:
        if what == "notes":
            columns = selection.notes(piece).columns() | {"id": np.full(piece.note_count, piece.id)}
            blank = [""] * piece.note_count
            texts = [_texts(columns[name]) if name in columns else blank for name in NOTE_HEADINGS]
            file.write("\n".join([*map(separator.join, zip(*texts, strict=True)), ""]).encode())
        else:
            write_row(selection.row(piece, what))


def _value_to_cell(value: Any) -> str:
    return value_to_text(value) if isinstance(value, np.ndarray) else cell(value_to_text(value))


def _texts(column: np.ndarray) -> list[str]:
    """Each distinct number is spelt once."""
    distinct, places = np.unique(column, return_inverse=True)
    return distinct.astype(str).astype(object)[places].tolist()
