"""`pcsearch export`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from pcsearch import export as formats
from pcsearch.cli.common import StoreOption, open_index, progress_bar, warn
from pcsearch.notes.display import counted


def export(
    to: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="For MIDI, a folder. Default: standard output."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(formats.FORMATS), help="Default: by FILE's suffix, or else text."
        ),
    ] = None,
    what: Annotated[
        str | None,
        typer.Option(
            metavar="|".join(formats.CONTENTS),
            help="Default: notes for jsonl and midi, and pitch-class strings for the others.",
        ),
    ] = None,
    where: Annotated[
        str, typer.Option(metavar="FILTERS", help="Only these pieces, as in composer:bach.")
    ] = "",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that exist.")
    ] = False,
    store: StoreOption = None,
) -> None:
    """Write pitch-class strings, notes or metadata in other tools' formats."""
    with open_index(store) as index:
        if to is None or str(to) == "-":
            if format in ("parquet", "midi") and sys.stdout.isatty():
                raise typer.BadParameter(f"{format} is not text. Give a file to write it to.")
            formats.export(index, sys.stdout.buffer, format=format, what=what, where=where)
            return
        with progress_bar("Exporting") as bar:
            count = formats.export(
                index, to, format=format, what=what, where=where, overwrite=overwrite, progress=bar
            )
    warn(f"Wrote {counted(count, 'piece')} to {to}")
