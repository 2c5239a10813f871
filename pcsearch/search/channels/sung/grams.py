"""The q-grams that a singer may have meant, each with its probability."""

from __future__ import annotations

import itertools

import numpy as np

from pcsearch.kernels import votes
from pcsearch.kernels.postings import MELODY_STEPS
from pcsearch.search.channels.sung.lattice import Lattice

LEAST_RUN, LEAST_GRAM = 0.03, 0.01  # probabilities
SHARPNESS = 1.25  # of a note's pitch against its neighbours, beside that against a running key
#: Each interval is read as the nearest whole one, or as either neighbour.
_NUDGES = np.array(list(itertools.product((-1, 0, 1), repeat=MELODY_STEPS)))
_DIGITS = 12 ** np.arange(MELODY_STEPS - 1, -1, -1)


def _runs(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """The cuts of each likely run of notes as long as a q-gram, and its probability."""
    onward = np.exp(lattice.onward)
    cuts, chance = np.arange(len(lattice))[:, None], np.exp(lattice.likely)
    for _ in range(MELODY_STEPS + 1):
        longer = chance[:, None] * onward[cuts[:, -1]]
        run, cut = np.nonzero(longer > LEAST_RUN)
        cuts, chance = np.column_stack([cuts[run], cut]), longer[run, cut]
    return cuts, chance


def lattice_to_grams(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Rows for `kernels/votes.py`, and how often each is expected in the tune."""
    cuts, chance = _runs(lattice)
    sung = lattice.pitch[cuts[:, :-1], cuts[:, 1:]][:, None]
    weight = lattice.pitch_weight[cuts[:, :-1], cuts[:, 1:]][:, None]
    steps = np.rint(np.diff(sung)).astype(np.int64) + _NUDGES
    firsts = sung - np.pad(steps.cumsum(axis=2), [(0, 0), (0, 0), (1, 0)])
    first = (firsts * weight).sum(axis=2) / weight.sum(axis=2)
    off = (np.abs(firsts - first[..., None]) * weight).sum(axis=2)
    fit = np.exp(-SHARPNESS * (off - off.min(axis=1, keepdims=True)))
    fit *= chance[:, None] / fit.sum(axis=1, keepdims=True)
    # Votes add up only in one shift, so all q-grams are named in the singer's usual tuning.
    first -= np.angle((fit * np.exp(2j * np.pi * first)).sum()) / (2 * np.pi)
    upper = np.clip((first % 1 - 0.25) * 2, 0, 1)
    name = (steps % 12 @ _DIGITS) * 12
    names = np.stack([name + (np.floor(first).astype(np.int64) + up) % 12 for up in (0, 1)])
    shares = np.stack([fit * (1 - upper), fit * upper])
    some = shares > LEAST_GRAM / 5
    names, which = np.unique(names[some], return_inverse=True)
    expected = np.bincount(which, shares[some], len(names))
    names, expected = names[expected > LEAST_GRAM], expected[expected > LEAST_GRAM]
    grams = np.zeros((len(names), 4), np.int64)
    grams[:, votes.LOW], grams[:, votes.FIRST] = np.divmod(names, 12)
    grams[:, votes.HIGH] = grams[:, votes.LOW] + 1
    return grams, expected
