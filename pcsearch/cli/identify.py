"""`pcsearch identify` and `pcsearch duplicates`."""

from __future__ import annotations

import contextlib
import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from pcsearch.cli.common import (
    SOME_FILES_FAILED,
    JsonOption,
    StoreOption,
    existing,
    open_index,
    print_json,
    progress_bar,
    say,
    warn,
)
from pcsearch.errors import ReadError
from pcsearch.ingest.files.paths import canonical
from pcsearch.ingest.files.walking import walk
from pcsearch.notes.display import counted
from pcsearch.query import parse
from pcsearch.results import Piece
from pcsearch.text.cells import cell
from pcsearch.works.identify import Identified
from pcsearch.works.tapes.tracks import field_to_text

_HIT_COLUMNS = ("confidence", "id", "title", "path", "shift", "start", "end")
COLUMNS = ("file", "verdict", "rank", *_HIT_COLUMNS, "problem", "file_start", "file_end")

_GROUPS = {
    "copies": "copies",
    "performances": "performances of the same music",
    "part": "part of longer pieces",
}


def identify(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Matches for each file.")] = 3,
    query: Annotated[
        str, typer.Option(metavar="TEXT", help="Filters and options, as in kind:score.")
    ] = "",
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A new file, which Excel reads. Default: print."),
    ] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search with each file, and write its best matches and their confidence as CSV."""
    paths = existing(paths)
    parse(query)
    total = len(walk(map(canonical, paths)).files)
    failed, answers = False, []
    with (
        open_index(store) as index,
        progress_bar("Identifying") as progress,
        _opened(output, "utf-8" if as_json else "utf-8-sig") as file,
    ):
        fields = [
            name for name in dict.fromkeys(["composer", *index.fields()]) if name not in COLUMNS
        ]
        # All text is quoted, as some spreadsheets start a new cell at a bare semicolon.
        table = csv.DictWriter(
            file, [*COLUMNS, *fields], quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
        )
        if not as_json:
            table.writeheader()
        progress(0, total)
        for done, (path, found) in enumerate(index.identify(paths, query=f"top={top} {query}"), 1):
            if isinstance(found, ReadError):
                failed = True
                warn(f"{path}: {found}")
            if as_json:
                answers.append(_to_json(path, found))
            else:
                table.writerows(_rows(path, found, fields))
                file.flush()
            progress(done, max(done, total), path)
        if as_json:
            with contextlib.redirect_stdout(file):
                print_json({"files": answers})
    if failed:
        raise typer.Exit(SOME_FILES_FAILED)


def duplicates(
    misnamed: Annotated[
        bool, typer.Option("--misnamed", help="List the names that disagree with their group's.")
    ] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Group the store's pieces into copies, and performances of the same music."""
    with open_index(store) as index, progress_bar("Comparing") as progress:
        if misnamed:
            pairs = index.misnamed(progress)
        else:
            groups = index.duplicates(progress)
    if misnamed:
        _print_misnamed(pairs, as_json)
        return
    if as_json:
        print_json({"groups": [group.to_json() for group in groups]})
        return
    for number, group in enumerate(groups, 1):
        say(f"# {number}: {_GROUPS[group.kind]}")
        for role, pieces in ((group.kind, group.pieces), ("within", group.within)):
            for piece in pieces:
                say(number, role, piece.id, piece.title, piece.path)
    say(f"# {counted(len(groups), 'group')}.")


def _print_misnamed(pairs: list[tuple[Piece, Piece]], as_json: bool) -> None:
    if as_json:
        print_json({"misnamed": [{"piece": vars(a), "likely": vars(b)} for a, b in pairs]})
        return
    for piece, likely in pairs:
        say(piece.id, piece.title, likely.id, likely.title)
    say(f"# {counted(len(pairs), 'piece')}, each with the likelier name of its music.")


def _opened(path: Path | None, encoding: str) -> contextlib.AbstractContextManager[TextIO]:
    if path is None:
        return contextlib.nullcontext(sys.stdout)
    return open(path.expanduser(), "x", encoding=encoding, newline="")


def _to_json(path: str, found: Identified | ReadError) -> dict[str, Any]:
    if isinstance(found, ReadError):
        return {"file": path, "verdict": "unreadable", "problem": str(found), "hits": []}
    return {"file": path, **found.to_json()}


def _rows(path: str, found: Identified | ReadError, fields: list[str]) -> Iterator[dict[str, Any]]:
    if isinstance(found, ReadError):
        yield {"file": cell(path), "verdict": "unreadable", "problem": cell(found)}
        return
    first = {"file": cell(path), "verdict": found.verdict}
    if not found:
        yield first
    for rank, (hit, times) in enumerate(zip(found, found.times, strict=True), 1):
        values = {name: getattr(hit, name) for name in _HIT_COLUMNS}
        values |= {
            "rank": 1 if found.tracklist else rank,
            "file_start": times[0],
            "file_end": times[1],
        }
        cells = {k: cell(v) if isinstance(v, str) else round(v, 3) for k, v in values.items()}
        yield first | cells | {name: cell(field_to_text(hit.metadata.get(name))) for name in fields}
