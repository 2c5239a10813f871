"""What `find` returns, from a store, several, or a server."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Protocol

from pcsearch.notes import Notes
from pcsearch.notes.html import SHOWN, piano_roll, table_to_html
from pcsearch.patterns import tables
from pcsearch.patterns.records import PatternOccurrence, Tally
from pcsearch.patterns.tables import Table
from pcsearch.runtime.aliases import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Collection(Protocol):
    def fields(self) -> list[str]: ...
    def notes(self, piece_id: int) -> Notes: ...


class Occurrences(Iterator[PatternOccurrence]):
    """An iterator of every occurrence, by piece and then by time. `reading` says how the pattern
    was understood.

    Each method looks through the store afresh, wherever the iterator has got to.
    """

    def __init__(
        self,
        collection: Collection,
        reading: str,
        stream: Callable[[], Iterator[PatternOccurrence]],
        tallies: Callable[[bool], Iterable[Tally]],
    ) -> None:
        self.reading, self._collection = reading, collection
        self._stream, self._tallies = stream, tallies
        self._rest = stream()

    def __iter__(self) -> Iterator[PatternOccurrence]:
        return self._rest

    def __next__(self) -> PatternOccurrence:
        return next(self._rest)

    def __repr__(self) -> str:
        return f"<Occurrences: {self.reading}>"

    def total(self) -> int:
        """How many there are."""
        return sum(tally.occurrences for tally in self._tallies(False))

    def count(self, *by: str, chance: bool = True) -> Table:
        """A row for each value of those fields, or for each `id`; with none, one row for all.

        `expected` is the count in the same pieces with their notes shuffled, which takes longer
        than the count itself.
        """
        named = tables.check_fields(by, self._collection.fields()) if by else []
        return tables.tallies_to_table(self._tallies(chance), named)

    def table(self) -> Table:
        """A row for each occurrence, with its piece's fields. Rows are made as they are read."""
        return tables.occurrences_to_table(self._stream, self._collection.fields())

    def to_pandas(self) -> Any:
        return self.table().to_pandas()

    def to_csv(self, path: PathLike, *, overwrite: bool = False) -> None:
        self.table().to_csv(path, overwrite=overwrite)

    def to_parquet(self, path: PathLike, *, overwrite: bool = False) -> None:
        self.table().to_parquet(path, overwrite=overwrite)

    def plot(
        self, path: PathLike | None = None, *, by: str | None = None, overwrite: bool = False
    ) -> Figure:
        """Where in their pieces the occurrences fall; with `by`, for each value of a field.

        Gives a matplotlib figure, and writes it to an .svg, .png or .pdf `path`.
        """
        from pcsearch.patterns.plot import plot_positions

        field = by and tables.check_fields([by], self._collection.fields())[0]
        return plot_positions(self._stream(), self.reading, field, path, overwrite)

    def summary(self) -> str:
        return tables.tallies_to_summary(self._tallies(False))

    def _repr_html_(self) -> str:
        rows = []
        for it in itertools.islice(self._stream(), SHOWN):
            marked = () if it.kinds else it.notes
            roll = piano_roll(self._collection.notes(it.id), it.start, it.end, marked)
            rows.append([*tables.occurrence_to_cells(it), roll])
        return table_to_html([*tables.HEADINGS, ""], rows, f"{self.reading} {self.summary()}")
