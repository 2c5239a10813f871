"""Putting pieces into segments, marking them dead there, and merging segments."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from pcsearch.results import Piece
from pcsearch.store import records, segments
from pcsearch.store.segments import Columns, Prepared, cells_of
from pcsearch.store.snapshot import IDS, NOISY, Snapshot, segment_key, with_id


class SegmentWriter(Snapshot):
    """The half of a `Writer` that keeps the search index."""

    def __init__(self, path: Path, transaction: lmdb.Transaction) -> None:
        super().__init__(path, transaction)
        self._waiting: dict[int, Columns] = {}  # added, and in no segment yet
        self._waiting_cells = 0
        self._live: dict[int, set[int]] = {}  # the live pieces of each segment, once asked for
        self._changed = False

    def index(self, piece_id: int, prepared: Prepared) -> None:
        """Make a stored piece searchable."""
        if self._waiting_cells + cells_of(len(prepared)) > segments.CELLS:
            self._flush()
        self._waiting[piece_id] = with_id(piece_id, prepared)
        self._waiting_cells += cells_of(len(prepared))
        self._changed = True

    def unindex(self, piece: Piece) -> None:
        self._changed = True
        if self._waiting.pop(piece.id, None) is not None:
            self._waiting_cells -= cells_of(piece.note_count)
            return
        for segment in self.state["segments"]:
            lowest, highest = segment["ids"]
            if lowest <= piece.id <= highest and piece.id in self._live_in(segment):
                self._live_in(segment).remove(piece.id)
                segment["dead"].append(piece.id)
                segment["live_cells"] -= cells_of(piece.note_count)

    def _finish_segments(self) -> None:
        """Write what is waiting, and rebuild the segments that are mostly dead."""
        for segment in list(self.state["segments"]):
            if self._live.get(segment["number"]) == set():
                self._drop(segment)
        self._flush()
        for segment in self._mergeable():
            if segment["live_cells"] < segment["cells"] / 2:
                self._merge([segment], [])

    def _mergeable(self) -> list[dict[str, Any]]:
        """Segments of another derivation wait for `reindex`."""
        return [s for s in self.state["segments"] if s["derivation"] == segments.DERIVATION]

    def _flush(self) -> None:
        """The new segment takes in those not much larger than itself, so that sizes grow
        geometrically: there are few segments, and a note is rewritten only a few times."""
        if not self._waiting:
            return
        cells, taken = self._waiting_cells, []
        for segment in sorted(self._mergeable(), key=lambda s: s["live_cells"]):
            if segment["live_cells"] > 2 * cells or cells + segment["live_cells"] > segments.CELLS:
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
            self._drop(segment)
        if columns is None:
            return
        ids, cells = columns["pieces"]["id"], int(cells_of(columns["pieces"]["length"]).sum())
        segment = {
            "number": self.state["next_segment"],
            "derivation": segments.DERIVATION,
            "ids": [int(ids.min()), int(ids.max())],
            "cells": cells,
            "live_cells": cells,
            "dead": [],
            "checksums": {},
        }
        columns[IDS] = ids.astype("<i8")
        columns[NOISY] = columns[IDS][list(map(self._is_noisy, columns["pieces"]))]
        for name in (IDS, NOISY, *segments.TYPES):
            data = columns.pop(name).view("u1").data
            segment["checksums"][name] = records.checksum(data)
            self.transaction.put(segment_key(segment, name), data)
        self.state["next_segment"] += 1
        self.state["segments"].append(segment)

    def _is_noisy(self, row: np.void) -> bool:
        """Where the source does not say, as for notes from memory in format 1, confidences do."""
        piece = self.piece(row["id"])
        return piece.provenance.noisy or ("noisy" not in piece.source and bool(row["weighted"]))

    def _drop(self, segment: dict[str, Any]) -> None:
        self.state["segments"].remove(segment)
        for name in segment["checksums"]:
            self.transaction.delete(segment_key(segment, name))

    def _live_in(self, segment: dict[str, Any]) -> set[int]:
        if segment["number"] not in self._live:
            self._live[segment["number"]] = set(self.live_ids(segment).tolist())
        return self._live[segment["number"]]
