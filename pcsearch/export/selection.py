"""The pieces to export, and the two tables that they make: a row a piece, or a row a note."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.notes import Notes
from pcsearch.notes.names import pitch_to_name
from pcsearch.notes.notes import COLUMNS
from pcsearch.query import Query, parse
from pcsearch.query.filters import Fields
from pcsearch.results import Piece
from pcsearch.runtime.aliases import Progress
from pcsearch.runtime.caching import cached
from pcsearch.store import Snapshot

NOTE_HEADINGS = ("id", *COLUMNS)
_OURS = ("id", "path", "note_count", "seconds", "pitch_classes")
_NAMES = np.array([f"{pitch_to_name(pitch, False)} " for pitch in range(12)], "S4")


class Selection:
    """Holds every piece's metadata, and one piece's notes at a time."""

    def __init__(self, snapshot: Snapshot, where: str, progress: Progress) -> None:
        self.snapshot, self._progress = snapshot, progress
        self.pieces = snapshot.pieces()
        #: The files that the store's notes come from, exported or not.
        self.sources = {
            path for p in self.pieces for path in (p.path, p.source.get("transcription"))
        }
        if where.strip():
            query = parse(where)
            if query != Query(query.text, filters=query.filters):
                raise QueryError("Choose what to export by filters alone, such as composer:bach.")
            self.pieces = list(itertools.compress(self.pieces, Fields(self.pieces).select(query)))

    def __iter__(self) -> Iterator[Piece]:
        for done, piece in enumerate(self.pieces, 1):
            yield piece
            if self._progress:
                self._progress(done, len(self.pieces), piece.path)

    def notes(self, piece: Piece) -> Notes:
        return self.snapshot.notes(piece.id)

    @cached
    def fields(self) -> dict[str, str]:
        """The metadata's fields by their headings, which are never those of our own columns."""
        others = {field for piece in self.pieces for field in piece.metadata} - {"title", "kind"}
        fields = {}
        for field in ["title", "kind", *sorted(others)]:
            heading = field
            while heading in _OURS or (heading != field and heading in others):
                heading = f"metadata_{heading}"
            fields[heading] = field
        return fields

    def headings(self, what: str) -> list[str]:
        strings = ["pitch_classes"] if what == "strings" else []
        return ["id", "path", *self.fields, "note_count", "seconds", *strings]

    def row(self, piece: Piece, what: str) -> list[Any]:
        """The values under `headings`. The string is an array."""
        values = [piece.metadata.get(field) for field in self.fields.values()]
        strings = [self.snapshot.string(piece.id)] if what == "strings" else []
        return [piece.id, piece.path, *values, piece.note_count, piece.seconds, *strings]


def value_to_text(value: Any) -> str:
    """A string becomes note names, which can be pasted into a query."""
    if isinstance(value, np.ndarray):
        return _NAMES.take(value).tobytes().translate(None, b"\0")[:-1].decode()
    if isinstance(value, list):
        return "; ".join(map(value_to_text, value))
    return "" if value is None else str(value)
