"""Segments: all that is derived from notes and evidence, in immutable batches of pieces.

A segment is a few flat arrays, each one LMDB value. Merging joins the pieces' columns and builds
the postings again. A removed piece stays, marked dead, until its segment is next merged.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pcsearch.notes import Notes, notes_to_chords, notes_to_pitch_classes
from pcsearch.notes.standardise import seconds_to_milliseconds
from pcsearch.runtime.batching import batches
from pcsearch.runtime.threads import run_all
from pcsearch.store import heard, records

#: Rises whenever the same notes would give other columns or postings. `reindex` catches up.
DERIVATION = 1
CELLS = 2**16  # in a segment at most, so that a posting's cell is 16 bits
CHANNELS = {"passage": "string", "melody": "graph"}  # and the column that each is made from
_RUN_NOTES = 2**19  # indexed at a time, by one core

PIECE_ROW = np.dtype(
    [
        ("id", "<i8"),
        ("digest", "<u8"),
        ("length", "<u4"),
        ("chords", "<u4"),
        ("barred", "<u4"),  # 1 if the notes have bar numbers
        ("weighted", "<u4"),  # 1 if they have confidences
        ("counts", "<u4", 12),
    ]
)
NOTE_COLUMNS = {"string": "u1", "graph": "<u8", "onset": "<u4", "duration": "<u2"}
POSTING_COLUMNS = {"keys": "<u4", "bounds": "<u4", "cells": "<u2", "tags": "u1"}
TYPES: dict[str, Any] = (
    {"pieces": PIECE_ROW}
    | NOTE_COLUMNS
    | heard.TYPES
    | {f"{channel}-{name}": kind for channel in CHANNELS for name, kind in POSTING_COLUMNS.items()}
)

Columns = dict[str, np.ndarray]


def cells_of(length: Any) -> Any:
    """The cells that a piece takes: its own, in pairs, after an empty pair that fences it off."""
    return 2 + 2 * ((length + 127) // 128)


@dataclass(frozen=True)
class Prepared:
    """One piece's notes and evidence, made ready outside the write transaction."""

    record: dict[str, Any]
    evidence: dict[str, Any]
    columns: Columns
    seconds: float

    def __len__(self) -> int:
        return len(self.columns["string"])


def prepare(notes: Notes, evidence: Mapping[str, np.ndarray] | None = None) -> Prepared:
    """Compress the notes and the evidence, and derive the columns. Mostly runs without the GIL."""
    from pcsearch.kernels.voices import voice_graph

    chord = notes_to_chords(notes)
    columns = {
        "string": notes_to_pitch_classes(notes),
        "graph": voice_graph(notes, chord),
        "onset": seconds_to_milliseconds(notes.onset).astype("<u4"),
        "duration": np.minimum(seconds_to_milliseconds(notes.duration), 2**16 - 1).astype("<u2"),
    }
    digest = records.checksum(notes.pitch.tobytes() + columns["onset"].tobytes())
    counts = np.bincount(columns["string"], minlength=12)
    has = (notes.bar is not None, notes.confidence is not None)
    columns["pieces"] = np.array([(0, digest, len(notes), chord[-1] + 1, *has, counts)], PIECE_ROW)
    columns |= heard.derive(evidence or {})
    packed = records.evidence_to_record(evidence or {})
    return Prepared(records.notes_to_record(notes), packed, columns, notes.seconds)


def prepare_stored(notes: dict[str, Any], evidence: dict[str, Any]) -> Prepared:
    """`prepare`, from a piece's records."""
    fresh = prepare(records.record_to_notes(notes), records.record_to_evidence(evidence))
    return replace(fresh, record=notes, evidence=evidence)  # another zlib may give other bytes


def without(columns: Columns, dead: Sequence[int]) -> Columns:
    """The columns of the pieces that are left."""
    if not dead:
        return columns
    live = ~np.isin(columns["pieces"]["id"], dead)
    kept = np.repeat(live, columns["pieces"]["length"])
    notes = {name: columns[name][kept] for name in NOTE_COLUMNS}
    return {"pieces": columns["pieces"][live]} | notes | heard.only(columns, live)


def build(parts: Sequence[Columns]) -> Columns:
    """A whole segment from the columns of pieces, or of other segments."""
    from pcsearch.kernels import postings

    columns = {"pieces": np.concatenate([part["pieces"] for part in parts])} | heard.join(parts)
    cells = cells_of(columns["pieces"]["length"].astype(np.int64))
    first_cells = (np.cumsum(cells) - cells + 2).tolist()
    for channel, source in CHANNELS.items():
        notes = (piece for part in parts for piece in _by_piece(part, source))
        runs = batches(zip(notes, first_cells, strict=True), lambda p: len(p[0]), _RUN_NOTES)
        lists = postings.join(run_all(functools.partial(postings.post, channel), list(runs)))
        columns |= {f"{channel}-{n}": a for n, a in zip(POSTING_COLUMNS, lists, strict=True)}
    return columns | {name: np.concatenate([part[name] for part in parts]) for name in NOTE_COLUMNS}


def _by_piece(columns: Columns, name: str) -> list[np.ndarray]:
    """Read-only, like those of a stored segment, so that the kernels compile once."""
    whole = columns[name].view()
    whole.flags.writeable = False
    return np.split(whole, np.cumsum(columns["pieces"]["length"]))[:-1]
