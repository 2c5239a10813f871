"""The reading half of `Index`, over several stores."""

from __future__ import annotations

import contextlib
import dataclasses
import heapq
import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from pcsearch.cluster import Cluster, Scheduler
from pcsearch.errors import StoreError
from pcsearch.notes import Notes, notes_to_pitch_classes
from pcsearch.patterns.occurrences import Occurrences
from pcsearch.patterns.records import (
    PatternOccurrence,
    Tally,
    Theme,
    paged_occurrences,
    paged_tallies,
)
from pcsearch.patterns.syntax import PatternQuery, local_music, parse_pattern
from pcsearch.query import Query, music_of, parse
from pcsearch.results import Piece, Results
from pcsearch.runtime.aliases import PathLike
from pcsearch.runtime.threads import Cancel
from pcsearch.search.browsing import Orders, Page, filters_only, sorted_counts
from pcsearch.search.readings import best_reading
from pcsearch.shards.answers import combine, fields_of
from pcsearch.shards.holders import Here, OnWorkers
from pcsearch.shards.shard import Shard, no_piece

T = TypeVar("T")
R = TypeVar("R")

_PAGE = 1000  # pieces fetched from a shard at once
_FOUND = 10_000  # and occurrences, or counts


def _by_id(streams: Iterable[Iterable[Any]]) -> Iterator[Any]:
    return heapq.merge(*streams, key=lambda item: item.id)


class Shards:
    """Stores searched as one, in this process or on the workers of a Dask `scheduler`.

    The last digit of an id is the place of its store in `paths`, from 0 (two digits for more than
    ten stores). The rest is its id there. If any store fails, so does the call.
    """

    def __init__(self, paths: PathLike | Iterable[PathLike], *, scheduler: Scheduler = None):
        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.paths = [os.path.abspath(os.path.expanduser(path)) for path in given]
        if not self.paths:
            raise StoreError("Name at least one store.")
        path, count = Counter(map(os.path.realpath, self.paths)).most_common(1)[0]
        if count > 1:
            raise StoreError(f"The store {path} is named more than once. Name each store once.")
        self._all = range(len(self.paths))
        self._base = 10 ** len(str(self._all[-1])) if self._all[-1] else 1
        shards = [Shard(path, number, self._base) for number, path in enumerate(self.paths)]
        self._holder: Here | OnWorkers = Here(shards)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            if scheduler is not None:
                cluster = Cluster(scheduler)
                on_failure.callback(cluster.close)
                self._holder = OnWorkers(shards, cluster)
            self.info()  # opens every store
            on_failure.pop_all()

    def close(self) -> None:
        self._holder.close()

    def __enter__(self) -> Shards:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Shards({self.paths!r})"

    def __len__(self) -> int:
        return self.info()["pieces"]

    def __bool__(self) -> bool:
        return True

    def search(
        self, query: str | Query = "", *, notes: Notes | None = None, cancel: Cancel = None
    ) -> Results:
        """See `Index.search`. A `file:` is read here, once."""
        query = parse(query) if isinstance(query, str) else query
        like = query.like if notes is None else None
        if like is not None:
            notes = self.notes(like)
        elif notes is None and query.file is not None:
            notes = music_of(query)

        def run(one: Query, with_music: bool) -> Results:
            one = one if like is None else dataclasses.replace(one, like=None)
            music = notes if with_music else None
            answers = self._holder.ask(self._all, "search", one, music, like, cancel=cancel)
            return combine(one, answers)

        return best_reading(query, run, has_notes=notes is not None).drawn_from(self.notes)

    def find(self, query: str, *, cancel: Cancel = None) -> Occurrences:
        """See `Index.find`. Each store is read by pages, so changes may show between them."""
        wanted = parse_pattern(query, local_music(self.notes))
        self._check_filters(wanted)

        def ask(number: int, method: str, *values: Any) -> Any:
            return self._holder.ask([number], method, wanted, *values, cancel=cancel)[0]

        def occurrences(k: int) -> Iterator[PatternOccurrence]:
            return paged_occurrences(lambda *place: ask(k, "find_page", *place, _FOUND), _FOUND)

        def tallies(k: int, chance: bool) -> Iterator[Tally]:
            return paged_tallies(lambda first: ask(k, "count_page", chance, first, _FOUND), _FOUND)

        return Occurrences(
            self,
            wanted.reading,
            lambda: _by_id(map(occurrences, self._all)),
            lambda chance: _by_id(tallies(k, chance) for k in self._all),
        )

    def find_page(
        self, wanted: PatternQuery, first: int, skip: int, limit: int, cancel: Cancel = None
    ) -> list[PatternOccurrence]:
        self._check_filters(wanted)
        pages = self._holder.ask(self._all, "find_page", wanted, first, skip, limit, cancel=cancel)
        return list(itertools.islice(_by_id(pages), limit))

    def count_page(
        self, wanted: PatternQuery, chance: bool, first: int, limit: int, cancel: Cancel = None
    ) -> list[Tally]:
        self._check_filters(wanted)
        values = wanted, chance, first, limit
        pages = self._holder.ask(self._all, "count_page", *values, cancel=cancel)
        return list(itertools.islice(_by_id(pages), limit))

    def themes(self, piece_id: int, count: int = 5) -> list[Theme]:
        return self._ask_owner("themes", piece_id, count)

    def search_many(self, queries: Iterable[str | Query]) -> list[Results]:
        """The results of each query, in order. A cluster works on several at once."""
        return list(self.map(self.search, [queries] if isinstance(queries, str) else queries))

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """As the built-in, for work that searches: on enough threads to keep the workers busy."""
        if self._holder.searches_at_once == 1:
            yield from map(work, items)
            return
        with ThreadPoolExecutor(self._holder.searches_at_once) as threads:
            yield from threads.map(work, items)

    def warm_up(self) -> None:
        self._holder.ask(self._all, "warm_up")

    def pieces(self, after: int = 0, limit: int | None = None) -> Iterator[Piece]:
        """At most `limit` pieces, in order of id, from the first id above `after`."""
        size = _PAGE if limit is None else min(_PAGE, max(limit, 1))

        def of_shard(number: int, after: int) -> Iterator[Piece]:
            while True:
                (page,) = self._holder.ask([number], "pieces", after, size)
                yield from page
                if len(page) < size:
                    return
                after = page[-1].id

        every = heapq.merge(*(of_shard(k, after) for k in self._all), key=lambda piece: piece.id)
        return itertools.islice(every, limit and max(limit, 0))

    def browse(
        self,
        query: str = "",
        *,
        having: Mapping[str, str] | None = None,
        sort: str = "title",
        start: int = 0,
        limit: int = 50,
    ) -> Page:
        if (wanted := filters_only(query)).filters:  # refuses a field that no store has
            fields_of(self.fields()).select(wanted)
        asked = query, dict(having or {}), sort, start + limit
        pages = self._holder.ask(self._all, "browse", *asked)
        pieces = sorted((p for page in pages for p in page.pieces), key=lambda piece: piece.id)
        shown = Orders(pieces).order(sort)[start : start + limit]
        return Page(sum(page.total for page in pages), tuple(pieces[k] for k in shown))

    def piece(self, piece_id: int) -> Piece:
        return self._ask_owner("piece", piece_id)

    def notes(self, piece_id: int) -> Notes:
        return self._ask_owner("notes", piece_id)

    def pitch_classes(self, piece_id: int) -> np.ndarray:
        return notes_to_pitch_classes(self.notes(piece_id))

    def info(self) -> dict[str, Any]:
        """As `Index.info`, with the totals of all the stores."""
        each = self._holder.ask(self._all, "info")
        summed = ("pieces", "notes", "seconds", "bytes", "revision")
        totals = {name: sum(info[name] for info in each) for name in summed}
        return each[0] | totals | {"folders": sorted({f for i in each for f in i["folders"]})}

    def fields(self) -> list[str]:
        """The fields of any of the stores."""
        return fields_of(itertools.chain(*self._holder.ask(self._all, "fields"))).names()

    def field_values(self, field: str, prefix: str = "") -> list[str]:
        counts = Counter[str]()
        for own in self._holder.ask(self._all, "field_counts", field, prefix):
            counts.update(own)
        return sorted(counts, key=lambda value: (-counts[value], value))

    def field_counts(self, field: str) -> list[tuple[str, int]]:
        each = self._holder.ask(self._all, "all_counts", field)
        return sorted_counts(sum(map(Counter, each), Counter()))

    def _check_filters(self, wanted: PatternQuery) -> None:
        """A shard takes a field that it lacks as blank, so a mistyped one is caught here."""
        if wanted.query.filters:
            fields_of(self.fields()).select(wanted.query)

    def _ask_owner(self, method: str, piece_id: int, *values: Any) -> Any:
        if not isinstance(piece_id, int | np.integer) or piece_id % self._base not in self._all:
            raise no_piece(piece_id)
        return self._holder.ask([int(piece_id) % self._base], method, int(piece_id), *values)[0]
