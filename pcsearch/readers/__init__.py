"""A file to notes: one module a format, each with `read(path) -> list[Reading]`."""

from __future__ import annotations

import dataclasses
import importlib
from pathlib import Path
from types import ModuleType

from pcsearch.errors import ReadError
from pcsearch.readers.files import check_file, path_to_title
from pcsearch.readers.reading import VERSIONS, Reading
from pcsearch.readers.unread import UNREAD

__all__ = ["AUDIO_SUFFIXES", "SUFFIXES", "UNREAD", "VERSIONS", "Reading", "is_music", "read"]

_MODULES = {
    "midi": ".mid .midi .kar .rmi .smf",
    "musicxml": ".musicxml .mxl .xml",
    "mei": ".mei",
    "kern": ".krn .kern",
    "abc": ".abc",
    "pae": ".pae",
    "names": ".txt .notes",
    "audio": ".mp3 .flac .wav .aif .aiff .aifc .ogg .oga .opus .m4a .m4b .aac .wma .ape .wv .caf "
    ".mka .mp4 .m4v .mkv .webm .mov .avi .wmv .ogv .mpg .mpeg",
}
#: Each suffix, in lower case, and the module of this package that reads it.
SUFFIXES = {suffix: module for module, line in _MODULES.items() for suffix in line.split()}
AUDIO_SUFFIXES = frozenset(_MODULES["audio"].split())
#: Other files have these too, so their modules look inside, with `looks_like_music(path)`.
_SHARED_SUFFIXES = (".txt", ".xml")


def is_music(path: Path) -> bool:
    """Whether a walk through a folder should take this file.

    Liner notes, playlists and the `._` companions that macOS writes are passed over.
    """
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or path.name.startswith("._"):
        return False
    try:
        return suffix not in _SHARED_SUFFIXES or _module(suffix).looks_like_music(path)
    except ReadError:
        return False


def read(path: Path) -> list[Reading]:
    """The pieces in a file: at least one, or a `ReadError` with the cause."""
    path = Path(path)
    check_file(path)
    suffix = path.suffix.lower()
    if unread := UNREAD.get(suffix):
        raise ReadError(f"pcsearch does not read {unread.name} files. {unread.advice}")
    if suffix not in SUFFIXES:
        kind = f"{suffix} files" if suffix else "files with no suffix"
        raise ReadError(
            f"pcsearch does not read {kind}. Export the music as MIDI, MusicXML or audio."
        )
    readings = _module(suffix).read(path)
    name = path_to_title(path)
    for place, reading in enumerate(readings):
        if not reading.metadata.get("title"):
            title = name if len(readings) == 1 else f"{name} ({place + 1})"
            metadata = {**reading.metadata, "title": title}
            readings[place] = dataclasses.replace(reading, metadata=metadata)
    return readings


def _module(suffix: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{SUFFIXES[suffix]}")
