"""Tables and piano rolls for notebooks."""

from __future__ import annotations

import contextlib
import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from pcsearch.errors import PcsearchError
from pcsearch.notes.display import confidence_to_text, printable, seconds_to_clock, shift_to_text
from pcsearch.notes.notes import Notes

SHOWN = 20  # rows that have a piano roll
_WIDTH, _HEIGHT, _MOST_NOTES = 260, 64, 300


class Markup(str):
    """HTML that we wrote, as opposed to text."""


def table_to_html(headings: Sequence[str], rows: Iterable[Sequence[str]], caption: str = "") -> str:
    def cells(tag: str, row: Sequence[str]) -> str:
        opening = f'<{tag} style="text-align:left">'
        return "<tr>" + "".join(f"{opening}{_escaped(cell)}</{tag}>" for cell in row) + "</tr>"

    head, body = cells("th", headings), "".join(cells("td", row) for row in rows)
    table = f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
    # The classes keep MathJax from reading a title's dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{_escaped(caption)}</p>{table}</div>'


def results_to_html(results: Any, notes_of: Callable[[int], Notes] | None) -> str:
    """`Results`. A hit has no roll if its store has been closed, or its piece removed."""
    rows = []
    for k, hit in enumerate(results):
        row, roll = [str(hit.id), hit.title, confidence_to_text(hit.confidence)], ""
        if results.has_places:
            if notes_of is not None and k < SHOWN:
                with contextlib.suppress(PcsearchError):
                    marked = [note for _, note in hit.matches]
                    roll = piano_roll(notes_of(hit.id), hit.start, hit.end, marked)
            place = seconds_to_clock(hit.start) if hit.bar is None else f"bar {hit.bar}"
            row += [place, shift_to_text(hit.shift), roll]
        rows.append(row)
    headings = ["Id", "Piece", "Confidence", *["At", "Key", ""] * results.has_places]
    return table_to_html(headings, rows, f"{results.advice} {results.reading}".strip())


def _escaped(cell: str) -> str:
    return cell if isinstance(cell, Markup) else html.escape(printable(cell))


def piano_roll(notes: Notes, start: float, end: float, marked: Sequence[int] = ()) -> Markup:
    """SVG of the notes around that time. The `marked` ones stand out, or else all within it."""
    margin = max(0.1 * (end - start), 0.1)
    first, last = start - margin, end + margin
    shown = np.flatnonzero((notes.onset < last) & (notes.onset + notes.duration >= first))
    if len(shown) > _MOST_NOTES:
        shown = shown[:_MOST_NOTES]
        last = max(float(notes.onset[shown[-1]]), first + margin)
    if not len(shown):
        return Markup("")
    some, scale = notes[shown], _WIDTH / (last - first)
    top, within = int(some.pitch.max()), (some.onset >= start) & (some.onset < end)
    step = _HEIGHT / max(top - int(some.pitch.min()) + 3, 16)
    bright = np.isin(shown, marked) if len(marked) else within
    x, y = (some.onset - first) * scale, (top - some.pitch.astype(int)) * step
    bars = [
        f'<rect x="{x[k]:.1f}" y="{y[k]:.1f}" '
        f'width="{max(some.duration[k] * scale - 1, 1.5):.1f}" height="{max(step, 2):.1f}" '
        f'fill="{"#d9480f" if bright[k] else "#9998"}"/>'
        for k in np.argsort(bright, kind="stable")
    ]
    size = f'width="{_WIDTH}" height="{_HEIGHT}"'
    return Markup(f'<svg {size} role="img" aria-label="Piano roll">{"".join(bars)}</svg>')
