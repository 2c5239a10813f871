"""What every ranker is given, and what it gives back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcsearch.query import ANY, Pattern, Query
from pcsearch.store import Snapshot
from pcsearch.store.corpus import Corpus
from pcsearch.threads import Cancel

#: A hit lists no more other occurrences than this.
OCCURRENCES = 12


@dataclass(frozen=True, eq=False)
class Job:
    """One search. `allowed` marks the rows of the corpus that the filters let through."""

    snapshot: Snapshot
    corpus: Corpus
    query: Query
    pattern: Pattern
    allowed: np.ndarray
    cancel: Cancel = None

    @functools.cached_property
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.allowed)

    @functools.cached_property
    def note_count(self) -> int:
        return int(self.corpus.length @ self.allowed)

    @functools.cached_property
    def string(self) -> np.ndarray:
        """The query's pitch classes, with `ANY` kept."""
        return np.where(self.pattern.pitch == ANY, ANY, self.pattern.pitch % 12).astype(np.int64)

    @property
    def shifts(self) -> int:
        """How many shifts to try, from 0 up. A contour is in no key."""
        return 12 if self.query.transpose and self.pattern.contour is None else 1


class Place(NamedTuple):
    """One occurrence of the query: `path[i]` is the piece's note for query note i, or -1."""

    shift: int
    path: np.ndarray


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores of the pieces that a ranker kept, in any order.

    `places` finds the query in some of those rows: for each, its occurrences, best first. It is
    asked only for the hits that are returned. `cut` says that some pieces were never rescored.
    """

    rows: np.ndarray
    scores: np.ndarray
    places: Callable[[np.ndarray], list[list[Place]]]
    cut: bool = False

    def best(self, count: int) -> np.ndarray:
        """Indices of the best scores. Rows are in the order that breaks ties."""
        return np.lexsort((self.rows, -self.scores))[:count]


def best_of_each(rows: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, rising, and the index of the first best score of each."""
    order = np.lexsort((-scores, rows))
    leaders = order[np.diff(rows[order], prepend=-1) != 0]
    return rows[leaders], leaders
