"""Writing a file whole or not at all, and never over one that matters."""

from __future__ import annotations

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pcsearch.errors import PcsearchError
from pcsearch.export.selection import Selection
from pcsearch.ingest.files.paths import canonical


def check_target(path: Path, selection: Selection, overwrite: bool) -> None:
    real = canonical(path)
    if os.path.dirname(real) == canonical(selection.snapshot.path):
        raise PcsearchError(f"{path} is inside the store. Export to another folder.")
    if not os.path.lexists(path):
        return
    if real in selection.sources:
        raise PcsearchError(f"{path} is a file of the collection. Export to another name.")
    if not os.path.isfile(path):
        raise PcsearchError(f"{path} is a folder, a pipe or a device. Name a file.")
    if not overwrite:
        raise PcsearchError(f"{path} exists already. Name another file, or ask to overwrite it.")


@contextlib.contextmanager
def writing(path: Path, selection: Selection, overwrite: bool) -> Iterator[BinaryIO]:
    check_target(path, selection, overwrite)
    unfinished = path.with_name(f".pcsearch-{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("xb") as file:
            yield file
        os.replace(unfinished, path)
    except OSError as error:
        raise PcsearchError(f"{path} cannot be written: {error.strerror or error}.") from error
    finally:
        with contextlib.suppress(OSError):
            unfinished.unlink()
