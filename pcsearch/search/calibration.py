"""One scale for all channels: the log-odds that a piece is one that the user is looking for.

A channel's log-odds are a weighted sum of named features. Among them is the support that each
other channel gives the same piece, so that evidence of two kinds adds up. A piece takes the best
log-odds that any channel gives it.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from pcsearch.search.matches import Matches, Places, Ranking, best_of_each
from pcsearch.search.request import Request
from pcsearch.search.weights import WEIGHTS

Features = dict[str, float | np.ndarray]

#: Until a channel is fitted, its scores are taken as log-odds.
UNFITTED = {"score": 1.0}
#: Notes: a smaller store is judged as one of this size.
SMALLEST_STORE = 10_000
#: The nats that a query must tell to reach even odds, for each nat of the store's notes.
NEEDED = 0.6


def store_size(note_count: int) -> float:
    """As a feature. It is of the whole store, so that a filter cannot make a match."""
    return float(np.log(max(note_count, SMALLEST_STORE) / 1e6))


def features_of(request: Request, name: str, found: Mapping[str, Matches]) -> Features:
    """All that is known about the pieces that one channel found."""
    own = found[name]
    rival = np.sort(own.scores)[-6] if len(own.rows) > 5 else np.inf
    features: Features = {
        "score": own.scores,
        "chance": own.chance,
        "lead": np.arcsinh(np.maximum(0, own.scores - max(rival, own.chance))),
        **own.features,
        "size": store_size(request.corpus.note_count),
        "tunefulness": request.tunefulness,
        "untuneful": max(0, -request.tunefulness),
        "noisy": request.corpus.transcribed[own.rows],
        "constant": 1.0,
    }
    for other, theirs in found.items():
        if other != name:
            lead = np.zeros(len(request.corpus))
            lead[theirs.rows] = np.maximum(0, theirs.scores - theirs.chance)
            features[f"{other}_support"] = np.arcsinh(lead[own.rows])
    return features


def features_to_odds(name: str, features: Features) -> np.ndarray:
    weights = WEIGHTS.get(name, {}).get("odds", UNFITTED)
    return np.asarray(sum(weights.get(key, 0.0) * value for key, value in features.items()))


def odds_to_confidence(odds: np.ndarray) -> np.ndarray:
    return 0.5 + np.tanh(odds / 2) / 2


def fuse(request: Request, found: Mapping[str, Matches]) -> Ranking:
    """Rank by log-odds. A piece's places come from the channel that gave it its best."""
    names, every = np.array(list(found)), list(found.values())
    odds = np.concatenate([features_to_odds(n, features_of(request, n, found)) for n in found])
    # However well it fits, a metronome or three notes cannot prove more than they tell.
    ceiling = request.information - NEEDED * np.log(max(request.corpus.note_count, SMALLEST_STORE))
    odds -= max(0, odds.max(initial=-np.inf) - max(ceiling, 3 * ceiling))
    rows, leaders = best_of_each(np.concatenate([matches.rows for matches in every]), odds)
    source = np.repeat(np.arange(len(every)), [len(matches.rows) for matches in every])[leaders]
    whole = np.zeros(len(request.corpus), bool)
    for matches in every:
        if matches.whole is not None:
            whole[matches.rows[matches.whole]] = True

    def places(wanted: np.ndarray) -> list[Places]:
        chosen = source[np.searchsorted(rows, wanted)]
        own = {k: iter(every[k].places(wanted[chosen == k])) for k in set(chosen.tolist())}
        return [next(own[k]) for k in chosen.tolist()]

    cut = any(matches.cut for matches in every)
    return Ranking(rows, odds[leaders], places, cut, whole[rows], names[source])
