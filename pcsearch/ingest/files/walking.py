"""Finding the files of folders, and telling a deleted file from one that is out of reach."""

from __future__ import annotations

import functools
import os
import stat
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from pcsearch.errors import ReadError
from pcsearch.ingest.files import cue_sheets
from pcsearch.ingest.files.paths import ancestors_in, canonical, suffix_of
from pcsearch.readers import SUFFIXES, UNREAD
from pcsearch.readers.unread import UnreadKind

_BINS = {"$RECYCLE.BIN", "#recycle", "lost+found"}
_SYSTEM_NAMES = _BINS | {
    "System Volume Information",
    "__MACOSX",
    "@eaDir",
    "desktop.ini",
    "Thumbs.db",
}


@dataclass
class Walk:
    """What was found. `files` maps each path to whether the user named it.

    `folders` are those to follow: the named ones, and any that a link or a mount point leads to,
    since those can be unplugged on their own.
    """

    files: dict[str, bool] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    failed: list[tuple[str, str]] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    unread: Counter[UnreadKind] = field(default_factory=Counter)
    #: Cue sheets that are faulty or lack their recording, each with the cause.
    unused_sheets: list[tuple[str, str]] = field(default_factory=list)


def walk(paths: Iterable[str], left_out: Container[str] = ()) -> Walk:
    """The files with a suffix of music in and below canonical paths, in order of name."""
    found, seen = Walk(), set[str]()
    for path in paths:
        if os.path.isdir(path):
            found.folders.add(path)
            _descend(path, found, seen, left_out)
        elif suffix_of(path) == cue_sheets.SUFFIX:
            found.files |= dict.fromkeys(_recordings_of(path, found), True)
        else:
            found.files[path] = True
    return found


def _recordings_of(sheet: str, found: Walk) -> Iterable[str]:
    try:
        return cue_sheets.sheet_to_tracks(sheet)
    except ReadError as error:
        found.unused_sheets.append((sheet, str(error)))
        return ()


def _descend(top: str, found: Walk, seen: set[str], left_out: Container[str]) -> None:
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        if folder in seen:
            continue
        seen.add(folder)
        if folder in left_out:
            found.left_out.append(folder)
            continue
        below = []
        try:
            for entry in _visible(folder):
                linked = entry.is_symlink() or _has_attribute(
                    entry, stat.FILE_ATTRIBUTE_REPARSE_POINT
                )
                path = canonical(entry.path) if linked else entry.path
                if os.path.isdir(path) if linked else entry.is_dir():
                    # A link back up would bring in everything beside the folder that was named.
                    if linked and any(ancestors_in(top, {path})):
                        continue
                    if (linked or os.path.ismount(path)) and path not in left_out:
                        found.folders.add(path)
                    below.append(path)
                elif suffix_of(entry.name) in SUFFIXES:
                    found.files.setdefault(path, False)
                elif suffix_of(entry.name) == cue_sheets.SUFFIX:
                    _recordings_of(entry.path, found)
                elif kind := UNREAD.get(suffix_of(entry.name)):
                    found.unread[kind] += 1
        except OSError as error:
            found.failed.append((folder, f"The folder cannot be opened: {error.strerror}."))
        waiting += reversed(below)


def _visible(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        kept = [
            entry
            for entry in entries
            if not (entry.name.startswith(".") or entry.name in _SYSTEM_NAMES)
            and not _has_attribute(entry, stat.FILE_ATTRIBUTE_HIDDEN)
        ]
    return sorted(kept, key=lambda entry: entry.name)


def _has_attribute(entry: os.DirEntry[str], attribute: int) -> bool:
    """Windows marks hidden files and junctions so."""
    return os.name == "nt" and bool(
        getattr(entry.stat(follow_symlinks=False), "st_file_attributes", 0) & attribute
    )


def holds_files(folder: str) -> bool:
    """A folder with no file anywhere below it may be the mount point of a missing drive."""
    waiting = [folder]
    while waiting:
        try:
            entries = _visible(waiting.pop())
        except OSError:
            continue
        if not all(entry.is_dir(follow_symlinks=False) for entry in entries):
            return True
        waiting += [entry.path for entry in entries]
    return False


class Presence:
    """Judges files by the followed folders that they lie in."""

    def __init__(self, folders: Container[str]) -> None:
        self._folders = folders
        self.is_reachable = functools.cache(holds_files)

    def home(self, path: str) -> str:
        """The nearest followed folder, or for a file that was added alone, its own."""
        return next(ancestors_in(path, self._folders), os.path.dirname(path))

    def is_gone(self, path: str) -> bool:
        """True only if the file's drive is there, and has no file of that name."""
        try:
            os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            folder, name = os.path.split(path)
            in_icloud = os.path.lexists(os.path.join(folder, f".{name}.icloud"))
            return not in_icloud and self.is_reachable(self.home(path))
        except (OSError, ValueError):
            return False
        real = canonical(path)  # a link took its place, or only the case of its name changed
        return os.path.isdir(path) or (real != path and os.path.isfile(real))
