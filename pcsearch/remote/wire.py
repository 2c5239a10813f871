"""JSON as bytes, and notes as JSON."""

from __future__ import annotations

import json
from typing import Any, NoReturn

import orjson

from pcsearch.notes.notes import COLUMNS, Notes
from pcsearch.remote.errors import ParameterError, ParseError


def encode(value: Any) -> bytes:
    """JSON on one line."""
    try:
        return orjson.dumps(value)
    except TypeError:  # orjson takes no integer past 64 bits, nor a path that is not Unicode
        return json.dumps(value, separators=(",", ":")).encode()


def decode(data: bytes) -> Any:
    """Strict JSON in UTF-8. An integer past 64 bits may come out as a float."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return decode_exactly(data)


def decode_exactly(data: bytes) -> Any:
    """The slower reader, which takes all that `encode` writes."""
    try:
        return json.loads(data.decode(), parse_constant=_refuse)
    except RecursionError:
        raise ParseError("The JSON is nested too deeply.") from None
    except ValueError as error:
        raise ParseError(f"This is not JSON in UTF-8: {error}.") from None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a number")


def notes_to_json(notes: Notes) -> dict[str, Any]:
    columns = {name: column.tolist() for name, column in notes.columns().items()}
    return columns | {"notated": notes.notated}


def json_to_notes(data: dict[str, Any]) -> Notes:
    """Check notes that a client has sent. Only `pitch` is needed."""
    columns = {name: value for name, value in data.items() if value is not None}
    notated = columns.pop("notated", False)
    if not isinstance(columns.get("pitch"), list) or not columns.keys() <= COLUMNS.keys():
        raise ParameterError(
            f"notes needs a list called pitch, and can have only {', '.join(COLUMNS)} and notated."
        )
    if not isinstance(notated, bool):
        raise ParameterError("notes.notated must be true or false.")
    for name, column in columns.items():
        if not set(map(type, column if isinstance(column, list) else [column])) <= {int, float}:
            raise ParameterError(f"notes.{name} must be a list of numbers.")
    return Notes.of(**columns, notated=notated)
