"""What a catalogue says of one file, and laying that over the file's pieces.

An entry has the catalogue's `columns`, the fields of the file's `rows`, and whether the catalogue
is an `exported` table of pcsearch's own, which has a row for each tune.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

from pcsearch.ingest.fields.layers import relayered
from pcsearch.ingest.fields.names import text_to_field
from pcsearch.results import Piece
from pcsearch.store import Writer

#: pcsearch gives these their meaning, so a catalogue's columns of those names get others.
RENAMED = {"id": "catalogue_id", "kind": "catalogue_kind"}
#: The columns of an export that describe a piece, and are not fields to be given to it.
EXPORTED = frozenset({"id", "kind", "note_count", "seconds", "pitch_classes"})
_GUARD = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")  # keeps an exported cell from being a formula

Entry = dict[str, Any]


def lay_on(writer: Writer, pieces: list[Piece], entry: Entry) -> int:
    """Returns how many pieces' metadata has changed. Columns of other catalogues stay."""
    rows, changed = defaultdict[tuple[str, Any], list[dict[str, Any]]](list), 0
    for row in entry["rows"]:
        for name in ("id", "title"):
            rows[name, row.get(name)].append(row)
    for piece in pieces:
        columns, alone = set(entry["columns"]), "tune" not in piece.source
        fits = entry["rows"]
        if entry["exported"] and not alone:
            fits = rows["title", piece.title]
            fits = fits if len(fits) == 1 else rows["id", str(piece.id)]
        if not fits:
            continue
        if entry["exported"]:
            columns, fields = _corrections(piece, columns, fits[0])
        else:
            columns = {RENAMED.get(name, name) for name in columns}
            fields = {RENAMED.get(n, n): v for n, v in fits[0].items() if alone or n != "title"}
        kept = {n: v for n, v in piece.source.get("catalogue", {}).items() if n not in columns}
        new = writer.update(piece.id, **relayered(piece, {"catalogue": kept | fields}))
        changed += new.metadata != piece.metadata
    return changed


def _corrections(
    piece: Piece, columns: set[str], row: dict[str, Any]
) -> tuple[set[str], dict[str, Any]]:
    """The fields in which an exported row differs from the piece, and their values."""
    names = {text_to_field(field): field for field in piece.metadata}
    differing, fields = set[str](), dict[str, Any]()
    for column in sorted(columns - EXPORTED):
        name = column.removeprefix("metadata_")
        name = name if name in (*EXPORTED, "path") else column
        field, value = names.get(name, name), row.get(column)
        value = _GUARD.sub("", value) if isinstance(value, str) else value
        if _words(value) != _words(piece.metadata.get(field)):
            differing.add(field)
            fields |= {} if value is None else {field: value}
    return differing, fields


def _words(value: Any) -> list[str]:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    return [] if value is None else str(value).split()
