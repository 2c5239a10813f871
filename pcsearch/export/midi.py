"""MIDI files, one for each piece."""

from __future__ import annotations

import re
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pcsearch.errors import PcsearchError
from pcsearch.export.selection import Selection
from pcsearch.export.targets import check_target, writing
from pcsearch.notes import Notes
from pcsearch.notes.standardise import seconds_to_milliseconds
from pcsearch.results import Piece
from pcsearch.text.cells import one_line

_NAME_BYTES = 120
#: A file counts its tracks in 16 bits, and the first holds the title. Further parts share the last.
_LAST_PART = 2**16 - 2


def notes_to_midi(notes: Notes, title: str = "") -> bytes:
    """A track for each part. At 120 beats a minute, of 500 ticks, a tick is a millisecond."""
    parts = np.zeros(len(notes)) if notes.part is None else np.minimum(notes.part, _LAST_PART)
    name = one_line(title).encode()
    heading = b"\0\xff\3" + _quantities(np.array([len(name)]), np.empty((1, 0))) + name
    tracks = [heading + b"\0\xff\x51\3" + (500_000).to_bytes(3)]
    tracks += [_notes_to_track(notes[parts == part]) for part in np.unique(parts)]
    chunks = (b"MTrk" + (len(t) + 4).to_bytes(4) + t + b"\0\xff\x2f\0" for t in tracks)
    return struct.pack(">4sIHHH", b"MThd", 6, 1, len(tracks), 500) + b"".join(chunks)


def _notes_to_track(notes: Notes) -> bytes:
    start = seconds_to_milliseconds(notes.onset)
    end = start + np.maximum(seconds_to_milliseconds(notes.duration), 1)
    # Ends come first, so that a key is released before it is struck again on the same tick.
    ticks = np.concatenate([end, start])
    status = np.repeat([0x80, 0x90], len(notes))
    velocity = np.maximum(notes.velocity, 1)  # in MIDI, 0 ends a note
    messages = np.column_stack([status, np.tile(notes.pitch, 2), np.tile(velocity, 2)])
    order = np.argsort(ticks, kind="stable")
    return _quantities(np.diff(ticks[order], prepend=0), messages[order])


def _quantities(numbers: np.ndarray, following: np.ndarray) -> bytes:
    """Each number in MIDI's one to four groups of seven bits, and then its row of `following`."""
    groups = numbers[:, None] >> np.array([21, 14, 7, 0])
    cells = np.hstack([groups & 127 | np.array([128, 128, 128, 0]), following]).astype(np.uint8)
    kept = np.ones(cells.shape, bool)
    kept[:, :3] = groups[:, :3] > 0
    return cells[kept].tobytes()


def piece_to_name(piece: Piece) -> str:
    """The id comes first, so no two names are alike, hidden, or reserved on Windows."""
    words = re.sub(r'[\s/\\:*?"<>|]+', " ", one_line(piece.title)).encode()[:_NAME_BYTES]
    return f"{piece.id} {words.decode(errors='ignore').strip()}".rstrip(". ") + ".mid"


def write_one(selection: Selection, _what: str, file: BinaryIO) -> None:
    if len(selection.pieces) != 1:
        raise PcsearchError(
            f"A MIDI file holds one piece, not {len(selection.pieces):,}. "
            "Name a folder, or choose one piece with a filter such as id:42."
        )
    for piece in selection:
        file.write(notes_to_midi(selection.notes(piece), piece.title))


def write_folder(selection: Selection, folder: Path, overwrite: bool) -> None:
    for piece in selection.pieces:  # refuse before anything is written
        check_target(folder / piece_to_name(piece), selection, overwrite)
    for piece in selection:
        with writing(folder / piece_to_name(piece), selection, overwrite) as file:
            file.write(notes_to_midi(selection.notes(piece), piece.title))
