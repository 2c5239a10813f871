"""What `find` hands back, one at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from pcsearch.notes.chords import chord_to_symbol
from pcsearch.notes.names import pitch_to_name


class PatternOccurrence(NamedTuple):
    """One place that holds a pattern.

    `start` and `end` are seconds, and `position` is the share of the piece that comes before.
    `shift` is the semitones up from the pattern, 0 to 11. `bar`, `beat` (quarter notes, from 1) and
    `part` (from 1) are of the first note, or None. `notes` are indices into `Index.notes(id)`, and
    `pitches` their MIDI pitches. A progression has each chord's first note, root and kind.
    """

    id: int
    path: str
    title: str
    start: float
    end: float
    position: float
    shift: int
    bar: int | None
    beat: float | None
    part: int | None
    form: str
    errors: int
    notes: tuple[int, ...]
    pitches: tuple[int, ...]
    kinds: tuple[int, ...]
    metadata: dict[str, Any]

    @property
    def names(self) -> str:
        """The notes or the chords, as a query."""
        if self.kinds:
            return " ".join(map(chord_to_symbol, self.pitches, self.kinds))
        return " ".join(pitch_to_name(p, flats=p % 12 in (3, 8, 10)) for p in self.pitches)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"names": self.names}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> PatternOccurrence:
        lists = {name: tuple(data[name]) for name in ("notes", "pitches", "kinds")}
        return cls._make(map((data | lists).get, cls._fields))


class Tally(NamedTuple):
    """One piece's count, and the count that chance would give, if that was asked for."""

    id: int
    path: str
    metadata: dict[str, Any]
    note_count: int
    occurrences: int
    expected: float | None


class Theme(NamedTuple):
    """A tune that a piece repeats. `query` holds its notes and their lengths, for `search`.

    `start`, `end`, `bar` and `notes` are of its first statement, and `starts` of every one.
    """

    query: str
    start: float
    end: float
    bar: int | None
    notes: tuple[int, ...]
    starts: tuple[float, ...]

    @property
    def names(self) -> str:
        """Its notes alone, which `find` finds wherever the tune returns."""
        return " ".join(word.partition(":")[0] for word in self.query.split())

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"names": self.names}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Theme:
        lists = {name: tuple(data[name]) for name in ("notes", "starts")}
        return cls._make(map((data | lists).get, cls._fields))


def next_page(page: list[PatternOccurrence], first: int, skip: int) -> tuple[int, int]:
    """A page starts at the piece `first`, less its first `skip` occurrences. This is the next's."""
    last = page[-1].id
    return last, sum(found.id == last for found in page) + skip * (last == first)


def paged_occurrences(
    fetch: Callable[[int, int], list[PatternOccurrence]], size: int
) -> Iterator[PatternOccurrence]:
    """`fetch(first, skip)` gives a page of `size`, or a shorter last one."""
    place = (0, 0)
    while len(page := fetch(*place)) == size:
        yield from page
        place = next_page(page, *place)
    yield from page


def paged_tallies(fetch: Callable[[int], Iterable[Tally]], size: int) -> Iterator[Tally]:
    """`fetch(first)` gives a page from that piece on."""
    first = 0
    while len(page := list(fetch(first))) == size:
        yield from page
        first = page[-1].id + 1
    yield from page
