"""Pieces as JSON Lines: the one export that holds everything, and can be added again."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.ingest.fields.layers import LAYERS
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.notes import Notes
from pcsearch.notes.display import counted
from pcsearch.readers.files import check_file
from pcsearch.results import Piece
from pcsearch.runtime.aliases import Progress
from pcsearch.store import Change, Prepared, prepare, records
from pcsearch.store.segments import CELLS, cells_of

Evidence = dict[str, np.ndarray]

SUFFIXES = (".jsonl", ".ndjson")
_SOURCE_TYPES: dict[str, Any] = (
    dict.fromkeys((*LAYERS, "overridden", "inherited", "listeners"), dict)
    | dict.fromkeys(("hash", "sound_hash", "notes_hash", "stamp", "transcription", "reader"), str)
    | dict.fromkeys(("version", "tags_version"), int)
)
_GREATEST_ID = 2**31
_BLOCK = 2**20


def piece_to_line(piece: Piece, notes: Notes, evidence: Evidence) -> dict[str, Any]:
    """What `line_to_piece` needs."""
    columns = {name: column.tolist() for name, column in notes.columns().items()}
    known = {"id": piece.id, "path": piece.path, "metadata": piece.metadata}
    known |= {"source": piece.source, "notated": notes.notated, "notes": columns}
    packed = {
        name: {"shape": it["shape"], "data": base64.b64encode(it["data"]).decode()}
        for name, it in records.evidence_to_record(evidence).items()
    }
    return known | ({"evidence": packed} if packed else {})


def _unpack_evidence(packed: dict[str, Any]) -> Evidence:
    record = {name: it | {"data": base64.b64decode(it["data"])} for name, it in packed.items()}
    return records.record_to_evidence(record)


def line_to_piece(line: bytes) -> tuple[Piece, Notes, Evidence]:
    try:
        data = json.loads(line)
        notes = Notes.of(**data["notes"], notated=data["notated"])
        piece = Piece(data["id"], data["path"], data["metadata"], data["source"], len(notes), 0)
        evidence = _unpack_evidence(data.get("evidence", {}))
        sound = (
            isinstance(piece.id, int)
            and isinstance(piece.path, str)
            and "\0" not in piece.path
            and piece.title is not None
            and all(
                isinstance(piece.source.get(k, kind()), kind) for k, kind in _SOURCE_TYPES.items()
            )
        )
    except ReadError:
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
        OverflowError,
        zlib.error,
    ):
        sound = False
    if not sound or not len(notes):
        raise ReadError("It is not a piece with its notes, as `pcsearch export` writes them.")
    check_plain(piece.metadata)
    check_plain(piece.source)
    return piece, notes, evidence


def check_plain(metadata: dict[str, Any]) -> dict[str, Any]:
    """Metadata as the store gives it back, if JSON can hold it too."""
    try:
        plain = records.unseal(b"", records.seal(b"", metadata))
        if json.loads(json.dumps(plain, allow_nan=False)) == plain:
            return plain
    except (TypeError, ValueError, RecursionError):
        pass
    raise ReadError("Metadata must have text as its names, and text, numbers or lists as values.")


def restore(change: Change, path: str, report: Report, progress: Progress) -> None:
    """Add an export's pieces, under their own ids where the store has not yet used those."""
    batch: list[tuple[Piece, Prepared]] = []
    claimed: set[int] = set()
    cells = differing = 0
    try:
        for piece, notes, evidence in _read(path, report, progress):
            if cells + cells_of(len(notes)) > CELLS:
                differing += _commit(change, batch, claimed, report)
                batch, cells = [], 0
            batch.append((piece, prepare(notes, evidence)))
            cells += cells_of(len(notes))
    except ReadError as error:
        report.failed.append((path, str(error)))
    if differing := differing + _commit(change, batch, claimed, report):
        report.notices.append(
            f"The store has another version of {counted(differing, 'piece')} of {path}, and keeps "
            "its own. Remove a piece first to replace it."
        )


def _read(path: str, report: Report, progress: Progress) -> Iterator[tuple[Piece, Notes, Evidence]]:
    size, number, faults = check_file(Path(path)), 0, 0
    try:
        with open(path, "rb") as file:
            while line := _read_line(file, number + 1):
                number += 1
                try:
                    if line.strip():
                        yield line_to_piece(line)
                except ReadError as error:
                    report.failed.append((path, f"Line {number}: {error}"))
                    if (faults := faults + 1) == number == 10:
                        raise ReadError("This is not an export of pieces with notes.") from None
                if progress:
                    progress(file.tell(), size, path)
    except OSError as error:
        raise ReadError(f"The file cannot be opened: {error.strerror}.") from None


def _read_line(file: BinaryIO, number: int) -> bytes:
    """A long line is measured before it is held in memory."""
    start = file.tell()
    line = file.readline(min(_BLOCK, limits.LINE_BYTES))
    if line.endswith(b"\n"):
        return line
    length, ended = len(line), b""
    while not ended and length < limits.LINE_BYTES and (block := file.read(_BLOCK)):
        before, ended, _ = block.partition(b"\n")
        length += len(before)
    if length >= limits.LINE_BYTES:
        raise ReadError(f"Line {number} is past the limit of {limits.LINE_BYTES >> 20} MiB.")
    file.seek(start)
    return file.readline()


def _commit(
    change: Change, batch: list[tuple[Piece, Prepared]], claimed: set[int], report: Report
) -> int:
    """Each piece of the store stands for one line at most. Returns how many differ from theirs."""
    differing = 0
    files: dict[str, dict[Any, Piece]] = {}
    with change.write() as writer:
        first = writer.state["next_id"]
        for piece, prepared in batch:
            if piece.path:
                if piece.path not in files:
                    found = writer.find("path", piece.path)
                    files[piece.path] = {_tune(p): p for p in found if p.id not in claimed}
                known = files[piece.path].pop(_tune(piece), None)
            else:
                found = writer.find("hash", piece.source.get("hash", ""))
                same = (p for p in found if not p.path and p.metadata == piece.metadata)
                known = next((p for p in same if p.id not in claimed), None)
            if known is None:
                if writer.state["next_id"] < piece.id <= _GREATEST_ID:
                    writer.state["next_id"] = piece.id
                known = writer.add(prepared, piece.path, piece.metadata, piece.source)
                report.added += 1
            else:
                report.unchanged += 1
                hashes = [p.source.get("notes_hash") for p in (known, piece)]
                differing += known.metadata != piece.metadata or hashes[0] != hashes[1]
            claimed.add(known.id)
        if first < writer.state["next_id"]:
            state = SyncState(writer)
            state.imported[first] = writer.state["next_id"] - 1
            state.save()
    return differing


def _tune(piece: Piece) -> str:
    return str(piece.source.get("tune"))
