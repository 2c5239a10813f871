"""Changing a store. All the changes of one `Writer` are committed together, or none is."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import lmdb

from pcsearch.results import Piece
from pcsearch.store import records, segments
from pcsearch.store.segments import CELLS, Columns, Prepared, cells_of
from pcsearch.store.snapshot import Snapshot, segment_key


class Writer(Snapshot):
    """Reads see this writer's own changes."""

    def __init__(self, path: Path, transaction: lmdb.Transaction) -> None:
        super().__init__(path, transaction)
        self._waiting: dict[int, Columns] = {}  # added, and in no segment yet
        self._waiting_cells = 0
        self._changed = False

    def add(
        self,
        prepared: Prepared,
        path: str,
        metadata: dict[str, Any],
        source: dict[str, Any],
        *,
        replacing: int | None = None,
    ) -> Piece:
        """Add a piece under a new id, or in place of the piece `replacing`, whose id it keeps."""
        if replacing is None:
            piece_id = self.state["next_id"]
            self.state["next_id"] += 1
        else:
            piece_id = self.remove(replacing).id
        piece = Piece(piece_id, path, metadata, source, len(prepared), prepared.seconds)
        self._put_piece(piece)
        self._put(records.numbered(records.NOTES, piece_id), prepared.record)
        self.index(piece_id, prepared)
        self._count(piece, 1)
        return piece

    def update(self, piece_id: int, **changes: Any) -> Piece:
        """Change a piece's `path`, `metadata` or `source`."""
        old = self.piece(piece_id)
        piece = dataclasses.replace(old, **changes)
        if piece != old:
            for key in records.find_keys(old):
                self.transaction.delete(key)
            self._put_piece(piece)
        return piece

    def remove(self, piece_id: int) -> Piece:
        piece = self.piece(piece_id)
        keys = [records.numbered(prefix, piece.id) for prefix in (records.PIECE, records.NOTES)]
        for key in keys + records.find_keys(piece):
            self.transaction.delete(key)
        self._count(piece, -1)
        if self._waiting.pop(piece.id, None) is None:
            for segment in self.state["segments"]:
                if self._holds(segment, piece.id):
                    segment["dead"].append(piece.id)
                    segment["live_cells"] -= cells_of(piece.note_count)
        return piece

    def set_setting(self, name: str, value: Any) -> None:
        if self.setting(name) != value:
            self._put(records.SETTING + name.encode(), value)

    def index(self, piece_id: int, prepared: Prepared) -> None:
        """Make a stored piece searchable."""
        if self._waiting_cells + cells_of(len(prepared)) > CELLS:
            self._flush()
        row = prepared.columns["pieces"].copy()
        row["id"] = piece_id
        self._waiting[piece_id] = prepared.columns | {"pieces": row}
        self._waiting_cells += cells_of(len(prepared))
        self._changed = True

    def finish(self) -> None:
        """Write what is waiting, and rebuild the segments that are mostly dead."""
        if not self._changed:
            return
        self._flush()
        for segment in list(self.state["segments"]):
            if segment["live_cells"] < segment["cells"] / 2:
                self._merge([segment], [])
        self._put(records.STATE, self.state)

    def _flush(self) -> None:
        """The new segment takes in those not much larger than itself, so that sizes grow
        geometrically: there are few segments, and a note is rewritten only a few times."""
        if not self._waiting:
            return
        cells, taken = self._waiting_cells, []
        for segment in sorted(self.state["segments"], key=lambda s: s["live_cells"]):
            if segment["live_cells"] > 2 * cells or cells + segment["live_cells"] > CELLS:
                break
            cells += segment["live_cells"]
            taken.append(segment)
        self._merge(taken, list(self._waiting.values()))
        self._waiting, self._waiting_cells = {}, 0

    def _merge(self, old: list[dict[str, Any]], new: list[Columns]) -> None:
        parts = [segments.without(self.columns(s), s["dead"]) for s in old if s["live_cells"]] + new
        columns = segments.build(parts) if parts else None
        del parts  # these are views, which the writes below would spoil
        for segment in old:
            self.state["segments"].remove(segment)
            for name in segments.TYPES:
                self.transaction.delete(segment_key(segment, name))
        if columns is None:
            return
        ids, cells = columns["pieces"]["id"], int(cells_of(columns["pieces"]["length"]).sum())
        segment = {
            "number": self.state["next_segment"],
            "derivation": min([segments.DERIVATION] + [s["derivation"] for s in old]),
            "ids": [int(ids.min()), int(ids.max())],
            "cells": cells,
            "live_cells": cells,
            "dead": [],
            "checksums": {},
        }
        for name in segments.TYPES:
            data = columns.pop(name).view("u1").data
            segment["checksums"][name] = records.checksum(data)
            self.transaction.put(segment_key(segment, name), data)
        self.state["next_segment"] += 1
        self.state["segments"].append(segment)

    def _holds(self, segment: dict[str, Any], piece_id: int) -> bool:
        return (
            segment["ids"][0] <= piece_id <= segment["ids"][1]
            and piece_id in self.columns(segment, ["pieces"])["pieces"]["id"]
            and piece_id not in segment["dead"]
        )

    def _count(self, piece: Piece, sign: int) -> None:
        self.state["pieces"] += sign
        self.state["notes"] += sign * piece.note_count
        self.state["milliseconds"] += sign * round(1000 * piece.seconds)
        self._changed = True

    def _put_piece(self, piece: Piece) -> None:
        self._put(records.numbered(records.PIECE, piece.id), records.piece_to_record(piece))
        for key in records.find_keys(piece):
            self.transaction.put(key, b"")

    def _put(self, key: bytes, value: Any) -> None:
        self.transaction.put(key, records.seal(key, value))
