"""Runs become the object that `pcsearch evaluate --json` prints."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pcsearch.evaluation.measures import MEASURES, holm, intervals, measure, paired_p, right_ranks
from pcsearch.evaluation.runs import Run


def report(runs: Sequence[Run], *, worst: int = 5) -> dict[str, Any]:
    """The first run's summary, with all the `runs`, and `comparisons` of the others with it."""
    tables = [run_to_table(run) for run in runs]
    summaries = [_summary(run, table, worst) for run, table in zip(runs, tables, strict=True)]
    gains = [table[:, 0] - tables[0][:, 0] for table in tables[1:]]
    p = [paired_p(gain) for gain in gains]
    comparisons = [
        {
            "options": run.options,
            "against": runs[0].options,
            "MAP_difference": float(gain.mean()),
            "better": int((gain > 0).sum()),
            "worse": int((gain < 0).sum()),
            "p": alone,
            "p_holm": corrected,
        }
        for run, gain, alone, corrected in zip(runs[1:], gains, p, holm(p), strict=True)
    ]
    shared = {"missing": list(runs[0].missing), "runs": summaries, "comparisons": comparisons}
    return summaries[0] | shared


def run_to_table(run: Run) -> np.ndarray:
    """A row for each query, and a column for each of `MEASURES`."""
    pairs = zip(run.rankings, run.cases, strict=True)
    return np.array([list(measure(ranking, case.relevant).values()) for ranking, case in pairs])


def _summary(run: Run, table: np.ndarray, worst: int) -> dict[str, Any]:
    latency = None
    if run.seconds is not None:
        median, p95 = np.quantile(run.seconds, [0.5, 0.95]) * 1000
        latency = {"median": median, "p95": p95, "mean": np.mean(run.seconds) * 1000}
    failures = [k for k in np.argsort(table[:, 0], kind="stable")[:worst] if table[k, 0] < 1]
    return {
        "options": run.options,
        "queries": len(run.cases),
        **dict(zip(MEASURES, table.mean(axis=0).tolist(), strict=True)),
        "intervals": dict(zip(MEASURES, intervals(table).tolist(), strict=True)),
        "latency_ms": latency and {name: float(value) for name, value in latency.items()},
        "worst": [
            {
                "id": run.cases[k].id,
                "AP": float(table[k, 0]),
                "rank": min(right_ranks(run.rankings[k], run.cases[k].relevant), default=None),
                "first": next(iter(run.rankings[k]), None),
            }
            for k in failures
        ],
    }
