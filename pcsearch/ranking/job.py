"""What every ranker is given, and what it gives back."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcsearch.query import ANY, Pattern, Query
from pcsearch.ranking import background
from pcsearch.runtime.threads import Cancel
from pcsearch.store import Snapshot
from pcsearch.store.corpus import Corpus

#: A hit lists no more other occurrences than this.
OCCURRENCES = 12
#: With `at=start`, a match begins within this many notes.
OPENING = 24
ANYWHERE = 300  # a query that so many pieces hold whole tells none apart
LIKELY = 1.5  # log-odds


@dataclass(frozen=True, eq=False)
class Job:
    """One search. `allowed` marks the rows of the corpus that the filters let through.

    With `quick`, a search that finds nothing convincing is not tried again with more candidates.
    `notes_cut` counts the notes of the pieces that `candidates=N` took out of `allowed`.
    """

    snapshot: Snapshot
    corpus: Corpus
    query: Query
    pattern: Pattern
    allowed: np.ndarray
    cancel: Cancel = None
    quick: bool = False
    notes_cut: int = 0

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

    @functools.cached_property
    def noisy(self) -> Job:
        """The same search among the notes that a transcriber heard, which q-grams cover poorly."""
        return dataclasses.replace(
            self, allowed=self.allowed & self.corpus.transcribed, notes_cut=0
        )

    @functools.cached_property
    def clean(self) -> Job:
        """And among the others."""
        return dataclasses.replace(self, allowed=self.allowed & ~self.corpus.transcribed)

    @functools.cached_property
    def _surprises(self) -> dict[str, np.ndarray]:
        return background.surprises(self.string)

    def surprise(self, kind: str) -> np.ndarray:
        """The nats of each note of the query, as a `tune` or as flattened `chords`."""
        return self._surprises[kind]

    @functools.cached_property
    def has_chords(self) -> bool:
        """A few double stops or grace notes leave a tune a tune."""
        return bool((np.diff(self.pattern.chord) == 0).sum() > 0.1 * len(self.string))

    @functools.cached_property
    def tunefulness(self) -> float:
        """Nats in favour of the query being a tune and not flattened chords, from -8 to 8."""
        if self.has_chords:
            return -8.0
        if self.pattern.contour is not None or (self.pattern.gap > 0).sum() > len(self.string) / 2:
            return 8.0
        return float(np.clip((self.surprise("chords") - self.surprise("tune")).sum(), -8, 8))

    def part(self, notes: np.ndarray) -> Job:
        """The same search for some of the query's notes, one from a chord, as a line."""
        old = self.pattern
        gaps = np.where(np.diff(old.chord, prepend=-1) > 0, old.gap, 0)
        starts = np.searchsorted(old.chord, old.chord[notes])
        gap = np.append(np.add.reduceat(gaps[: starts[-1] + 1], starts)[:-1], np.nan)
        contour = None if old.contour is None else old.contour[notes]
        line = Pattern(old.pitch[notes], old.octave[notes], old.chord[notes], gap, contour)
        return dataclasses.replace(self, pattern=line)

    @property
    def shifts(self) -> int:
        """How many shifts to try, from 0 up. A contour is in no key."""
        return 12 if self.query.transpose and self.pattern.contour is None else 1

    def wanted(self, usual: float) -> int:
        """How many candidates to rescore. Up to 150 hits, asking for more changes none of them."""
        return int(usual * max(1, min(self.query.top, len(self.rows)) / 150))


class Place(NamedTuple):
    """One occurrence of the query: `path[i]` is the piece's note for query note i, or -1."""

    shift: int
    path: np.ndarray


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores of the pieces that a ranker kept, in any order.

    `places` finds the query in some of those rows: for each, its occurrences, best first. It is
    asked only for the hits that are returned. `cut` says that some pieces were never rescored.
    `fits` is how many pieces hold every note of the query. `cues` are what scores were made from,
    where they are fitted log-odds.
    """

    rows: np.ndarray
    scores: np.ndarray
    places: Callable[[np.ndarray], list[list[Place]]]
    cut: bool = False
    fits: int = 0
    cues: np.ndarray | None = None

    @property
    def top_score(self) -> float:
        return float(self.scores.max(initial=-np.inf))

    @property
    def settled(self) -> bool:
        """More candidates would not help: a hit is likely right, or the query fits anywhere."""
        return not self.cut or self.top_score >= LIKELY or self.fits > ANYWHERE

    def best(self, count: int) -> np.ndarray:
        """Indices of the best scores. Rows are in the order that breaks ties."""
        least = np.partition(self.scores, -count)[-count] if count < len(self.rows) else -np.inf
        some = np.flatnonzero(self.scores >= least)
        return some[np.lexsort((self.rows[some], -self.scores[some]))[:count]]


def best_of_each(rows: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, rising, and the index of the first best score of each."""
    order = np.lexsort((-scores, rows))
    leaders = order[np.diff(rows[order], prepend=-1) != 0]
    return rows[leaders], leaders


def merge(rankings: list[Ranking]) -> Ranking:
    """Each piece takes its best log-odds, and its places from the ranking that gave them."""
    if len(rankings) == 1:
        return rankings[0]
    scores = np.concatenate([ranking.scores for ranking in rankings])
    rows, leaders = best_of_each(np.concatenate([ranking.rows for ranking in rankings]), scores)
    source = np.repeat(np.arange(len(rankings)), [len(ranking.rows) for ranking in rankings])

    def places(wanted: np.ndarray) -> list[list[Place]]:
        chosen = source[leaders[np.searchsorted(rows, wanted)]]
        found = {k: iter(rankings[k].places(wanted[chosen == k])) for k in set(chosen.tolist())}
        return [next(found[k]) for k in chosen.tolist()]

    cut, fits = any(r.cut for r in rankings), max(r.fits for r in rankings)
    return Ranking(rows, scores[leaders], places, cut, fits)
