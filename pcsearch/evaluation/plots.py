"""Plots, drawn by matplotlib, which is an optional dependency."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pcsearch.evaluation.measures import CUTOFFS
from pcsearch.notes.display import printable
from pcsearch.runtime.figures import new_figure, save


def plot_precision(summaries: Sequence[dict[str, Any]], path: Path) -> None:
    """Mean precision against N, with a line for each of a report's `runs`."""
    figure = new_figure()
    axes = figure.subplots()
    for number, summary in enumerate(summaries):
        label = printable(summary["options"] or "default").replace("$", r"\$")
        precision = [summary[f"P@{n}"] for n in CUTOFFS]
        axes.plot(CUTOFFS, precision, marker=".xs^"[number // 10 % 4], label=label)
    axes.set(xlabel="N", ylabel="Mean precision at N", ylim=(0, 1.02), xticks=[1, 5, 10, 15, 20])
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize="small", ncols=1 + len(summaries) // 22)
    save(figure, path)
