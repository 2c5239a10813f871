"""Laying a user's catalogue over the metadata of the pieces that its rows name."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.fields.layers import own_metadata, with_catalogue
from pcsearch.ingest.files.pairing import Endings, name_to_parts
from pcsearch.ingest.files.paths import ancestors_in, canonical
from pcsearch.ingest.report import Report
from pcsearch.notes.display import counted
from pcsearch.readers.catalogue import Row, read_catalogue
from pcsearch.results import Piece
from pcsearch.runtime.aliases import PathLike
from pcsearch.store import Store

#: pcsearch gives these their meaning, so a catalogue's columns of those names get others.
_RENAMED = {"id": "catalogue_id", "kind": "catalogue_kind"}
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_SHOWN = 20  # rows that are reported one by one


@dataclass(frozen=True)
class Catalogue:
    """`columns` has those that are blank all the way down too, as a blank cell is a correction."""

    folder: str
    columns: frozenset[str]
    rows: list[Row]


def load(path: PathLike) -> Catalogue:
    file = Path(canonical(path))
    try:
        names, rows = read_catalogue(file)
    except ReadError as error:
        raise ReadError(f"{os.fsdecode(path)}: {error}") from None
    columns = frozenset(_RENAMED.get(name, name) for name in names)
    return Catalogue(str(file.parent), columns, rows)


def apply(
    store: Store, catalogue: Catalogue, scopes: set[str], report: Report, written: set[str]
) -> None:
    """Of the files that a row fits, those in `scopes` are preferred. The pieces of the files in
    `written` are counted in the report already."""
    with store.write() as writer:
        files: dict[str, list[Piece]] = defaultdict(list)
        for piece in writer.pieces():
            if piece.path:
                files[piece.path].append(piece)
        for path, row in _assign(catalogue, files, scopes, report).items():
            for piece in files[path]:
                fields = _fields(row, piece, catalogue, alone="tune" not in piece.source)
                new = with_catalogue(own_metadata(piece), piece.source, fields)
                changed = writer.update(piece.id, **new).metadata != piece.metadata
                if changed and path not in written:
                    report.updated += 1
                    report.unchanged -= bool(report.unchanged) and _in(path, scopes)
    for name, other in _RENAMED.items():
        if any(name in row.fields for row in catalogue.rows):
            report.notices.append(f"The catalogue's column {name} is the field {other}.")


def _fields(row: Row, piece: Piece, catalogue: Catalogue, *, alone: bool) -> dict[str, Any]:
    """Columns of other catalogues stay. The tunes of a file of many keep their own titles."""
    earlier = piece.source.get("catalogue", {})
    kept = {name: value for name, value in earlier.items() if name not in catalogue.columns}
    return kept | {_RENAMED.get(n, n): v for n, v in row.fields.items() if alone or n != "title"}


def _assign(
    catalogue: Catalogue, files: dict[str, list[Piece]], scopes: set[str], report: Report
) -> dict[str, Row]:
    endings, problems = Endings(files), []
    named: dict[str, list[Row]] = defaultdict(list)
    for row in catalogue.rows:
        fits = _files_of(row.file, catalogue.folder, files, endings)
        fits = [path for path in fits if _in(path, scopes)] or fits
        if len(fits) == 1:
            named[fits[0]].append(row)
        elif fits:
            problems.append(
                f"Line {row.line} of the catalogue is not used: {row.file} fits {len(fits)} files, "
                f"such as {fits[0]} and {fits[1]}. Write more of its path."
            )
        else:
            problems.append(f"Line {row.line} of the catalogue fits no piece: {row.file}")
    assigned = {}
    for path, (first, *others) in named.items():
        if other := next((row for row in others if row.fields != first.fields), None):
            problems.append(
                f"Lines {first.line} and {other.line} of the catalogue are not used: "
                f"they differ, and both name {path}"
            )
        else:
            assigned[path] = first
    report.notices += problems[:_SHOWN]
    if problems[_SHOWN:]:
        report.notices.append(f"{counted(len(problems) - _SHOWN, 'more row')} could not be used.")
    return assigned


def _files_of(name: str, folder: str, files: dict[str, list[Piece]], endings: Endings) -> list[str]:
    if "\0" in name:
        return []
    exact = canonical(os.path.join(folder, os.path.expanduser(name)))
    if exact in files:
        return [exact]
    parts = name_to_parts(name)
    if not _ABSOLUTE.match(name):
        return endings.find(parts, len(parts))[1]
    # A path from another computer must share the file's name and its folder's.
    return [] if os.path.lexists(name) else endings.find(parts, 2)[1]


def _in(path: str, scopes: set[str]) -> bool:
    return path in scopes or any(ancestors_in(path, scopes))
