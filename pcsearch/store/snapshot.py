"""Reading one consistent state of a store."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from pcsearch.errors import PieceNotFoundError
from pcsearch.notes import Notes
from pcsearch.results import Piece
from pcsearch.store import records, segments
from pcsearch.store.environment import damaged


class Snapshot:
    """The store as it was when the transaction began. Only `columns` returns views into it."""

    def __init__(self, path: Path, transaction: lmdb.Transaction) -> None:
        self.path, self.transaction = path, transaction
        self._state: dict[str, Any] | None = None

    @property
    def state(self) -> dict[str, Any]:
        """The counters, and the list of segments, oldest first."""
        if self._state is None:
            self._state = self._load(records.STATE, "its list of segments")
        return self._state

    def piece(self, piece_id: int) -> Piece:
        return Piece(int(piece_id), **self._record(records.PIECE, piece_id))

    def pieces(self, after: int = 0, limit: int | None = None) -> list[Piece]:
        """In order of id, from the first id above `after`."""
        found, start = [], records.numbered(records.PIECE, min(max(after, 0), 2**63) + 1)
        for key, value in itertools.islice(self.scan(records.PIECE, start), limit):
            piece_id = int.from_bytes(key[-8:], "big")
            found.append(Piece(piece_id, **self._unseal(key, value, f"piece {piece_id}")))
        return found

    def notes(self, piece_id: int) -> Notes:
        return records.record_to_notes(self._record(records.NOTES, piece_id))

    def note_column(self, piece_id: int, name: str) -> np.ndarray | None:
        return records.record_to_column(self._record(records.NOTES, piece_id), name)

    def find(self, field: str, value: str) -> list[Piece]:
        """The pieces with this `path`, or with this entry of `records.FINDABLE` in their source."""
        keys = [key for key, _ in self.scan(records.find_prefix(field, value))]
        return [self.piece(int.from_bytes(key[-8:], "big")) for key in keys]

    def setting(self, name: str, default: Any = None) -> Any:
        key = records.SETTING + name.encode()
        return default if self.transaction.get(key) is None else self._load(key, name)

    def columns(
        self, segment: dict[str, Any], names: Iterable[str] = segments.TYPES, *, verify: bool = True
    ) -> segments.Columns:
        """A segment's arrays, which die with the transaction."""
        columns = {}
        for name in names:
            value = self.transaction.get(segment_key(segment, name))
            if value is None or len(value) % np.dtype(segments.TYPES[name]).itemsize:
                raise damaged(self.path, "a part of its search index is missing")
            array = np.frombuffer(value, segments.TYPES[name])
            # LMDB aligns only large values. Kernels compile once if every array is alike.
            columns[name] = array if array.flags.aligned else array.copy()
            columns[name].flags.writeable = False
        if verify:
            self.verify(segment, columns)
        return columns

    def verify(self, segment: dict[str, Any], columns: segments.Columns) -> None:
        """Kernels trust what they read, so nothing reaches them unchecked."""
        for name, array in columns.items():
            if records.checksum(array.view(np.uint8)) != segment["checksums"][name]:
                raise damaged(self.path, "its search index does not match its checksum")

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, memoryview]]:
        cursor = self.transaction.cursor()
        if cursor.set_range(start or prefix):
            for key, value in cursor:
                if key[: len(prefix)] != prefix:
                    return
                yield bytes(key), value

    def _record(self, prefix: bytes, piece_id: int) -> Any:
        if isinstance(piece_id, int | np.integer) and 0 <= piece_id < 2**63:
            key = records.numbered(prefix, int(piece_id))
            if (value := self.transaction.get(key)) is not None:
                return self._unseal(key, value, f"piece {piece_id}")
        raise PieceNotFoundError(f"There is no piece {piece_id!r}. `pcsearch list` shows the ids.")

    def _load(self, key: bytes, what: str) -> Any:
        return self._unseal(key, self.transaction.get(key), what)

    def _unseal(self, key: bytes, value: Any, what: str) -> Any:
        try:
            return records.unseal(key, value)
        except records.ChecksumError:
            raise damaged(self.path, f"{what} does not match its checksum") from None


def segment_key(segment: dict[str, Any], name: str) -> bytes:
    return records.numbered(records.SEGMENT, segment["number"]) + name.encode()
