"""Which cue sheet belongs to which recording. A sheet lies in its recordings' folder."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable
from pathlib import Path

from pcsearch.errors import ReadError
from pcsearch.ingest.files.paths import canonical, is_audio, suffix_of
from pcsearch.readers.cue import Track, find_recording, read_sheet

SUFFIX = ".cue"
Tracks = dict[str, tuple[Track, ...]]


class CueSheets:
    """Looks into each folder once."""

    def __init__(self) -> None:
        self._in_folder = functools.lru_cache(256)(_tracks_in_folder)

    def tracks(self, recording: str) -> tuple[Track, ...]:
        return self._in_folder(os.path.dirname(recording)).get(recording, ())


def sheet_to_tracks(sheet: str, names: Iterable[str] | None = None) -> Tracks:
    """By the path of each recording that is there. `names` are those in the sheet's folder."""
    folder = os.path.dirname(sheet)
    names = _names(folder) if names is None else names
    recordings = [os.path.join(folder, name) for name in names if is_audio(name)]
    files: dict[str, list[Track]] = {}
    for track in read_sheet(Path(sheet)):
        files.setdefault(track.file, []).append(track)
    found = {
        canonical(path): tuple(tracks)
        for name, tracks in files.items()
        if (path := find_recording(sheet, name, recordings, alone=len(files) == 1))
    }
    if not found:
        raise ReadError(f"The cue sheet's recording, {next(iter(files))!r}, is not beside it.")
    return found


def _tracks_in_folder(folder: str) -> Tracks:
    """Of two sheets for one recording, that with more tracks holds, or else the first by name."""
    names, found = _names(folder), Tracks()
    for name in names:
        if suffix_of(name) == SUFFIX:
            try:
                listed = sheet_to_tracks(os.path.join(folder, name), names)
            except ReadError:  # the walk reports it
                continue
            found |= {
                p: tracks for p, tracks in listed.items() if len(tracks) > len(found.get(p, ()))
            }
    return found


def _names(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        return []
