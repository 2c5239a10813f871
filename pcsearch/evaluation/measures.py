"""The measures of trec_eval, and how sure their means are.

A ranking has each name once. A right answer that it lacks counts as never found, and precision at N
divides by N even when the ranking is shorter. Resampling is seeded, so a report can be repeated.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

CUTOFFS = range(1, 21)
#: The names of the means. Of one query, they are its average precision, reciprocal rank, and so on.
MEASURES = ("MAP", "MRR", "success@1", "success@10", *(f"P@{n}" for n in CUTOFFS))

_RESAMPLES = 10_000
_Z = 1.959964  # 95 % of a normal distribution lies within this many deviations


def right_ranks(ranking: Sequence[str], relevant: Collection[str]) -> list[int]:
    wanted = set(relevant)
    return [rank for rank, name in enumerate(ranking, 1) if name in wanted]


def measure(ranking: Sequence[str], relevant: Collection[str]) -> dict[str, float]:
    """Each of `MEASURES` for one query."""
    ranks = right_ranks(ranking, relevant)
    first = min(ranks, default=np.inf)
    average = sum(found / rank for found, rank in enumerate(ranks, 1)) / max(1, len(relevant))
    precision = [sum(rank <= n for rank in ranks[:n]) / n for n in CUTOFFS]
    values = (average, 1 / first, first == 1, first <= 10, *precision)
    return dict(zip(MEASURES, map(float, values), strict=True))


def intervals(values: np.ndarray) -> np.ndarray:
    """A 95 % interval for the mean of each column: a row is a query.

    Wilson's where the values are all 0 or 1, since a bootstrap of nothing but successes would claim
    certainty. Otherwise the percentile bootstrap.
    """
    count, mean, rng = len(values), values.mean(axis=0), np.random.default_rng(0)
    means = [
        np.bincount(rng.integers(0, count, count), minlength=count) @ values / count
        for _ in range(_RESAMPLES)
    ]
    bootstrap = np.quantile(means, [0.025, 0.975], axis=0)
    spread = _Z * np.sqrt(mean * (1 - mean) / count + (_Z / count / 2) ** 2)
    wilson = (mean + _Z**2 / count / 2 + np.array([-spread, spread])) / (1 + _Z**2 / count)
    return np.where(np.isin(values, (0, 1)).all(axis=0), wilson, bootstrap).clip(0, 1).T


def paired_p(differences: np.ndarray) -> float:
    """Fisher's randomisation test, two-sided: how often random signs give as large a sum.

    It is exact where there are few enough differences to try every choice of signs.
    """
    moved = differences[differences != 0]
    least = abs(moved.sum()) - 1e-9
    if len(moved) <= np.log2(_RESAMPLES):
        signs = (np.arange(2 ** len(moved))[:, None] >> np.arange(len(moved)) & 1) * 2 - 1
        return float(np.mean(abs(signs @ moved) >= least))
    rng = np.random.default_rng(0)
    sums = [(rng.integers(0, 2, len(moved)) * 2 - 1) @ moved for _ in range(_RESAMPLES)]
    return float((np.count_nonzero(np.abs(sums) >= least) + 1) / (_RESAMPLES + 1))


def holm(p: Sequence[float]) -> list[float]:
    """Holm's correction, for having made several comparisons."""
    order, corrected = np.argsort(p), np.zeros(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1).tolist()
