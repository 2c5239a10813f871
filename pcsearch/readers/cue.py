"""Cue sheets, which name the tracks of a long recording."""

from __future__ import annotations

import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import read_text, text_to_lines
from pcsearch.readers.headers import filled, label_to_field, text_to_year

_FRAMES_A_SECOND = 75
_MOST_TRACKS = 10_000
_FIELDS = {"performer": "artist", "songwriter": "composer", "date": "year", "discnumber": "disc"}
_COMMANDS = ("title", "performer", "songwriter", "composer", "arranger", "isrc")
_REMARKS = ("genre", "date", "composer", "conductor", "discnumber", "comment", "work")


@dataclass(frozen=True)
class Track:
    """`file` is as the sheet writes it. A track lasts from `start`, in that file's seconds, to the
    start of the next: as on a disc, the pause before a track belongs to the one before."""

    file: str
    start: float
    metadata: dict[str, Any] = field(default_factory=dict)


def read_sheet(path: Path) -> list[Track]:
    return text_to_tracks(read_text(path, limits.TEXT_BYTES))


def text_to_tracks(text: str) -> list[Track]:
    """The tracks of sound, with the album's fields beneath their own."""
    album: dict[str, Any] = {}
    tracks: list[Track] = []
    file, fields, audio = "", album, False
    for number, line in enumerate(text_to_lines(text), 1):
        command, value = _split(line)
        if command == "file":
            file = _unquote(re.sub(r"\s[A-Za-z0-9]+$", "", value))
        elif command == "track":
            audio = value.upper().endswith("AUDIO")
            count = re.match(r"\d{1,6}", value)
            fields = {"track": int(count[0]) if count else len(tracks) + 1}
        elif command == "index" and audio and re.match(r"0*1\s", value):
            start = _time_to_seconds(value.split(maxsplit=1)[1], number)
            if tracks and tracks[-1].file == file and start <= tracks[-1].start:
                raise ReadError(f"Line {number}: the track starts no later than the one before.")
            if len(tracks) == _MOST_TRACKS:
                raise ReadError(f"A cue sheet can have {_MOST_TRACKS:,} tracks.")
            tracks.append(Track(file, start, fields))
        elif command in _COMMANDS:
            _set_field(
                fields, "album" if command == "title" and fields is album else command, value
            )
        elif command == "rem" and (remark := _split(value))[0] in _REMARKS:
            _set_field(fields, *remark)
    if not tracks:
        raise ReadError("The cue sheet has no AUDIO track with an INDEX 01.")
    return [Track(track.file, track.start, album | track.metadata) for track in tracks]


def find_recording(sheet: str, name: str, recordings: list[str], *, alone: bool) -> str | None:
    """Which of the `recordings` in its folder a sheet means by a file's name.

    A rip is often converted or renamed, and its sheet left as it was. So the suffix and the case do
    not count, and a sheet of one file (`alone`) also means the recording that has its own name.
    """
    name = re.split(r"[\\/]", name)[-1]
    own = os.path.basename(sheet)[: -len(".cue")]
    for wanted in (name, own) if alone else (name,):
        for simplify in (str, _fold, lambda text: _fold(os.path.splitext(text)[0])):
            fits = [p for p in recordings if simplify(os.path.basename(p)) == simplify(wanted)]
            if fits:
                return min(fits)
    named_alike = (p for p in recordings if _fold(Path(p).stem) == _fold(own))
    return min(named_alike, default=None) if alone else None


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _split(line: str) -> tuple[str, str]:
    command, value, *_ = [*line.split(maxsplit=1), "", ""]
    return command.lower(), value.strip()


def _unquote(value: str) -> str:
    return re.sub(r'^["“]|["”]$', "", value.strip())


def _set_field(fields: dict[str, Any], command: str, value: str) -> None:
    name = _FIELDS.get(command, label_to_field(command))
    for text in filled([_unquote(value)]):
        if name == "year":
            fields |= {name: year} if (year := text_to_year(text)) else {}
        else:
            fields[name] = int(text[:6]) if name == "disc" and text.isdecimal() else text


def _time_to_seconds(text: str, line: int) -> float:
    found = re.fullmatch(r"(\d{1,5}):(\d\d?)(?:[:.](\d\d?))?", text)
    if not found:
        raise ReadError(
            f"Line {line}: {text[:20]!r} is not minutes:seconds:frames, as in 03:25:00."
        )
    return round(60 * int(found[1]) + int(found[2]) + int(found[3] or 0) / _FRAMES_A_SECOND, 3)
