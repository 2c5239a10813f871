"""Opening a user's file: only a regular one, and only within a limit."""

from __future__ import annotations

import codecs
import os
import stat
from pathlib import Path

from pcsearch.errors import ReadError


def check_file(path: Path) -> int:
    """The size of a regular file that is not empty. Opening a named pipe would wait for ever."""
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise _unreadable(error) from None
    if not stat.S_ISREG(status.st_mode):
        raise ReadError("This is not a regular file, but a folder, a pipe or a device.")
    if not status.st_size:
        raise ReadError("The file is empty.")
    return status.st_size


def read_start(path: Path, count: int) -> bytes:
    """At most the first `count` bytes."""
    size = check_file(path)
    try:
        with path.open("rb") as file:
            return file.read(min(count, size))
    except OSError as error:
        raise _unreadable(error) from None


def read_bytes(path: Path, limit: int) -> bytes:
    """The whole file, unless it has more than `limit` bytes."""
    check_size(check_file(path), limit, "The file")
    return read_start(path, limit)


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ReadError(
            f"{what} has {size / 2**20:,.1f} MiB, past the limit of {limit / 2**20:,.0f} MiB "
            "for its format. Split it into smaller files."
        )


def bytes_to_text(data: bytes) -> str:
    """Text in the encoding of its byte-order mark, else UTF-8, else Windows-1252."""
    if not data.removeprefix(codecs.BOM_UTF8):
        return ""  # or the library would warn on the terminal that it failed
    from bs4.dammit import UnicodeDammit

    encodings = ["utf-8", "windows-1252", "latin-1"]  # the last takes any byte
    return UnicodeDammit(data, user_encodings=encodings).unicode_markup or ""


def read_text(path: Path, limit: int) -> str:
    return bytes_to_text(read_bytes(path, limit))


def text_to_lines(text: str) -> list[str]:
    """Lines as an editor numbers them, whichever system ended them."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def path_to_title(path: Path) -> str:
    """The file's name, as text that can be stored even if the name is not valid Unicode."""
    return os.fsencode(path.stem).decode(errors="replace")


def _unreadable(error: OSError | ValueError) -> ReadError:
    return ReadError(f"The file cannot be opened: {getattr(error, 'strerror', None) or error}.")
