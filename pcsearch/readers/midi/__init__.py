"""Standard MIDI files, read as performances: no bars, no drums, and no pedal or pitch bend.

Each track of a type 2 file is a piece, with its own tempo.
"""

from __future__ import annotations

import struct
from pathlib import Path

import numpy as np

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.readers.files import read_bytes
from pcsearch.readers.headers import to_reading
from pcsearch.readers.midi.drums import is_drum
from pcsearch.readers.midi.events import FIRST, KIND, META, SECOND, TICK, VALUE, tracks_to_events
from pcsearch.readers.midi.titles import tracks_to_header
from pcsearch.readers.reading import Reading

_TEMPO = META + 0x51


def read(path: Path) -> list[Reading]:
    return bytes_to_readings(read_bytes(path, limits.MIDI_BYTES))


def bytes_to_readings(data: bytes) -> list[Reading]:
    # A RIFF or MacBinary wrapper only puts bytes before and after the file.
    start = data.find(b"MThd")
    if start < 0 or len(data) < start + 14:
        raise ReadError("This is not a valid MIDI file: it has no MThd header.")
    form, _, division = struct.unpack_from(">HHH", data, start + 8)
    if not (division & 255 if division >> 15 else division):
        raise ReadError("This is not a valid MIDI file: its header gives no ticks a beat.")
    tracks = tracks_to_events(data, _track_spans(data, start + 14))
    if not tracks:
        raise ReadError("This is not a valid MIDI file: it has no tracks.")
    if sum(np.count_nonzero(track[:, KIND] < 16) for track in tracks) > limits.PIECE_NOTES:
        raise ReadError(f"The file passes the limit of {limits.PIECE_NOTES:,} notes.")
    readings = [
        to_reading(notes, "midi", tracks_to_header(data, piece))
        for piece in ([[track] for track in tracks] if form == 2 else [tracks])
        if (notes := _tracks_to_notes(data, piece, division))
    ]
    if readings:
        return readings
    if any((track[:, KIND] < 16).any() for track in tracks):
        raise ReadError("The file has only drums, which have no pitch to search by.")
    raise ReadError("The file has no notes.")


def _track_spans(data: bytes, at: int) -> list[tuple[int, int]]:
    """Where each track's events lie. Neither the count of tracks nor their lengths is trusted."""
    spans: list[tuple[int, int]] = []
    while 0 <= (at := data.find(b"MTrk", at)) <= len(data) - 8:
        if len(spans) == 2**16 - 1:
            raise ReadError("This is not a valid MIDI file: it has more than 65,535 tracks.")
        start = at + 8
        at = start + int.from_bytes(data[start - 4 : start])
        if data[at - 3 : at] != b"\xff\x2f\x00" or at == start:
            following = data.find(b"MTrk", start)
            at = len(data) if following < 0 else following
        spans.append((start, at))
    return spans


def _tracks_to_notes(data: bytes, tracks: list[np.ndarray], division: int) -> Notes | None:
    events = tracks[0] if len(tracks) == 1 else np.concatenate(tracks)
    is_note = events[:, KIND] < 16
    others = events[~is_note]
    others = others[np.argsort(others[:, TICK], kind="stable")]
    kept = np.flatnonzero(is_note & ~is_drum(data, events, [len(rows) for rows in tracks]))
    if not len(kept):
        return None
    notes = events[kept]
    onset, end = _ticks_to_seconds(data, notes[:, [TICK, VALUE]].T, others, division)
    track = np.searchsorted(np.cumsum([len(rows) for rows in tracks]), kept, side="right")
    voice = track * 16 + notes[:, KIND]
    part = np.unique(voice, return_inverse=True)[1] if voice.min() < voice.max() else None
    return Notes.of(notes[:, FIRST], onset, end - onset, notes[:, SECOND], part=part)


def _ticks_to_seconds(
    data: bytes, ticks: np.ndarray, others: np.ndarray, division: int
) -> np.ndarray:
    if division >> 15:
        frames = 256 - (division >> 8)
        return ticks / ((30 / 1.001 if frames == 29 else frames) * (division & 255))
    tempos = [(0, 500_000)] + [
        (when, microseconds)
        for when, _, _, first, second in others[others[:, KIND] == _TEMPO].tolist()
        if second - first >= 3 and (microseconds := int.from_bytes(data[first : first + 3]))
    ]
    starts, pace = np.array(tempos, np.float64).T
    elapsed = np.concatenate([[0], np.cumsum(np.diff(starts) * pace[:-1])])
    span = np.searchsorted(starts, ticks, side="right") - 1
    return (elapsed[span] + (ticks - starts[span]) * pace[span]) / (division * 1e6)
