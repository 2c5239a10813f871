"""Writing a file whole or not at all, and never over one that matters."""

from __future__ import annotations

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

from pcsearch.errors import PcsearchError, ReadError
from pcsearch.export.selection import Selection
from pcsearch.ingest.files.paths import canonical
from pcsearch.readers.catalogue import read_catalogue
from pcsearch.runtime.files import check_new, new_file
from pcsearch.store.environment import DATA

#: How our MIDI, Parquet, JSON Lines and tables begin.
_EXPORTED = re.compile(
    rb'MThd|PAR1|\{"id":|\W*id\W+(?:pitch\b|path\W.*note_count\W+seconds)'
    rb"|.*\Wper_1000_notes\W|.*\Werrors\W+first_note\W"
)
_HEADING_BYTES = 2**16


def check_target(path: Path, selection: Selection, overwrite: bool) -> None:
    _check_outside_stores(path)
    if not os.path.lexists(path):
        return
    if canonical(path) in selection.sources:
        raise PcsearchError(f"{path} is a file of the collection. Export to another name.")
    check_new(path, overwrite)
    if not selection.pieces:
        raise PcsearchError(f"There is no piece to export, so {path} is left as it is.")
    check_table_target(path, overwrite)


def check_table_target(path: Path, overwrite: bool) -> None:
    """For a file that is not an export of pieces."""
    _check_outside_stores(path)
    check_new(path, overwrite)
    if os.path.lexists(path) and _is_catalogue(path):
        raise PcsearchError(f"{path} is a catalogue, not an export. Export to another name.")


def _check_outside_stores(path: Path) -> None:
    for folder in (path.parent, Path(canonical(path)).parent):  # any store: a backup is one too
        if os.path.lexists(folder / DATA) or path.name.lower() == DATA:
            raise PcsearchError(f"{path} is inside a store. Export to another folder.")


def _is_catalogue(path: Path) -> bool:
    """Told by the contents, so that a catalogue that is yet to be added is safe too."""
    try:
        with path.open("rb") as file:
            if _EXPORTED.match(file.readline(_HEADING_BYTES)):
                return False
        read_catalogue(path)
    except (OSError, ReadError):
        return False
    return True


def writing(path: Path, selection: Selection, overwrite: bool) -> AbstractContextManager[BinaryIO]:
    check_target(path, selection, overwrite)
    return new_file(path, overwrite)
