"""Fit an alignment's charges. They have no gradient, so each in turn is moved while that helps."""

import itertools
from collections import Counter

import numpy as np

from pcsearch.search.channel import Channel
from pcsearch.search.request import Request
from pcsearch.search.weights import WEIGHTS
from tools.fit.cases import Case
from tools.fit.optimiser import save_weights

STEP, LEAST_STEP = 0.2, 0.04  # as a share of the charge, and outright
SURE = 2.0  # standard errors by which a move must help, so that noise moves nothing


def precisions(channel: Channel, searches: list[tuple[Case, Request]]) -> np.ndarray:
    """The average precision of each search, by the channel's own scores."""
    found = []
    for case, request in searches:
        matches = next(channel.rounds(request), None)
        rows = matches.rows[matches.best(100)] if matches else []
        ranks = 1 + np.flatnonzero(np.isin(rows, case.right))
        found.append((np.arange(1, len(ranks) + 1) / ranks).sum() / len(case.right))
    return np.array(found)


def train(channel: Channel, group: str, searches: list[tuple[Case, Request]]) -> None:
    charges, best = WEIGHTS[channel.name][group], precisions(channel, searches)
    print(f"{channel.name} {group}: MAP {best.mean():.3f} on {len(searches)} searches", flush=True)
    for name, sign in itertools.product(charges, (1, -1)):
        for _ in range(4):
            old = charges[name]
            charges[name] = round(old + sign * max(STEP * abs(old), LEAST_STEP), 3)
            gain = (tried := precisions(channel, searches)) - best
            if gain.mean() <= max(SURE * gain.std() / len(gain) ** 0.5, 0.002):
                charges[name] = old
                break
            best = tried
            print(f"  {name} {old} to {charges[name]}: MAP {best.mean():.3f}", flush=True)
    save_weights(channel.name, group, charges, Counter(case.task for case, _ in searches))
