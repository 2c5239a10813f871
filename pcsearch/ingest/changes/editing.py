"""Correcting a piece's fields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.fields.layers import relayered
from pcsearch.ingest.fields.names import OURS, text_to_field
from pcsearch.ingest.transfer.jsonl import check_plain
from pcsearch.results import Piece
from pcsearch.store import Change, Store, Writer

_KINDS = ("audio", "midi", "score")


def edit(store: Store, edits: Mapping[int, Mapping[str, Any]]) -> list[Piece]:
    """See `Index.edit`. Several pieces, each with its own fields, make one change."""
    with Change(store, "edit").write() as writer:
        return [_edit(writer, writer.piece(piece_id), fields) for piece_id, fields in edits.items()]


def _edit(writer: Writer, piece: Piece, fields: Mapping[str, Any]) -> Piece:
    edits = dict(piece.source.get("edits", {}))
    for name, value in check_plain(dict(fields)).items():
        field = name if name in piece.metadata else _checked_name(name)
        edits[field] = _checked_value(field, value)
        if edits[field] is None and field not in piece.metadata | piece.source.get("edits", {}):
            raise ReadError(f"Piece {piece.id} has no field {field}, so nothing was changed.")
    return writer.update(piece.id, **relayered(piece, {"edits": edits}))


def _checked_name(name: str) -> str:
    field = text_to_field(name)
    if field in OURS or not re.fullmatch(r"[^\W\d]\w*", field):
        raise ReadError(
            f"{name!r} cannot be a field. Use a word such as composer, but not id or path."
        )
    return field


def _checked_value(field: str, value: Any) -> Any:
    value = (value.strip() or None) if isinstance(value, str) else value
    if field == "title" and not isinstance(value, str):
        raise ReadError("Every piece has a title. Give it another, as text.")
    if field == "kind" and value not in _KINDS:
        raise ReadError(f"A piece's kind is one of {', '.join(_KINDS)}.")
    if field == "year" and value is not None:
        if not re.fullmatch(r"[0-9]{1,4}", str(value)):
            raise ReadError(f"{value!r:.40} is not a year. Write it as 1810.")
        return int(value)
    return value
