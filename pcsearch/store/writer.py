"""Changing a store. All the changes of one `Writer` are committed together, or none is."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from pcsearch.results import Piece
from pcsearch.store import folder, records, segments, word_index
from pcsearch.store.segments import Columns, Prepared, cells_of
from pcsearch.store.snapshot import IDS, NOISY, Snapshot, segment_key, with_id


class Writer(Snapshot):
    """Reads see this writer's own changes. A call that refuses its input changes nothing."""

    def __init__(self, path: Path, transaction: lmdb.Transaction) -> None:
        super().__init__(path, transaction)
        self._waiting: dict[int, Columns] = {}  # added, and in no segment yet
        self._waiting_cells = 0
        self._live: dict[int, set[int]] = {}  # the live pieces of each segment, once asked for
        self._new_words: dict[int, Piece | None] = {}  # by id; None for a removed piece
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
        piece_id = self.state["next_id"] if replacing is None else self.piece(replacing).id
        piece = Piece(piece_id, path, metadata, source, len(prepared), prepared.seconds)
        values, checksums = {}, {}
        for (name, prefix), record in zip(
            records.CONTENTS.items(), (prepared.record, prepared.evidence), strict=True
        ):
            if record:
                key = records.numbered(prefix, piece_id)
                values[key] = records.seal(key, record)
                checksums[name] = values[key][:8]
        sealed = self._seal_piece(piece, checksums)
        if replacing is not None:
            self.remove(replacing)
        self.state["next_id"] = max(self.state["next_id"], piece_id + 1)
        self._put_piece(piece, sealed)
        for key, value in values.items():
            self.transaction.put(key, value)
        self.index(piece_id, prepared)
        self._new_words[piece_id] = piece
        records.count(self.state, piece)
        return piece

    def update(self, piece_id: int, **changes: Any) -> Piece:
        """Change a piece's `path`, `metadata` or `source`."""
        old = self.piece(piece_id)
        piece = dataclasses.replace(old, **changes)
        if piece != old:
            record = self._record(records.PIECE, piece_id)
            sealed = self._seal_piece(
                piece, {n: record[n] for n in records.CONTENTS if n in record}
            )
            for key in records.find_keys(old):
                self.transaction.delete(key)
            self._put_piece(piece, sealed)
            if (piece.path, piece.metadata) != (old.path, old.metadata):
                self._new_words[piece.id] = piece
            if piece.provenance.noisy != old.provenance.noisy:
                self.unindex(piece)
                self.index(piece.id, self.prepare([piece.id])[0])
        return piece

    def remove(self, piece_id: int) -> Piece:
        piece = self.piece(piece_id)
        keys = [records.numbered(p, piece.id) for p in (records.PIECE, *records.CONTENTS.values())]
        for key in keys + records.find_keys(piece):
            self.transaction.delete(key)
        records.count(self.state, piece, -1)
        self._new_words[piece.id] = None
        self.unindex(piece)
        return piece

    def set_setting(self, name: str, value: Any) -> None:
        if self.setting(name) != value:
            self._put(records.SETTING + name.encode(), value)
            self.set_state(settings=sorted({name, *self.state["settings"]}))

    def set_state(self, whole: dict[str, Any] | None = None, **entries: Any) -> None:
        """Change some entries of the state, or put a `whole` one in place of a lost one."""
        self._state = (whole or self.state) | entries
        self._changed = True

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

    def finish(self) -> None:
        """Write what is waiting, and rebuild the segments that are mostly dead."""
        if not self._changed:
            return
        for segment in list(self.state["segments"]):
            if self._live.get(segment["number"]) == set():
                self._drop(segment)
        self._flush()
        for segment in self._mergeable():
            if segment["live_cells"] < segment["cells"] / 2:
                self._merge([segment], [])
        word_index.write(self, self._new_words)
        self.state["revision"] += 1
        self.transaction.put(records.LABEL, folder.LABEL)  # an older pcsearch must now keep out
        self._put(records.STATE, self.state)
        self._put(records.NEXT_ID, self.state["next_id"])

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

    def _seal_piece(self, piece: Piece, checksums: dict[str, bytes]) -> bytes:
        """By the marks, `salvage` tells a piece's newest record, and its own notes and evidence."""
        marks = {"revision": self.state["revision"]} | checksums
        key = records.numbered(records.PIECE, piece.id)
        return records.seal(key, records.piece_to_record(piece) | marks)

    def _put_piece(self, piece: Piece, sealed: bytes) -> None:
        self.transaction.put(records.numbered(records.PIECE, piece.id), sealed)
        for key in records.find_keys(piece):
            self.transaction.put(key, b"")
        self._changed = True

    def _put(self, key: bytes, value: Any) -> None:
        self.transaction.put(key, records.seal(key, value))
