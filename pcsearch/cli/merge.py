"""`pcsearch merge`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pcsearch.cli.add import finish
from pcsearch.cli.common import JsonOption, StoreOption, expanded, open_index, progress_bar


def merge(
    others: Annotated[list[Path], typer.Argument(metavar="STORE...", help="The stores to copy.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy the pieces of other stores into the store, which is made if there is none.

    Nothing is transcribed again, and merging again changes nothing.
    """
    others = expanded(others)
    for other in others:  # so that a mistyped name leaves no empty store behind
        open_index(other).close()
    with open_index(store, create=True) as index:
        with progress_bar("Merging") as progress:
            report = index.merge(*others, progress=progress)
        finish(index, report, as_json)
