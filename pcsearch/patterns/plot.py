"""A plot of where in their pieces a pattern's occurrences fall."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from pcsearch.errors import PcsearchError
from pcsearch.notes.display import printable
from pcsearch.patterns.records import PatternOccurrence
from pcsearch.patterns.tables import field_of
from pcsearch.runtime import figures
from pcsearch.runtime.aliases import PathLike
from pcsearch.runtime.files import new_file

_BINS, _GROUPS = 20, 8


def plot_positions(
    found: Iterable[PatternOccurrence],
    title: str,
    field: str | None,
    path: PathLike | None,
    overwrite: bool,
) -> Any:
    """Stacked bars. The field's commonest values have colours of their own."""
    if path is not None and Path(path).suffix.lower() not in figures.SUFFIXES:
        raise PcsearchError(f"A plot's name must end in {' or '.join(figures.SUFFIXES)}.")
    counts: dict[Any, np.ndarray] = defaultdict(lambda: np.zeros(_BINS, int))
    for one in found:
        counts[field and field_of(one, field)][min(int(one.position * _BINS), _BINS - 1)] += 1
    ranked = sorted(counts.items(), key=lambda pair: -pair[1].sum())
    groups = [("(none)" if value is None else str(value), row) for value, row in ranked[:_GROUPS]]
    if ranked[_GROUPS:]:
        groups.append(("(others)", np.sum([row for _, row in ranked[_GROUPS:]], axis=0)))
    figure = figures.new_figure(8, 4)
    axes, below, edges = figure.subplots(), np.zeros(_BINS, int), np.arange(_BINS) * 100 / _BINS
    for name, row in groups:
        label = _literal(f"{name[:30]} ({row.sum():,})").lstrip("_")
        axes.bar(edges, row, 100 / _BINS, below, align="edge", edgecolor="white", label=label)
        below = below + row
    axes.set(xlabel="Place in the piece (%)", ylabel="Occurrences", xlim=(0, 100))
    axes.set_ylim(0, 1.05 * max(1, below.max()))
    axes.set_title(_literal(textwrap.shorten(title, 80)), fontsize="medium")
    axes.yaxis.get_major_locator().set_params(integer=True)
    if field and groups:
        figure.legend(loc="outside right upper", fontsize="small", title=_literal(field))
    if path is not None:
        with new_file(path, overwrite) as file:
            figures.save(figure, Path(path), file)
    return figure


def _literal(text: str) -> str:
    """matplotlib reads mathematics between dollar signs."""
    return printable(text).replace("$", r"\$")
