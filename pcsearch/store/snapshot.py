"""Reading one consistent state of a store."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import lmdb
import numpy as np

from pcsearch.errors import PieceNotFoundError, StoreVersionError
from pcsearch.notes import Notes
from pcsearch.results import Piece
from pcsearch.runtime.threads import run_all
from pcsearch.store import heard, records, segments
from pcsearch.store.failures import damaged

#: Beside a segment's columns, in a form that no derivation changes: its pieces' ids, and those of
#: the pieces whose notes are noisy.
IDS, NOISY = "ids", "noisy"


class Snapshot:
    """The store as it was when the transaction began. Only `columns` returns views into it."""

    def __init__(
        self,
        path: Path,
        transaction: lmdb.Transaction,
        derived: dict[int, Any] | None = None,
        opening: int = 0,
    ) -> None:
        self.path, self.transaction = path, transaction
        #: Tells the data files apart, if one has taken the place of another.
        self.opening = opening
        self._derived = {} if derived is None else derived
        self._state: dict[str, Any] | None = None

    @property
    def state(self) -> dict[str, Any]:
        """The counters, and the list of segments, oldest first."""
        if self._state is None:
            self._state = records.empty_state() | self.load(records.STATE, "its list of segments")
        return self._state

    @property
    def format(self) -> int:
        return int(bytes(self.transaction.get(records.LABEL, b"")).split()[-1])

    def piece(self, piece_id: int) -> Piece:
        return records.record_to_piece(piece_id, self._record(records.PIECE, piece_id))

    def pieces(self, after: int = 0, limit: int | None = None) -> list[Piece]:
        """In order of id, from the first id above `after`."""
        found = list(itertools.islice(self.each_piece(after), limit))
        if after <= 0 and len(found) != limit and len(found) != self.state["pieces"]:
            raise damaged(self.path, "some of its pieces are missing")
        return found

    def each_piece(self, after: int = 0) -> Iterator[Piece]:
        """Like `pieces`, one at a time. The keys of the notes prove that none is skipped."""
        first = min(max(after, 0), 2**63) + 1
        stored = self.scan(records.PIECE, records.numbered(records.PIECE, first))
        for key in self.keys(records.NOTES, records.numbered(records.NOTES, first)):
            piece_id, value = records.number_of(key), next(stored, (b"", None))[1]
            record = self.unseal(records.PIECE + key[-8:], value, f"piece {piece_id}")
            yield records.record_to_piece(piece_id, record)
        if next(stored, None):
            raise damaged(self.path, "the notes of a piece are missing")

    def piece_seals(self) -> list[tuple[int, bytes]]:
        """Each piece's id, with its record's checksum, which changes whenever the piece does."""
        seals = [(records.number_of(k), bytes(v[:8])) for k, v in self.scan(records.PIECE)]
        if len(seals) != self.state["pieces"]:
            raise damaged(self.path, "some of its pieces are missing")
        return seals

    def notes(self, piece_id: int) -> Notes:
        return records.record_to_notes(self._record(records.NOTES, piece_id))

    def evidence(self, piece_id: int) -> dict[str, np.ndarray]:
        """What was heard beside the notes. Most pieces have none."""
        return records.record_to_evidence(self.evidence_record(piece_id))

    def note_column(self, piece_id: int, name: str) -> np.ndarray | None:
        return records.record_to_column(self._record(records.NOTES, piece_id), name)

    def string(self, piece_id: int) -> np.ndarray:
        """The pitch classes, without unpacking the rest of the notes."""
        pitch = self.note_column(piece_id, "pitch")
        assert pitch is not None
        return pitch % 12

    def find(self, field: str, value: str) -> list[Piece]:
        """The pieces with this `path`, or with this entry of `records.FINDABLE` in their source."""
        return list(self.each_found(field, value))

    def each_found(self, field: str, value: str, after: int = 0) -> Iterator[Piece]:
        """Like `find`, one at a time, from the first id above `after`."""
        prefix = records.find_prefix(field, value)
        for key in self.keys(prefix, records.numbered(prefix, after + 1)):
            piece_id = records.number_of(key)
            if not self.has(piece_id) or key not in records.find_keys(
                piece := self.piece(piece_id)
            ):
                raise damaged(self.path, "a look-up key is wrong")
            yield piece

    def first(self, field: str, value: str) -> int | None:
        """The lowest id that `find` would give."""
        key = next(self.keys(records.find_prefix(field, value)), None)
        return None if key is None else records.number_of(key)

    def version(self, piece_id: int) -> bytes:
        return records.version_of(piece_id, self._record(records.PIECE, piece_id))

    def has(self, piece_id: int) -> bool:
        return self.transaction.get(records.numbered(records.PIECE, piece_id)) is not None

    def setting(self, name: str, default: Any = None) -> Any:
        key = records.SETTING + name.encode()
        if self.transaction.get(key) is None and name not in self.state["settings"]:
            return default
        return self.load(key, f"the setting {name}")

    def ids(self, segment: dict[str, Any]) -> np.ndarray:
        """The pieces that a segment holds, dead or alive."""
        return np.frombuffer(self.stored(segment, IDS), "<i8").copy()

    def live_ids(self, segment: dict[str, Any]) -> np.ndarray:
        ids = self.ids(segment)
        return ids[~np.isin(ids, segment["dead"])]

    def noisy_ids(self, segment: dict[str, Any], rows: np.ndarray) -> np.ndarray:
        """Which of a segment's pieces, whose `PIECE_ROW`s are given, have noisy notes.

        Format 1 kept no list. There they are those with confidences, and the user's own
        transcriptions, which are sought in the records' bytes so that few are unpacked.
        """
        if NOISY in segment["checksums"]:
            return np.frombuffer(self.stored(segment, NOISY), "<i8").copy()
        noisy = rows["id"][rows["weighted"] > 0].tolist()
        for piece_id in rows["id"][rows["weighted"] == 0].tolist():
            value = bytes(self.transaction.get(records.numbered(records.PIECE, piece_id), b""))
            if b"transcription" in value and self.piece(piece_id).provenance.noisy:
                noisy.append(piece_id)
        return np.array(noisy, "<i8")

    def stored(self, segment: dict[str, Any], name: str) -> memoryview | bytes:
        """The bytes of one value of a segment, of any derivation, checked."""
        value = self.transaction.get(segment_key(segment, name))
        if value is None or records.checksum(value) != segment["checksums"][name]:
            raise damaged(self.path, "its search index does not match its checksum")
        return value

    def columns(
        self, segment: dict[str, Any], names: Iterable[str] = segments.TYPES, *, verify: bool = True
    ) -> segments.Columns:
        """A segment's arrays, which die with the transaction.

        Those of an older derivation would mislead today's kernels, so they are made from the notes.
        """
        if segment["derivation"] != segments.DERIVATION:
            fresh = self._derive(segment)
            return {name: fresh[name] for name in names}
        columns = {}
        for name in names:
            value = self.transaction.get(segment_key(segment, name))
            if name in heard.TYPES and name not in segment["checksums"]:
                value = b""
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
        if segment["derivation"] != segments.DERIVATION:
            return  # made in memory, from notes that were checked
        for name, array in columns.items():
            checksum = records.checksum(array.view(np.uint8))
            if checksum != segment["checksums"].get(name, records.checksum(b"")):
                raise damaged(self.path, "its search index does not match its checksum")

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, memoryview | bytes]]:
        cursor = self.transaction.cursor()
        if cursor.set_range(start or prefix):
            for key, value in cursor:
                if key[: len(prefix)] != prefix:
                    return
                yield bytes(key), value

    def keys(self, prefix: bytes, start: bytes = b"") -> Iterator[bytes]:
        """Like `scan`, but no value is read from the disk."""
        cursor = self.transaction.cursor()
        if cursor.set_range(start or prefix):
            keys = map(bytes, cursor.iternext(values=False))
            yield from itertools.takewhile(lambda key: key.startswith(prefix), keys)

    def prepare(self, piece_ids: Iterable[int]) -> list[segments.Prepared]:
        """Stored pieces, derived again on all cores. Only this thread uses the transaction."""
        stored = [(self._record(records.NOTES, n), self.evidence_record(n)) for n in piece_ids]
        return run_all(lambda pair: segments.prepare_stored(*pair), stored)

    def forget_merged(self) -> None:
        """Free what was derived in memory for segments that are gone."""
        for number in set(self._derived) - {s["number"] for s in self.state["segments"]}:
            self._derived.pop(number, None)

    def _derive(self, segment: dict[str, Any]) -> segments.Columns:
        if segment["derivation"] > segments.DERIVATION:
            raise StoreVersionError(
                f"A newer pcsearch built the search index of {self.path}. Upgrade pcsearch, or "
                "run `pcsearch reindex` to rebuild the index for this version."
            )
        if not self._derived:
            logging.getLogger("pcsearch").warning(
                "An older pcsearch indexed %s, so searches start slowly. `pcsearch reindex` "
                "ends that.",
                self.path,
            )
        dead, columns = self._derived.get(segment["number"], (None, {}))
        if dead != len(segment["dead"]):
            ids = self.live_ids(segment).tolist()
            columns = segments.build(list(map(with_id, ids, self.prepare(ids))))
            for array in columns.values():
                array.flags.writeable = False
            self._derived[segment["number"]] = len(segment["dead"]), columns
        return columns

    def evidence_record(self, piece_id: int) -> dict[str, Any]:
        if not self._record(records.PIECE, piece_id).get("evidence_checksum"):
            return {}
        key = records.numbered(records.EVIDENCE, int(piece_id))
        return self.load(key, f"the evidence of piece {piece_id}")

    def _record(self, prefix: bytes, piece_id: int) -> Any:
        if isinstance(piece_id, int | np.integer) and 0 <= piece_id < 2**63:
            key = records.numbered(prefix, int(piece_id))
            value = self.transaction.get(key)
            other = records.NOTES if prefix == records.PIECE else records.PIECE
            if value is not None or self.transaction.get(other + key[-8:]) is not None:
                return self.unseal(key, value, f"piece {piece_id}")
        raise PieceNotFoundError(f"There is no piece {piece_id!r}. `pcsearch list` shows the ids.")

    def load(self, key: bytes, what: str) -> Any:
        return self.unseal(key, self.transaction.get(key), what)

    def unseal(self, key: bytes, value: Any, what: str) -> Any:
        try:
            return records.unseal(key, value)
        except records.ChecksumError:
            raise damaged(self.path, f"{what} is missing or does not match its checksum") from None


def with_id(piece_id: int, prepared: segments.Prepared) -> segments.Columns:
    row = prepared.columns["pieces"].copy()
    row["id"] = piece_id
    return prepared.columns | {"pieces": row}


def segment_key(segment: dict[str, Any], name: str) -> bytes:
    return records.numbered(records.SEGMENT, segment["number"]) + name.encode()
