"""`pcsearch align`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from pcsearch.cli.common import (
    JsonOption,
    StoreOption,
    existing,
    is_unmade_default,
    open_index,
    print_json,
    progress_bar,
    say,
)
from pcsearch.notes.display import bars_to_text, counted, seconds_to_clock, shift_to_text
from pcsearch.works import alignment
from pcsearch.works.sources import load

_HELP = "A file, or the id of a piece."


def file_or_id(text: str) -> int | Path:
    """A number is an id, unless a file has that name."""
    if text.isdecimal() and len(text) < 19 and not os.path.lexists(text):
        return int(text)
    first, *others = existing([Path(text)])
    if others:
        raise typer.BadParameter(f"{text} fits {counted(1 + len(others), 'file')}. Name one.")
    return first


def align(
    a: Annotated[str, typer.Argument(metavar="A", help=_HELP)],
    b: Annotated[str, typer.Argument(metavar="B", help=_HELP)],
    bars: Annotated[bool, typer.Option("--bars", help="List each bar, not passages.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Map the times and bars of A to those of B, and list the passages that they share."""
    sources = file_or_id(a), file_or_id(b)
    with progress_bar("Listening") as progress:
        if is_unmade_default(store) and not any(isinstance(source, int) for source in sources):
            first, second = (load(None, source, progress).notes for source in sources)
            found = alignment.align(first, second)
        else:
            with open_index(store) as index:
                found = index.align(*sources, progress=progress)
    if as_json:
        print_json(found.to_json())
    elif not found.passages:
        say("# They share no passage.")
    elif bars and not found.bars:
        raise typer.BadParameter(
            "Neither piece has bars. --json gives the map between their times."
        )
    elif bars:
        say("# second of A", "bar of A", "second of B", "bar of B")
        for bar in found.bars:
            numbers = ["" if number is None else number for number in (bar.bar_a, bar.bar_b)]
            say(f"{bar.a:.2f}", numbers[0], f"{bar.b:.2f}", numbers[1])
    else:
        for p in found.passages:
            say(_place(p.start_a, p.end_a, p.bars_a), "=", _place(p.start_b, p.end_b, p.bars_b))
        say(f"# {counted(len(found.passages), 'passage')}. Key of B: {shift_to_text(found.shift)}.")


def _place(start: float, end: float, bars: tuple[int, int] | None) -> str:
    times = f"{seconds_to_clock(start)} to {seconds_to_clock(end)}"
    return f"{times}, {bars_to_text(bars)}" if bars else times
