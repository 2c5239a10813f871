"""Changing a store. All the changes of one `Writer` are committed together, or none is."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import lmdb

from pcsearch.results import Piece
from pcsearch.store import folder, records, word_index
from pcsearch.store.bin import Bin, Binned
from pcsearch.store.journal import Journal
from pcsearch.store.segment_writer import SegmentWriter
from pcsearch.store.segments import Prepared

_BOOKKEEPING = ("stamp", "version", "tags_version")


class Writer(SegmentWriter):
    """Reads see this writer's own changes. A call that refuses its input changes nothing.

    What is removed or replaced goes to the bin. With a `journal`, the changes can be undone.
    """

    def __init__(
        self, path: Path, transaction: lmdb.Transaction, journal: Journal | None = None
    ) -> None:
        super().__init__(path, transaction)
        self._journal = journal
        self._new_words: dict[int, Piece | None] = {}  # by id; None for a removed piece

    def add(
        self,
        prepared: Prepared,
        path: str,
        metadata: dict[str, Any],
        source: dict[str, Any],
        *,
        replacing: int | None = None,
    ) -> Piece:
        """Add a piece under a new id, or under `replacing`: that of a piece here or in the bin."""
        piece_id = self.state["next_id"] if replacing is None else replacing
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
        if replacing is not None and self.has(piece_id):
            self.remove(piece_id)
        self._note(records.numbered(b"", piece_id), None)
        if replacing is not None and (
            binned := Bin(self).get(records.version_of(piece_id, checksums))
        ):
            self._note(binned.version, binned.record)
            Bin(self).drop(binned)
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
            if _substance(piece) != _substance(old):
                self._note(records.numbered(b"", piece.id), record)
            for key in records.find_keys(old):
                self.transaction.delete(key)
            self._put_piece(piece, sealed)
            records.count(self.state, old, -1)
            records.count(self.state, piece)
            if (piece.path, piece.metadata) != (old.path, old.metadata):
                self._new_words[piece.id] = piece
            if piece.provenance.noisy != old.provenance.noisy:
                self.unindex(piece)
                self.index(piece.id, self.prepare([piece.id])[0])
        return piece

    def remove(self, piece_id: int) -> Piece:
        piece = self.piece(piece_id)
        record = self._record(records.PIECE, piece_id)
        self._note(records.numbered(b"", piece.id), record)
        Bin(self).take(piece.id, record)
        for key in (records.numbered(records.PIECE, piece.id), *records.find_keys(piece)):
            self.transaction.delete(key)
        records.count(self.state, piece, -1)
        self._new_words[piece.id] = None
        self.unindex(piece)
        return piece

    def retire(self, binned: Binned) -> None:
        """See `Binned.retired`."""
        self._note(binned.version, binned.record)
        Bin(self).label(binned.version, binned.record | {"retired": True})
        self._changed = True

    def set_setting(self, name: str, value: dict[str, Any], *, minor: bool = False) -> None:
        """A `minor` one is undone only along with other changes."""
        if (old := self.setting(name)) != value:
            if self._journal:
                self._journal.note_setting(self, name, old or {}, value, minor=minor)
            self._put(records.SETTING + name.encode(), value)
            self.set_state(settings=sorted({name, *self.state["settings"]}))

    def set_state(self, whole: dict[str, Any] | None = None, **entries: Any) -> None:
        """Change some entries of the state, or put a `whole` one in place of a lost one."""
        self._state = (whole or self.state) | entries
        self._changed = True

    def empty_bin(self) -> None:
        """Changes can no longer be undone, as they rely on it."""
        for prefix in (records.BINNED, records.CHANGE, records.UNDO):
            self.delete_keys(prefix)

    def delete_keys(self, prefix: bytes) -> None:
        cursor = self.transaction.cursor()
        cursor.set_range(prefix)
        while bytes(cursor.key()).startswith(prefix):
            cursor.delete()
            self._changed = True

    def finish(self) -> None:
        if self._changed:
            self._finish_segments()
            word_index.write(self, self._new_words)
            self.state["revision"] += 1
            self.transaction.put(records.LABEL, folder.LABEL)  # an older pcsearch must keep out
            self._put(records.STATE, self.state)
            self._put(records.NEXT_ID, self.state["next_id"])

    def _note(self, subject: bytes, before: dict[str, Any] | None) -> None:
        if self._journal:
            self._journal.note(self, subject, before)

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


def _substance(piece: Piece) -> tuple[Any, ...]:
    """All of a piece but the record of how and when its file was last read."""
    source = {key: value for key, value in piece.source.items() if key not in _BOOKKEEPING}
    return piece.path, piece.metadata, source
