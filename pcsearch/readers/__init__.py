"""A file to notes: one module a format, each with `read(path) -> list[Reading]`."""

from __future__ import annotations

import importlib
from pathlib import Path

from pcsearch.errors import ReadError
from pcsearch.readers.files import check_file, path_to_title
from pcsearch.readers.reading import VERSIONS, Reading, with_title
from pcsearch.readers.sniffing import SHARED_SUFFIXES, sniff
from pcsearch.readers.unread import UNREAD

__all__ = [
    "AUDIO_SUFFIXES",
    "SUFFIXES",
    "UNREAD",
    "VERSIONS",
    "Reading",
    "is_music",
    "read",
    "reader_of",
]

_MODULES = {
    "midi": ".mid .midi .kar .rmi .smf",
    "musicxml": ".musicxml .mxl .xml",
    "musescore": ".mscz .mscx",
    "mei": ".mei",
    "kern": ".krn .kern",
    "abc": ".abc",
    "pae": ".pae",
    "marc": ".marcxml .gz",
    "gabc": ".gabc",
    "volpiano": ".volpiano .csv",
    "names": ".txt .notes",
    "audio": ".mp3 .flac .wav .aif .aiff .aifc .ogg .oga .opus .m4a .m4b .aac .wma .ape .wv .caf "
    ".mka .mp4 .m4v .mkv .webm .mov .avi .wmv .ogv .mpg .mpeg",
}
#: Each suffix, in lower case, and the module of this package that reads it.
SUFFIXES = {suffix: module for module, line in _MODULES.items() for suffix in line.split()}
AUDIO_SUFFIXES = frozenset(_MODULES["audio"].split())


def is_music(path: Path) -> bool:
    """Whether a walk through a folder should take this file.

    Liner notes, playlists and the `._` companions that macOS writes are passed over.
    """
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or path.name.startswith("._"):
        return False
    try:
        return suffix not in SHARED_SUFFIXES or sniff(path) is not None
    except ReadError:
        return False


def reader_of(path: Path) -> str:
    """The module that reads a file, or a `ReadError` that says how to convert it."""
    check_file(path)
    suffix = path.suffix.lower()
    if unread := UNREAD.get(suffix):
        raise ReadError(f"pcsearch does not read {unread.name} files. {unread.advice}")
    if suffix == ".cue":
        raise ReadError("A cue sheet holds no music itself. Name its recording.")
    if suffix not in SUFFIXES:
        kind = f"{suffix} files" if suffix else "files with no suffix"
        raise ReadError(
            f"pcsearch does not read {kind}. Export the music as MIDI, MusicXML or audio."
        )
    return (sniff(path) if suffix in (*SHARED_SUFFIXES, ".notes") else None) or SUFFIXES[suffix]


def read(path: Path) -> list[Reading]:
    """The pieces in a file: at least one, or a `ReadError` with the cause."""
    path = Path(path)
    readings = importlib.import_module(f"{__name__}.{reader_of(path)}").read(path)
    name, many = path_to_title(path), len(readings) > 1
    return [with_title(reading, name, number * many) for number, reading in enumerate(readings, 1)]
