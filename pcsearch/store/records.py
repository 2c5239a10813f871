"""The keys and values of a store. docs/store.md describes them for other programs."""

from __future__ import annotations

import zlib
from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np
import xxhash

from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.notes.standardise import seconds_to_milliseconds
from pcsearch.results import Piece

LABEL, STATE = b"format", b"state"
#: A second copy of the state's `next_id`, the one counter that the pieces cannot give back.
NEXT_ID = b"id"
PIECE, NOTES, FIND, SEGMENT, SETTING = b"piece/", b"notes/", b"find/", b"segment/", b"setting/"
EVIDENCE = b"evidence/"
#: Where a piece's notes and evidence lie, by the entry of its record that has their checksum.
CONTENTS = {"notes_checksum": NOTES, "evidence_checksum": EVIDENCE}
#: In the bin, a piece's keys start with `BINNED`. See `bin.py` and `journal.py`.
BINNED, CHANGE, UNDO = b"bin-", b"change/", b"undo/"

#: What a piece can be looked up by: its path, and these entries of its source.
FINDABLE = ("hash", "sound_hash")

_EVIDENCE_BYTES = 2**30
_PIECE_FIELDS = ("path", "metadata", "source", "note_count", "seconds")
_TYPES = {
    "pitch": "u1",
    "onset": "<i4",
    "duration": "<i4",
    "velocity": "u1",
    "part": "<u2",
    "bar": "<i4",
    "beat": "<f4",
    "confidence": "<f4",
}


class ChecksumError(Exception):
    """A value is missing, or is not what was written."""


def empty_state() -> dict[str, Any]:
    counters = {"pieces": 0, "notes": 0, "milliseconds": 0, "revision": 0}
    lists: dict[str, Any] = {"settings": [], "segments": [], "reindex": None}
    return {"next_id": 1, "next_segment": 1} | counters | lists


def numbered(prefix: bytes, number: int) -> bytes:
    return prefix + number.to_bytes(8, "big")


def find_prefix(field: str, value: str) -> bytes:
    return FIND + xxhash.xxh3_128_digest(f"{field}={value}".encode(errors="surrogatepass"))


def number_of(key: bytes) -> int:
    return int.from_bytes(key[-8:], "big")


def find_keys(piece: Piece) -> list[bytes]:
    values = {"path": piece.path} | {field: piece.source.get(field) for field in FINDABLE}
    return [numbered(find_prefix(f, value), piece.id) for f, value in values.items() if value]


def version_of(piece_id: int, record: dict[str, Any]) -> bytes:
    """Names a piece with just these notes and this evidence: its id, and eight more bytes."""
    contents = b"".join(record.get(name, b"") for name in CONTENTS)
    return numbered(b"", piece_id) + xxhash.xxh3_64_digest(contents)


def checksum(data: Any) -> int:
    return xxhash.xxh3_64_intdigest(data)


def seal(key: bytes, value: Any) -> bytes:
    """msgpack, after a checksum that covers the key too."""
    try:
        # A file name that is not valid Unicode reaches Python with lone surrogates in it.
        body = msgpack.packb(value, unicode_errors="surrogatepass", default=_plain)
        _unpack(body)  # a tuple can be packed as a key, but not read back
    except (TypeError, ValueError, OverflowError) as error:
        raise ReadError(f"Metadata must be text, numbers or lists of them: {error}") from None
    return xxhash.xxh3_64_digest(body, checksum(key)) + body


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"{value!r:.60} is not.")


def _unpack(body: memoryview | bytes) -> Any:
    return msgpack.unpackb(body, unicode_errors="surrogatepass", strict_map_key=False)


def is_sound(key: bytes, sealed: memoryview | bytes | None) -> bool:
    return sealed is not None and sealed[:8] == xxhash.xxh3_64_digest(sealed[8:], checksum(key))


def unseal(key: bytes, sealed: memoryview | bytes | None) -> Any:
    if sealed is None or not is_sound(key, sealed):
        raise ChecksumError
    return _unpack(sealed[8:])


def piece_to_record(piece: Piece) -> dict[str, Any]:
    return {name: getattr(piece, name) for name in _PIECE_FIELDS}


def record_to_piece(piece_id: int, record: dict[str, Any]) -> Piece:
    return Piece(int(piece_id), *(record[name] for name in _PIECE_FIELDS))


def count(state: dict[str, Any], piece: Piece, sign: int = 1) -> None:
    state["pieces"] += sign
    state["notes"] += sign * piece.note_count
    state["milliseconds"] += sign * round(1000 * (piece.seconds - piece.start))


def notes_to_record(notes: Notes) -> dict[str, Any]:
    """Times become milliseconds, and onsets differences. A column's bytes are stored as planes,
    all the lowest bytes first, which compresses far better."""
    columns = notes.columns()
    columns["onset"] = np.diff(seconds_to_milliseconds(notes.onset), prepend=0)
    columns["duration"] = seconds_to_milliseconds(notes.duration)
    record: dict[str, Any] = {"notated": notes.notated}
    for name, column in columns.items():
        planes = column.astype(_TYPES[name]).view(np.uint8).reshape(len(notes), -1).T
        packer = zlib.compressobj(strategy=zlib.Z_RLE)
        record[name] = packer.compress(planes.tobytes()) + packer.flush()
    return record


def record_to_column(record: dict[str, Any], name: str) -> np.ndarray | None:
    if name not in record:
        return None
    dtype = np.dtype(_TYPES[name])
    planes = np.frombuffer(zlib.decompress(record[name]), np.uint8).reshape(dtype.itemsize, -1)
    column = planes.T.copy().view(dtype).reshape(-1)
    if name == "onset":
        return np.cumsum(column, dtype=np.int64) / 1000
    return column / 1000 if name == "duration" else column


def evidence_to_record(evidence: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Each array is stored a column at a time, as a column changes slowly from frame to frame."""
    record = {}
    for name, frames in evidence.items():
        if frames.dtype != np.uint8 or frames.ndim != 2:
            raise ValueError(f"The evidence {name} must be frames x columns of uint8.")
        record[name] = {"shape": list(frames.shape), "data": zlib.compress(frames.T.tobytes())}
    return record


def record_to_evidence(record: dict[str, Any]) -> dict[str, np.ndarray]:
    evidence = {}
    for name, packed in record.items():
        frames, columns = packed["shape"]
        size = min(max(frames * columns, 1), _EVIDENCE_BYTES)  # an export may claim anything
        data = zlib.decompressobj().decompress(packed["data"], size)
        evidence[name] = np.frombuffer(data, np.uint8).reshape(columns, frames).T.copy()
    return evidence


def record_to_notes(record: dict[str, Any]) -> Notes:
    columns: dict[str, Any] = {name: record_to_column(record, name) for name in _TYPES}
    return Notes(**columns, notated=record["notated"])
