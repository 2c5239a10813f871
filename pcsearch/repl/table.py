"""Results as people read them: a table on a terminal, and lines with tabs anywhere else."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pcsearch.notes.display import (
    confidence_to_text,
    counted,
    printable,
    seconds_to_clock,
    shift_to_text,
)
from pcsearch.repl.terminal import console, say, tell
from pcsearch.results import CONVINCING, Hit, Occurrence, Results

if TYPE_CHECKING:
    from rich.text import Text

    from pcsearch.query import Query

#: With fewer columns than this left for titles, each hit's figures go under its title.
_LEAST_TITLE = 20


def place_to_text(place: Hit | Occurrence) -> str:
    return seconds_to_clock(place.start) if place.bar is None else f"bar {place.bar}"


def print_results(results: Results, query: Query, first: int = 0) -> None:
    """The hits from `first` on, and then the verdict and how the query was read."""
    remarks = _remarks(results, query) + [results.reading] * bool(results.reading)
    if not sys.stdout.isatty():
        for hit in results[first:]:
            numbers = (f"{hit.confidence:.2f}", f"{hit.score:.6g}")
            say(hit.id, *numbers, place_to_text(hit), shift_to_text(hit.shift), hit.title, hit.path)
        for remark in remarks:
            say(f"# {remark}")
        return
    if results[first:]:
        _print_table(results, first, scores=not query.scores_are_odds)
    for remark in remarks:
        tell(remark, "yellow" if remark == results.advice else "dim")


def _remarks(results: Results, query: Query) -> list[str]:
    remarks = [results.advice] if results.advice else []
    if not results.has_places:
        if results.ties > len(results):
            remarks.append(f"{len(results):,} of {counted(results.ties, 'piece')}.")
        return remarks
    if results.ties > 1:
        remarks.append(f"{results.ties:,} pieces tie for first.")
    if results.cut and isinstance(query.candidates, int):
        remarks.append(f"Only the best {counted(query.candidates, 'candidate')} got a score.")
    return remarks


def _print_table(results: Results, first: int, *, scores: bool) -> None:
    from rich.table import Table
    from rich.text import Text

    groups = [own for group in results.by_group() if (own := [k for k in group if k >= first])]
    shown, hits = console(), [results[group[0]] for group in groups]
    listing = not results.has_places
    columns = _columns(hits, listing=listing, scores=scores)
    widths = [max(map(len, [name, *cells])) + 2 for name, cells in columns.items()]
    room = shown.width - len(str(len(results))) - 2
    narrow = room - sum(widths) < _LEAST_TITLE
    room = max(8, room if narrow else room - sum(widths))

    table = Table(box=None, pad_edge=False, header_style="dim", show_header=not narrow)
    table.add_column("#", justify="right", no_wrap=True, style="cyan")
    table.add_column("Piece", overflow="fold", max_width=room)
    for name in () if narrow else columns:
        table.add_column(name, justify="right", no_wrap=True)
    for row, hit in enumerate(hits):
        sure = hit.confidence >= CONVINCING and not listing
        lacks_words = listing and hit.confidence < CONVINCING
        title = _title(hit, room, style="bold" if sure else "dim" if lacks_words else "")
        if hit.track and not listing:
            title.append(f"\ntrack: {printable(hit.track)}")
        for k in groups[row][1:]:
            title.append(f"\nalso filed as {k + 1}: {printable(results[k].title)[:room]}", "dim")
        number = str(groups[row][0] + 1)
        styles = {"Confidence": "green" if sure else "dim", "Id": "dim"}
        cells = [Text(column[row], styles.get(name, "")) for name, column in columns.items()]
        if narrow:
            cells[-1] = Text(f"id {hit.id}", "dim")
            table.add_row(number, title + "\n" + Text("  ").join(cells))
        else:
            table.add_row(number, title, *cells)
    shown.print(table)


def _columns(hits: Sequence[Hit], *, listing: bool, scores: bool) -> dict[str, list[str]]:
    if listing:
        columns = {"Length": [seconds_to_clock(hit.end) for hit in hits]}
    else:
        columns = {
            "At": [place_to_text(hit) for hit in hits],
            "Key": [shift_to_text(hit.shift) for hit in hits],
            "Confidence": [confidence_to_text(hit.confidence) for hit in hits],
        }
        if scores:
            columns["Score"] = [f"{hit.score:.4g}" for hit in hits]
    return columns | {"Id": [str(hit.id) for hit in hits]}


def _title(hit: Hit, room: int, style: str) -> Text:
    """The title, in about two lines at most, and the composer where there is space."""
    from rich.text import Text

    title = Text()
    title.append(printable(hit.title), style)
    composer = printable(hit.metadata.get("composer", ""))
    longest = max(2 * room - 10, 70)
    if title.cell_len > longest:
        title.truncate(longest - 3, overflow="crop")
        title.append("...")
    elif composer not in title.plain and title.cell_len + len(composer) + 2 <= room:
        title.append(f"  {composer}", "dim")
    return title
