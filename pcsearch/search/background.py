"""How likely a query is as any music at all: as a tune, and as flattened chords."""

from __future__ import annotations

import numpy as np

from pcsearch.kernels.surprise import describe_choices
from pcsearch.search.weights import WEIGHTS


def choice_chances(pairs: np.ndarray, cues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each pitch class's chance at each note. `weights` is 144 for pairs, then those for cues."""
    odds = np.exp(weights[pairs] + cues @ weights[144:])
    return odds / odds.sum(axis=1, keepdims=True)


def surprises(string: np.ndarray) -> dict[str, np.ndarray]:
    """Nats for each note, given those before it, in a `tune` and in `chords`.

    A wildcard tells nothing, and the first note's is that of a pitch class chosen blind.
    """
    (pairs, cues), found = describe_choices(string), {}
    for kind in ("tune", "chords"):
        chances = choice_chances(pairs, cues, np.array(WEIGHTS["background"][kind]))
        nats = -np.log(chances[np.arange(len(string)), string])
        nats[:1] = np.log(12)
        found[kind] = np.where(string < 0, 0, nats)
    return found
