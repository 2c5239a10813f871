"""The live pieces of one state of a store, laid out for the kernels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch.runtime.threads import run_all
from pcsearch.store import heard, segments
from pcsearch.store.snapshot import Snapshot

#: Bytes: a value larger than any page has pages of its own. A small one moves with its neighbours.
_OWN_PAGES = 2**16


@dataclass(frozen=True, eq=False)
class Segment:
    """`owner` gives each cell's row in the corpus, or -1 if its piece is dead."""

    columns: segments.Columns
    owner: np.ndarray
    has_dead: bool


class Corpus:
    """Arrays with a *row* for each live piece. Rows are in the order that breaks ties: by a hash
    of the notes, then by path, so that the order of adding never shows.

    `address[column][row]` is where a piece's notes start in memory. LMDB never moves the pages of
    a state, so the addresses hold inside any transaction of that same state, and only there.
    """

    def __init__(self, snapshot: Snapshot, earlier: Corpus | None = None) -> None:
        listed = snapshot.state["segments"]
        self._settled: dict[tuple[int, ...], segments.Columns] = {}
        loaded = self._load(snapshot, earlier._settled if earlier else {})

        def joined(make: Any, dtype: Any = np.int64) -> np.ndarray:
            parts = [make(segment, c) for segment, c in zip(listed, loaded, strict=True)]
            return np.concatenate([np.zeros(0, dtype), *parts], dtype=dtype)

        pieces = joined(lambda _, c: c["pieces"], segments.PIECE_ROW)
        live = joined(lambda s, c: ~np.isin(c["pieces"]["id"], s["dead"]), bool)
        order = _tie_order(snapshot, pieces, np.flatnonzero(live))
        self.id, self.digest = pieces["id"][order], pieces["digest"][order]
        self.length = pieces["length"][order].astype(np.int64)
        self.note_count = int(self.length.sum())
        self.single_line = pieces["chords"][order] >= 0.9 * self.length
        self.barred = pieces["barred"][order] > 0
        known = earlier._noisy if earlier else {}
        self._noisy: dict[tuple[int, ...], np.ndarray] = {
            _key(s): known[_key(s)] if _key(s) in known else snapshot.noisy_ids(s, c["pieces"])
            for s, c in zip(listed, loaded, strict=True)
        }
        noisy = joined(lambda s, c: np.isin(c["pieces"]["id"], self._noisy[_key(s)]), bool)
        #: Whether each piece's provenance says that its notes are noisy.
        self.transcribed = noisy[order]
        self.counts = pieces["counts"][order].astype(np.int32)
        self.first_cell = joined(lambda _, c: _starts(segments.cells_of(_lengths(c))) + 2)[order]
        self.address = {
            name: joined(
                lambda _, c, n=name: c[n].ctypes.data + c[n].itemsize * _starts(_lengths(c))
            )[order]
            for name in segments.NOTE_COLUMNS
        }
        sizes = joined(lambda _, c: heard.sizes(c), heard.SIZES)[order]
        #: Of each piece's melody evidence, or 0. `store/heard.py` has the layout.
        self.steps, self.frames = (sizes[name].astype(np.int64) for name in ("steps", "frames"))
        self.address["sketch"] = joined(
            lambda _, c: c["heard"].ctypes.data + _starts(heard.byte_counts(c))
        )[order]
        self.address["step_starts"] = self.address["sketch"] + heard.COST_BYTES * self.steps
        self.address["frames"] = self.address["step_starts"] + heard.START_BYTES * self.steps
        rows = np.full(len(pieces), -1, np.int32)
        rows[order] = np.arange(len(order))
        self.segments, start = [], 0
        for segment, columns in zip(listed, loaded, strict=True):
            cells = segments.cells_of(_lengths(columns))
            owner = np.repeat(rows[start : start + len(cells)], cells)
            self.segments.append(Segment(columns, owner, bool(segment["dead"])))
            start += len(cells)

    def _load(
        self, snapshot: Snapshot, known: dict[tuple[int, ...], segments.Columns]
    ) -> list[segments.Columns]:
        """Each segment's columns. Fetching one touches all its pages, so those are taken over
        that stay where they are for as long as their segment lives."""
        loaded, unverified = [], []
        for segment in snapshot.state["segments"]:
            key = _key(segment)
            kept = known.get(key, {})
            names = [name for name in segments.TYPES if name not in kept]
            loaded.append(columns := kept | snapshot.columns(segment, names, verify=False))
            if key not in known:
                unverified.append((segment, columns))
            if segment["derivation"] == segments.DERIVATION:
                self._settled[key] = {n: c for n, c in columns.items() if c.nbytes > _OWN_PAGES}
        run_all(lambda pair: snapshot.verify(*pair), unverified)
        return loaded

    def __len__(self) -> int:
        return len(self.id)

    @property
    def voices(self) -> tuple[np.ndarray, ...]:
        """The `pieces` that the kernels for tunes take."""
        return self.address["graph"], self.address["onset"], self.length, self.address["duration"]


def _key(segment: dict[str, Any]) -> tuple[int, ...]:
    return segment["number"], *segment["checksums"].values()


def _lengths(columns: segments.Columns) -> np.ndarray:
    return columns["pieces"]["length"].astype(np.int64)


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.cumsum(sizes) - sizes


def _tie_order(snapshot: Snapshot, pieces: np.ndarray, live: np.ndarray) -> np.ndarray:
    order = live[np.argsort(pieces["digest"][live])]
    digests = pieces["digest"][order]
    alike = np.flatnonzero(digests[1:] == digests[:-1])
    twins = np.union1d(alike, alike + 1)

    def name(place: int) -> tuple[int, str, str, int]:
        piece = snapshot.piece(pieces["id"][place])
        return pieces["digest"][place], piece.path, piece.title, piece.id

    order[twins] = sorted(order[twins], key=name)
    return order
