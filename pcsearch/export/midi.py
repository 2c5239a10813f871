"""MIDI files, one for each piece."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pcsearch.errors import PcsearchError
from pcsearch.export.cells import one_line
from pcsearch.export.selection import Selection
from pcsearch.export.targets import check_target, writing
from pcsearch.notes import Notes
from pcsearch.notes.standardise import seconds_to_milliseconds
from pcsearch.results import Piece

_NAME_BYTES = 120


def notes_to_midi(notes: Notes, title: str = "") -> bytes:
    """A track for each part. At 120 beats a minute, of 500 ticks, a tick is a millisecond."""
    import symusic

    score: Any = symusic.Score(500)
    score.tempos.append(symusic.Tempo(0, 120))
    parts = np.zeros(len(notes)) if notes.part is None else notes.part
    for part in np.unique(parts):
        some = notes[parts == part]
        track: Any = symusic.Track(one_line(title))
        track.notes = symusic.Note.from_numpy(
            seconds_to_milliseconds(some.onset).astype(np.int32),
            np.maximum(seconds_to_milliseconds(some.duration), 1).astype(np.int32),
            some.pitch.astype(np.int8),
            np.maximum(some.velocity, 1).astype(np.int8),  # in MIDI, 0 ends a note
        )
        track.sort()
        score.tracks.append(track)
    return score.dumps_midi()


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
