"""Cutting what was heard in a recording into the tracks of its cue sheet, and joining them again.

A track keeps the recording's clock. Its source has the second at which it `start`s, its number as
`tune`, and the seconds of all the recording's `cuts`.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from pcsearch.notes import Notes
from pcsearch.readers import Reading
from pcsearch.readers.cue import Track
from pcsearch.readers.files import path_to_title
from pcsearch.results import Piece
from pcsearch.store import Bin, Snapshot, records

_OF_A_TRACK = ("tune", "start", "cuts", "sheet")
#: A note on a track's very first beat may be heard this many seconds early.
_EARLY = 0.05

_Stored = tuple[Piece, Callable[[], tuple[Notes, dict[str, np.ndarray]]]]


def sheet_hash(tracks: Sequence[Track]) -> str | None:
    """Kept in a source as `sheet`. It changes with what the sheet says of the recording."""
    return xxhash.xxh3_64_hexdigest(ascii(tuple(tracks)).encode()) if tracks else None


def cut(whole: Reading, tracks: Sequence[Track], path: str) -> list[Reading]:
    """The tracks that have notes. The first takes in what lies before it, so nothing is lost."""
    name = path_to_title(Path(path))
    if len(tracks) < 2:  # a file of one track has its own tags, which the sheet only fills up
        listed = tracks[0].metadata if tracks else {}
        own = {f: v for f, v in whole.metadata.items() if (f, v) != ("title", name)}
        return [dataclasses.replace(whole, metadata=whole.metadata | listed | own)]
    starts = [0, *(track.start for track in tracks[1:])]
    owner = np.searchsorted(starts, whole.notes.onset + _EARLY, side="right") - 1
    heard = np.unique(owner).tolist()
    cuts = [0, *(starts[place] for place in heard[1:])]
    readings = []
    for number, (place, span) in enumerate(
        zip(heard, itertools.pairwise([*cuts, math.inf]), strict=True), 1
    ):
        track = tracks[place]
        title = f"{whole.metadata['title']} ({track.metadata['track']})"
        metadata = whole.metadata | {"title": title} | track.metadata
        source = whole.source | {"tune": number, "start": float(track.start), "cuts": cuts}
        seconds = whole.source.get("seconds", whole.notes.seconds)
        evidence = {n: _within(frames, seconds, *span) for n, frames in whole.evidence.items()}
        notes = _joined([whole.notes[owner == place]])
        readings.append(Reading(notes, metadata, source, evidence=evidence))
    return readings


def _within(frames: np.ndarray, seconds: float, start: float, end: float) -> np.ndarray:
    """Empty frames stand for the time before."""
    first, last = (round(min(1, time / max(seconds, 1e-3)) * len(frames)) for time in (start, end))
    return np.concatenate([np.zeros_like(frames[:first]), frames[first:last]])


def stored_sounds(snapshot: Snapshot, pieces: Iterable[Piece], sound: str) -> Iterator[_Stored]:
    """The pieces, and then those in the bin with a sound, each with a way to load it."""
    for piece in pieces:
        yield piece, lambda n=piece.id: (snapshot.notes(n), snapshot.evidence(n))  # type: ignore[misc]
    for binned in Bin(snapshot).find("sound_hash", sound):

        def load(binned: Any = binned) -> tuple[Notes, dict[str, np.ndarray]]:
            notes, evidence = Bin(snapshot).contents(binned)
            return records.record_to_notes(notes), records.record_to_evidence(evidence)

        yield binned.piece, load


def first_whole(stored: Iterable[_Stored]) -> Reading | None:
    """The first recording that one of the pieces holds, or that a full set of tracks does."""
    sets: dict[str, dict[int, _Stored]] = {}
    for piece, load in stored:
        cuts = piece.source.get("cuts", [0])
        found = sets.setdefault(repr((cuts, piece.source.get("listeners"))), {})
        found.setdefault(piece.source.get("tune", 1), (piece, load))
        if len(found) < len(cuts):
            continue
        notes, evidence = zip(*(found[number][1]() for number in sorted(found)), strict=True)
        whole = {name: frames.copy() for name, frames in evidence[-1].items()}
        for name, frames in itertools.chain.from_iterable(part.items() for part in evidence[:-1]):
            whole[name][: len(frames)] |= frames
        source = {key: value for key, value in piece.source.items() if key not in _OF_A_TRACK}
        return Reading(_joined(notes) if notes[1:] else notes[0], {}, source, evidence=whole)
    return None


def _joined(parts: Sequence[Notes]) -> Notes:
    names = parts[0].columns()
    columns: dict[str, Any] = {n: np.concatenate([getattr(p, n) for p in parts]) for n in names}
    return Notes.of(**columns, notated=parts[0].notated)
