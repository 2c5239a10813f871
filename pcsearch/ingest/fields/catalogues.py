"""Laying a user's catalogue over the metadata of the pieces that its rows name."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.fields.entries import RENAMED, lay_on
from pcsearch.ingest.files.pairing import Endings, name_to_parts
from pcsearch.ingest.files.paths import canonical, is_in
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.notes.display import counted
from pcsearch.readers.catalogue import Row, read_catalogue
from pcsearch.results import Piece
from pcsearch.runtime.aliases import PathLike
from pcsearch.store import Writer

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_SHOWN = 20  # rows that are reported one by one


def load(path: PathLike, scopes: list[str]) -> dict[str, dict[str, Any]]:
    """An entry for `SyncState.catalogues`. Of the files that a row fits, those in `scopes` are
    preferred. `columns` has those that are blank all the way down too, as a blank corrects."""
    file = canonical(path)
    try:
        names, rows = read_catalogue(Path(file))
    except ReadError as error:
        raise ReadError(f"{os.fsdecode(path)}: {error}") from None
    listed = [[row.line, row.file, row.fields] for row in rows]
    return {file: {"columns": [n for n in names if n], "rows": listed, "scopes": scopes}}


def settle(writer: Writer, which: Iterable[str], unread: set[str], report: Report) -> None:
    """Lay waiting catalogues over the pieces, and promise their fields to the `unread` files."""
    state = SyncState(writer)
    for file in which:
        if not (catalogue := state.catalogues.pop(file, None)):
            continue
        files: dict[str, list[Piece]] = {path: [] for path in unread}
        for piece in writer.each_piece():
            if piece.path:
                files.setdefault(piece.path, []).append(piece)
        columns, scopes = catalogue["columns"], set(catalogue["scopes"])
        exported = {"id", "note_count", "seconds"} <= {*columns}
        named = _assign(
            [Row(*row) for row in catalogue["rows"]], file, files, scopes, exported, report
        )
        for path, rows in named.items():
            entry = {"columns": columns, "rows": [row.fields for row in rows], "exported": exported}
            if path in unread:
                state.promised[path] = entry
            else:
                changed = lay_on(writer, files[path], entry)
                report.updated += changed
                report.unchanged -= min(changed, report.unchanged) * is_in(path, scopes)
        for name, other in RENAMED.items():
            if not exported and any(name in fields for *_, fields in catalogue["rows"]):
                report.notices.append(f"The catalogue's column {name} is the field {other}.")
    state.save()


def _assign(
    rows: list[Row],
    catalogue: str,
    files: dict[str, list[Piece]],
    scopes: set[str],
    exported: bool,
    report: Report,
) -> dict[str, list[Row]]:
    endings, problems = Endings(files), []
    named: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        fits = _files_of(row.file, os.path.dirname(catalogue), files, endings)
        fits = sorted([path for path in fits if is_in(path, scopes)] or fits)
        if len(fits) == 1:
            named[fits[0]].append(row)
        elif fits:
            problems.append(
                f"Line {row.line} of the catalogue is not used: {row.file} fits {len(fits)} files, "
                f"such as {fits[0]} and {fits[1]}. Write more of its path."
            )
        else:
            problems.append(f"Line {row.line} of the catalogue fits no piece: {row.file}")
    for path, (first, *others) in [] if exported else list(named.items()):
        if other := next((row for row in others if row.fields != first.fields), None):
            problems.append(
                f"Lines {first.line} and {other.line} of the catalogue are not used: "
                f"they differ, and both name {path}"
            )
            del named[path]
    report.notices += problems[:_SHOWN]
    if problems[_SHOWN:]:
        report.notices.append(f"{counted(len(problems) - _SHOWN, 'more row')} could not be used.")
    return named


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
