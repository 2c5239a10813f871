"""`pcsearch list`, `info`, `edit` and `remove`."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from pcsearch.cli.common import (
    JsonOption,
    ServerOption,
    StoreOption,
    StoresOption,
    open_index,
    open_reader,
    print_json,
    say,
    stores_name,
    warn,
)
from pcsearch.notes.display import counted, seconds_to_clock
from pcsearch.results import Piece


def list_pieces(
    stores: StoresOption = None, server: ServerOption = None, as_json: JsonOption = False
) -> None:
    """List the pieces: id, length, title and path. `search` lists those that fit a filter."""
    with open_reader(stores, server) as index:
        if as_json:
            print_json({"pieces": [piece_to_json(piece) for piece in index.pieces()]})
        else:
            print_pieces(index.pieces())


def info(
    piece_id: Annotated[int | None, typer.Argument(metavar="[ID]", help="A piece's id.")] = None,
    stores: StoresOption = None,
    server: ServerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Describe the store or, given an id, one piece."""
    with open_reader(stores, server) as index:
        if piece_id is None:
            data = {"store": server or stores_name(stores), **index.info()}
        else:
            data = piece_to_json(index.piece(piece_id))
    _print_description(data, as_json)


def edit(
    piece_id: Annotated[int, typer.Argument(metavar="ID", help="A piece's id.")],
    changes: Annotated[
        list[str],
        typer.Argument(metavar="FIELD=VALUE...", help="With no value, the field is removed."),
    ],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Correct or remove a piece's fields. Its file is not touched, and `sync` keeps the edits."""
    fields = {}
    for change in changes:
        name, equals, value = change.partition("=")
        if not equals:
            raise typer.BadParameter(f'Write {change!r} as FIELD=VALUE, such as title="Air in G".')
        fields[name] = value
    with open_index(store) as index:
        piece = index.edit(piece_id, fields)
    _print_description(
        piece_to_json(piece) if as_json else {"id": piece.id, "": piece.metadata}, as_json
    )


def _print_description(data: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(data)
        return
    rows = [row for name, value in data.items() for row in _rows(name, value) if name != "title"]
    width = max(len(name) for name, _ in rows)
    for name, text in rows:
        say(f"{name:<{width}}  {text}")


def remove(
    pieces: Annotated[
        list[str],
        typer.Argument(metavar="ID_OR_PATH...", help="Ids, files or folders. ./12 is a path."),
    ],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take pieces out of the store. Their files are not touched."""
    with open_index(store) as index:
        removed = index.remove(*(int(w) if w.isdecimal() and len(w) < 19 else w for w in pieces))
    if as_json:
        print_json({"removed": [piece_to_json(piece) for piece in removed]})
    else:
        print_pieces(removed)
        say(f"Removed {counted(len(removed), 'piece')}.")
        warn("`pcsearch undo` reverses this.")


def piece_to_json(piece: Piece) -> dict[str, Any]:
    return {
        "id": piece.id,
        "title": piece.title,
        "path": piece.path,
        "notes": piece.note_count,
        "seconds": piece.seconds,
        "metadata": piece.metadata,
        "source": piece.source,
    }


def print_pieces(pieces: Iterable[Piece]) -> None:
    aligned = sys.stdout.isatty()
    for piece in pieces:
        length = seconds_to_clock(piece.seconds - piece.start)
        if aligned:
            say(f"{piece.id:>6} {length:>7}  {piece.title}  {piece.path}")
        else:
            say(piece.id, length, piece.title, piece.path)


def _rows(name: str, value: Any) -> list[tuple[str, str]]:
    if isinstance(value, dict):
        return [(key, str(item)) for key, item in value.items()]
    if isinstance(value, list):
        return [("" if k else name, item) for k, item in enumerate(value)]
    if name == "seconds":
        return [("length", seconds_to_clock(value))]
    if name == "bytes":
        return [("size", f"{value / 1e6:,.1f} MB")]
    return [(name, f"{value:,}" if name in ("pieces", "notes") else str(value))]
