"""One name for each file, and a cheap sign that it has changed."""

from __future__ import annotations

import contextlib
import os
import sys
import unicodedata
from collections.abc import Container, Iterator

from pcsearch.errors import ReadError
from pcsearch.readers import AUDIO_SUFFIXES
from pcsearch.runtime.aliases import PathLike


def canonical(path: PathLike) -> str:
    """The absolute path with links resolved, so that every route to a file gives the same.

    A link to a file with another suffix keeps its own name, which tells the format.
    """
    given = os.path.expanduser(os.fsdecode(path))
    if not given or "\0" in given:
        raise ReadError(f"{given!r} is not a path. Name a file or a folder.")
    real = os.path.realpath(given)
    if suffix_of(real) != suffix_of(given) and os.path.isfile(real):
        folder, name = os.path.split(given)
        return os.path.join(canonical(folder or "."), name)
    return _as_spelt_on_disk(real)


def spellings(path: PathLike) -> list[str]:
    """How the store may know a path whose file is no longer there. A link may have taken its
    place, or it may be a path of another system."""
    given, real = os.fsdecode(path), canonical(path)
    plain = os.path.abspath(os.path.expanduser(given))
    return list(dict.fromkeys([plain, real, given.rstrip("/\\") or real]))


def _as_spelt_on_disk(path: str) -> str:
    """macOS opens a path in any case, and `realpath` there keeps the case that was typed."""
    if sys.platform == "darwin" and (os.path.isfile(path) or os.path.isdir(path)):
        import fcntl

        with contextlib.suppress(OSError):
            file = os.open(path, os.O_EVTONLY)
            try:
                found = os.fsdecode(fcntl.fcntl(file, fcntl.F_GETPATH, bytes(1024)).split(b"\0")[0])
            finally:
                os.close(file)
            if caseless(found) == caseless(path):
                return found
    return path


def caseless(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def is_audio(path: str) -> bool:
    return suffix_of(path) in AUDIO_SUFFIXES


def stamp_of(path: str) -> str | None:
    """Size and times, or None if there is no such file to be seen.

    The time of the last change of status shows the work of tag editors that put the other back.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{_last_change(path, status)}"


def _last_change(path: str, status: os.stat_result) -> int | str:
    """On Windows `st_ctime` is the time of creation, which a file even takes over from one whose
    name it is given. So there the file's number is used, with the `ChangeTime` that NTFS keeps."""
    if sys.platform == "win32":
        import _winapi
        import ctypes

        times = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO: made, read, written, changed; attributes
        with contextlib.suppress(OSError):
            # FILE_READ_ATTRIBUTES, shared with all, of a file that exists
            handle = _winapi.CreateFile(
                path, 0x80, 7, _winapi.NULL, _winapi.OPEN_EXISTING, 0, _winapi.NULL
            )
            query = ctypes.windll.kernel32.GetFileInformationByHandleEx
            query(ctypes.c_void_p(handle), 0, times, ctypes.sizeof(times))
            _winapi.CloseHandle(handle)
        return f"{status.st_ino}-{times[3]}"
    return status.st_ctime_ns


def is_within(path: str, folder: str) -> bool:
    """Whether the path is that folder, or lies below it."""
    separator = "/" if folder.startswith("/") else "\\"  # a store may come from another system
    return path == folder or path.startswith(folder.removesuffix(separator) + separator)


def is_in(path: str, scopes: Container[str]) -> bool:
    """Whether the path is one of these files and folders, or lies below one."""
    return path in scopes or any(ancestors_in(path, scopes))


def ancestors_in(path: str, folders: Container[str]) -> Iterator[str]:
    """Those of `folders` that the path lies below, nearest first."""
    while (parent := os.path.dirname(path)) != path:
        if (path := parent) in folders:
            yield path
