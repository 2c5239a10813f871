"""A parsed query."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal

import numpy as np

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes import Notes, notes_to_chords
from pcsearch.query.pattern import Pattern
from pcsearch.query.reading import Reading
from pcsearch.results import CONVINCING


@dataclass(frozen=True)
class Range:
    """The numbers from `least` to `greatest`, both included."""

    least: float
    greatest: float


@dataclass(frozen=True)
class Filter:
    """Keeps the pieces whose `field` fits any of `values`, or if `negated`, all the others.

    `start` and `end` place the field's name in the query's text.
    """

    field: str
    values: tuple[str | Range, ...]
    negated: bool = False
    start: int = 0
    end: int = 0


@dataclass(frozen=True)
class Query:
    """At most one of `pattern`, `file` and `like` is set.

    With none, the query lists pieces, or the caller has the music. `note_range` counts from 1 and
    includes both ends; `time_range` is in seconds. An open end is None.

    `words` are looked for in titles, fields and paths. Beside music, they keep the pieces that fit
    them with a confidence of `least_fit`. `readings` are all the ways to read the typed music and
    words. `pattern` and `words` are those of the first.
    """

    text: str
    pattern: Pattern | None = None
    file: str | None = None
    like: int | None = None
    filters: tuple[Filter, ...] = ()
    rank: str = "auto"
    y: float | None = None
    window: Fraction | None = None
    top: int = 10
    transpose: bool = True
    candidates: int | Literal["all"] | None = None
    at_start: bool = False
    note_range: tuple[int | None, int | None] | None = None
    time_range: tuple[float | None, float | None] | None = None
    words: str = ""
    least_fit: float = CONVINCING
    readings: tuple[Reading, ...] = field(default=(), compare=False, repr=False)

    def read_as(self, choice: int) -> Query:
        """The query with that one of its readings, such as `Results.choice`, and no other."""
        if len(self.readings) < 2:
            return self
        reading = self.readings[choice]
        return replace(self, pattern=reading.pattern, words=reading.words, readings=(reading,))

    @property
    def scores_are_odds(self) -> bool:
        """As opposed to a published score."""
        return self.rank in ("auto", "melody", "passage")

    def excerpt(self, notes: Notes) -> Notes:
        """The notes of a file or piece that both `notes=` and `time=` keep."""
        if not len(notes):
            raise QueryError("There are no notes to search with.")
        keep = np.ones(len(notes), bool)
        if self.note_range:
            first, last = self.note_range
            keep[: (first or 1) - 1] = False
            keep[last or len(notes) :] = False
        if self.time_range:
            start, end = self.time_range
            # A chord is kept or left whole, by the time of its first note.
            chord = notes_to_chords(notes)
            onset = np.sort(notes.onset)[np.searchsorted(chord, chord)]
            keep &= (onset >= (start or 0)) & (onset < (np.inf if end is None else end))
        count = int(keep.sum())
        if not count:
            minutes, seconds = divmod(round(notes.seconds), 60)
            raise QueryError(
                f"No notes lie in that range. The music has {len(notes):,} notes "
                f"and lasts {minutes}:{seconds:02}."
            )
        if count > limits.QUERY_NOTES:
            raise QueryError(
                f"A query can have {limits.QUERY_NOTES:,} notes, not {count:,}. "
                "Choose a part with notes=1..1000 or time=0:00..5:00."
            )
        return notes if count == len(notes) else notes[keep]
