"""`pcsearch tracklist`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from pcsearch.cli.align import file_or_id
from pcsearch.cli.common import JsonOption, StoreOption, open_index, print_json, progress_bar
from pcsearch.errors import PcsearchError
from pcsearch.works.tapes.formats import FORMATS

Format = Literal["table", "csv", "cue", "labels", "chapters"]
LibraryOption = Annotated[
    str, typer.Option("--query", metavar="TEXT", help="Filters for the pieces, as in kind:score.")
]


def tracklist(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A file, or the id of a piece.")],
    query: LibraryOption = "",
    format: Annotated[
        Format | None, typer.Option(help="Default: by the suffix of --output, else table.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file. Default: print.")
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what is played when in a long recording."""
    if as_json and format:
        raise typer.BadParameter("Give --json or --format, not both.")
    source, output = file_or_id(file), output and output.expanduser()
    if output and output.exists():
        raise PcsearchError(f"{output} exists already. Name another file.")
    with open_index(store) as index, progress_bar("Listening") as progress:
        found = index.tracklist(source, query=query, progress=progress)
    by_suffix = {suffix: name for name, (_, suffix) in FORMATS.items()}
    chosen = format or by_suffix.get(output.suffix.lower() if output else "", "table")
    if output:
        as_json = as_json or (not format and output.suffix.lower() == ".json")
        text = json.dumps(found.to_json()) if as_json else FORMATS[chosen][0](found)
        # Excel, and some players on Windows, take a file without the mark for another encoding.
        marked = not as_json and chosen in ("csv", "cue") and not text.isascii()
        with open(output, "x", encoding="utf-8-sig" if marked else "utf-8") as new:
            new.write(text)
    elif as_json:
        print_json(found.to_json())
    else:
        print(FORMATS[chosen][0](found), end="")
