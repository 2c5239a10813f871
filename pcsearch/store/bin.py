"""The bin: each piece that has left the store, and each version of one that was replaced.

A piece's keys there are those that it had in the store, after `bin-`, with its version in place
of its id. Its notes and evidence move byte for byte, still sealed under their old keys.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pcsearch.results import Piece
from pcsearch.store import records, segments
from pcsearch.store.records import BINNED
from pcsearch.store.snapshot import Snapshot

ENTRY, FIND = BINNED + records.PIECE, BINNED + records.FIND
VERSION_BYTES = 16


@dataclass(frozen=True)
class Binned:
    """A piece as it was when it left the store, at `time`, in seconds since 1970.

    A `retired` one lives on under another id, so no file that returns can claim it.
    """

    piece: Piece
    time: float
    retired: bool
    version: bytes = field(repr=False)
    record: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, version: bytes, record: dict[str, Any]) -> Binned:
        piece = records.record_to_piece(records.number_of(version[:8]), record)
        return cls(piece, record["time"], record.get("retired", False), version, record)

    def find_keys(self) -> list[bytes]:
        return [BINNED + key + self.version[8:] for key in records.find_keys(self.piece)]

    def content_keys(self) -> list[tuple[bytes, bytes]]:
        """The keys of its notes and any evidence: in the bin, and in the store."""
        return [
            (BINNED + prefix + self.version, prefix + self.version[:8])
            for name, prefix in records.CONTENTS.items()
            if name in self.record
        ]


class Bin:
    """Only the bin of a `Writer` can be changed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._transaction = snapshot, snapshot.transaction

    def __iter__(self) -> Iterator[Binned]:
        return self.versions(b"")

    def __bool__(self) -> bool:
        return next(self._snapshot.keys(ENTRY), None) is not None

    def versions(self, start: bytes) -> Iterator[Binned]:
        return (self._load(key[len(ENTRY) :]) for key in self._snapshot.keys(ENTRY + start))

    def get(self, version: bytes) -> Binned | None:
        return None if self._transaction.get(ENTRY + version) is None else self._load(version)

    def has(self, name: str, value: str) -> bool:
        return any(self._snapshot.keys(BINNED + records.find_prefix(name, value)))

    def find(self, name: str, value: str) -> list[Binned]:
        """As `Snapshot.find`, with the last to leave first."""
        keys = self._snapshot.keys(BINNED + records.find_prefix(name, value))
        found = [self._load(key[-VERSION_BYTES:]) for key in keys]
        return sorted(found, key=lambda binned: (binned.time, binned.record["revision"]))[::-1]

    def contents(self, binned: Binned) -> tuple[dict[str, Any], dict[str, Any]]:
        """The records of its notes and of its evidence."""
        what = f"piece {binned.piece.id} in the bin"
        notes, *evidence = (
            self._snapshot.unseal(sealed_as, self._transaction.get(key), what)
            for key, sealed_as in binned.content_keys()
        )
        return notes, evidence[0] if evidence else {}

    def prepare(self, binned: Binned) -> segments.Prepared:
        return segments.prepare_stored(*self.contents(binned))

    def take(self, piece_id: int, record: dict[str, Any]) -> None:
        """Move a stored piece's notes and evidence here."""
        binned = Binned.of(records.version_of(piece_id, record), record | {"time": time.time()})
        for key, live_key in binned.content_keys():
            self._transaction.put(key, bytes(self._transaction.get(live_key, b"")))
            self._transaction.delete(live_key)
        self.label(binned.version, binned.record)

    def copy(self, binned: Binned, values: list[bytes]) -> None:
        """Take in a piece from the bin of another store, with the values of its `content_keys`."""
        for (key, _), value in zip(binned.content_keys(), values, strict=True):
            self._transaction.put(key, value)
        self.label(binned.version, binned.record)

    def label(self, version: bytes, record: dict[str, Any]) -> None:
        """Write the record of a version whose notes are here."""
        if old := self.get(version):
            for key in old.find_keys():
                self._transaction.delete(key)
        self._transaction.put(ENTRY + version, records.seal(ENTRY + version, record))
        for key in Binned.of(version, record).find_keys():
            self._transaction.put(key, b"")

    def drop(self, binned: Binned) -> None:
        contents = [key for key, _ in binned.content_keys()]
        for key in (ENTRY + binned.version, *binned.find_keys(), *contents):
            self._transaction.delete(key)

    def _load(self, version: bytes) -> Binned:
        return Binned.of(version, self._snapshot.load(ENTRY + version, "a piece in the bin"))
