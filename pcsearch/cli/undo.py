"""`pcsearch undo` and `pcsearch bin`."""

from __future__ import annotations

import time
from typing import Annotated

import typer

from pcsearch.cli.add import finish
from pcsearch.cli.common import JsonOption, StoreOption, open_index, print_json, say
from pcsearch.cli.pieces import piece_to_json
from pcsearch.notes.display import counted


def undo(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Reverse the last add, sync, remove, edit, merge or restore. Repeat it to go further back."""
    with open_index(store) as index:
        finish(index, index.undo(), as_json)


def show_bin(
    empty: Annotated[
        bool, typer.Option("--empty", help="Delete it all for good. Nothing can then be undone.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the pieces that were removed or replaced: id, when, title and path."""
    with open_index(store) as index:
        if empty:
            count = index.empty_bin()
            if as_json:
                return print_json({"deleted": count})
            return say(f"Deleted {counted(count, 'piece')} from the bin.")
        binned = index.bin()
    if as_json:
        return print_json({"pieces": [piece_to_json(b.piece) | {"time": b.time} for b in binned]})
    for it in binned:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(it.time))
        say(it.piece.id, when, it.piece.title, it.piece.path)
    if not binned:
        say("The bin is empty.")
