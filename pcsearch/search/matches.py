"""What channels and rankers give back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Places(NamedTuple):
    """Where one piece holds the query, the best place first.

    `paths[place, i]` is the piece's note for query note i, or -1. A channel that does not follow
    notes gives each place's start and end in `seconds`. `unlisted` counts further places.
    """

    shifts: np.ndarray
    paths: np.ndarray
    seconds: np.ndarray | None = None
    unlisted: int = 0
    #: Each place's `Hit.heard`.
    heard: list[tuple[tuple[int, float, float], ...]] | None = None


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores of the pieces that were kept, each once, in any order.

    `places` finds the query in some of those rows. It is asked only for the hits that are
    returned. `cut` says that some pieces were never rescored. `whole` marks the pieces that hold
    every note of the query. `channels` names the channel that gave each score.
    """

    rows: np.ndarray
    scores: np.ndarray
    places: Callable[[np.ndarray], list[Places]]
    cut: bool = False
    whole: np.ndarray | None = None
    channels: np.ndarray | None = None

    @property
    def top_score(self) -> float:
        return float(self.scores.max(initial=-np.inf))

    def count_whole(self, which: np.ndarray | slice = slice(None)) -> int:
        return 0 if self.whole is None else int(np.count_nonzero(self.whole[which]))

    def best(self, count: int) -> np.ndarray:
        """Indices of the best scores. Rows are in the order that breaks ties."""
        least = np.partition(self.scores, -count)[-count] if count < len(self.rows) else -np.inf
        some = np.flatnonzero(self.scores >= least)
        return some[np.lexsort((self.rows[some], -self.scores[some]))[:count]]


@dataclass(frozen=True, eq=False)
class Matches(Ranking):
    """What a channel has found, on a scale of its own.

    `chance` is the score that a piece gets by chance in this search. `features` are whatever else
    tells a right piece from a wrong one: each a number for the search, or one for each row.
    """

    chance: float = 0.0
    features: Mapping[str, float | np.ndarray] = field(default_factory=dict)


def best_of_each(keys: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, rising, and the index of the first best score of each."""
    order = np.lexsort((-scores, keys))
    leaders = order[np.diff(keys[order], prepend=-1) != 0]
    return keys[leaders], leaders


def chance_level(scores: np.ndarray, rank: int) -> float:
    """The score at that rank, far enough down to be chance. With few scores, a low one of them."""
    if not len(scores):
        return 0.0
    rank = min(rank, 2 * len(scores) // 3)
    return float(-np.partition(-scores, rank)[rank])


def chance_of_pieces(rows: np.ndarray, shifts: np.ndarray, scores: np.ndarray) -> float:
    """What a piece scores by chance. Each shift counts, so that even a lone piece has rivals."""
    return chance_level(scores[best_of_each(rows * 12 + shifts, scores)[1]], 25)
