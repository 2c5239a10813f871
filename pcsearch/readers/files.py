"""Opening a user's file: only a regular one, and only within a limit."""

from __future__ import annotations

import codecs
import contextlib
import gzip
import os
import re
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from pcsearch.errors import ReadError

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "cp1250", "cp1251", "koi8-r"),
    *("cp932", "euc-jp", "iso2022_jp_2", "gb18030", "big5", "cp949"),
)
#: Bytes that a Western word does not have: those of UTF-8, of a byte-order mark, of another script.
_TELLING = re.compile(rb"[\x80-\xff](?:[\x80-\xbf\xfe\xff]|[\x80-\xff]{2}|(?<=\x83).\x83)|\x1b\$")
_WORD = re.compile(rb'\x1b\$[^\r\n]*|[^\t-\r ,:;<>"\x1b]+')
_SAMPLE_BYTES = 2**16
_CODE_PAGE = re.compile(r"iso8859-(?!1$)\d+|cp\d+|koi8.*|shift_jis|euc_.*|gb.*|big5|mac-.*")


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


@contextlib.contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """A file to read as a stream, unpacked if it is gzipped."""
    packed = read_start(path, 2) == b"\x1f\x8b"
    try:
        with gzip.open(path) if packed else path.open("rb") as file:
            yield cast(BinaryIO, file)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise ReadError("The gzip file is damaged or cut short. Fetch it again.") from None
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


def bytes_to_text(data: bytes, declared: str = "") -> str:
    """`declared` is the encoding that the file names, if it does."""
    return data.decode(detect_encoding(data, declared), "replace")


def detect_encoding(data: bytes, declared: str = "") -> str:
    """A file that was saved again as Unicode still declares its old encoding, so Unicode wins.

    The detector is shown only the words that are not ASCII, as notes and tags would outvote them,
    and none if their accents all stand as in Western text, as it takes a lone "à" for Russian.
    """
    if data.isascii() and b"\x1b$" not in data:
        return "utf-8"
    import chardet

    words = []
    if telling := _TELLING.search(data):
        start = data.rfind(b"\n", 0, telling.start()) + 1
        words = _WORD.findall(data, start, telling.end() + _SAMPLE_BYTES)
    sample = b" ".join(word for word in words if not word.isascii() or word.startswith(b"\x1b"))
    found = chardet.detect(
        sample, include_encodings=_ENCODINGS, empty_input_encoding="cp1252", compat_names=False
    )["encoding"]
    found = found or "cp1252"
    return found if found.startswith("utf") else _code_page(declared) or found


def _code_page(name: str) -> str:
    """Latin-1 is not taken at its word: editors declare it whatever they write."""
    try:
        name = codecs.lookup(name).name
    except (LookupError, ValueError):
        return ""
    return name if _CODE_PAGE.fullmatch(name) else ""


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
