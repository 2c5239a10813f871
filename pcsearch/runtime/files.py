"""Writing a file whole or not at all."""

from __future__ import annotations

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pcsearch.errors import PcsearchError
from pcsearch.runtime.aliases import PathLike


def check_new(path: Path, overwrite: bool) -> None:
    if os.path.lexists(path) and not os.path.isfile(path):
        raise PcsearchError(f"{path} is a folder, a pipe or a device. Name a file.")
    if os.path.lexists(path) and not overwrite:
        raise PcsearchError(f"{path} exists already. Name another file, or ask to overwrite it.")


@contextlib.contextmanager
def new_file(name: PathLike, overwrite: bool) -> Iterator[BinaryIO]:
    path = Path(os.path.expanduser(name))
    check_new(path, overwrite)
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
