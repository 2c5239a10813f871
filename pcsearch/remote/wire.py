"""JSON as bytes, and notes as JSON."""

from __future__ import annotations

import dataclasses
import json
from typing import Any, NoReturn

import orjson

from pcsearch.notes.notes import COLUMNS, Notes
from pcsearch.notes.track import TRACK_COLUMNS, Track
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
    sent: dict[str, Any] = columns | {"notated": notes.notated}
    if notes.track is not None:
        sent["track"] = {name: getattr(notes.track, name).tolist() for name in TRACK_COLUMNS}
    return sent


def json_to_notes(data: dict[str, Any]) -> Notes:
    """Check notes that a client has sent. Only `pitch` is needed."""
    columns = {name: value for name, value in data.items() if value is not None}
    notated, track = columns.pop("notated", False), columns.pop("track", None)
    if not isinstance(columns.get("pitch"), list) or not columns.keys() <= COLUMNS.keys():
        raise ParameterError(
            f"notes needs a list called pitch, and can have only {', '.join(COLUMNS)}, notated "
            "and track."
        )
    if not isinstance(notated, bool):
        raise ParameterError("notes.notated must be true or false.")
    _require_numbers("notes", columns)
    notes = Notes.of(**columns, notated=notated)
    if track is None:
        return notes
    if not isinstance(track, dict) or track.keys() != TRACK_COLUMNS.keys():
        raise ParameterError(f"notes.track needs the lists {', '.join(TRACK_COLUMNS)}.")
    _require_numbers("notes.track", track)
    return dataclasses.replace(notes, track=Track.of(**track))


def _require_numbers(owner: str, columns: dict[str, Any]) -> None:
    for name, column in columns.items():
        if not set(map(type, column if isinstance(column, list) else [column])) <= {int, float}:
            raise ParameterError(f"{owner}.{name} must be a list of numbers.")
