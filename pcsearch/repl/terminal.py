"""Printing. All text passes through here, so none of it acts as markup or terminal control."""

from __future__ import annotations

import contextlib
import io
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TextIO

from pcsearch.errors import QueryError
from pcsearch.notes.display import printable

if TYPE_CHECKING:
    from rich.console import Console

COMPILING = "Compiling the search kernels for this computer. This is done once, in under a minute."

#: Without a terminal, progress is a line this often.
_PROGRESS_SECONDS = 30


def prepare_streams() -> None:
    """Pipes and files carry UTF-8. A terminal keeps its encoding, with ? for what it lacks."""
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, None)):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(io.UnsupportedOperation):  # a stream already read from
                stream.reconfigure(encoding=None if stream.isatty() else encoding, errors="replace")


def console(stream: TextIO | None = None) -> Console:
    from rich.console import Console

    class Plain(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError

    return Plain(file=stream or sys.stdout, markup=False, emoji=False, highlight=False)


def say(*cells: object) -> None:
    """One line of output, with tabs between the cells."""
    print(*map(printable, cells), sep="\t")


def tell(text: str, style: str = "") -> None:
    """A sentence of output, wrapped at words on a terminal."""
    console().print(printable(text), style=style, soft_wrap=not sys.stdout.isatty())


def warn(text: object) -> None:
    """One line for the user, kept out of the output."""
    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)


def print_error(error: Exception) -> None:
    if isinstance(error, QueryError):
        lines = str(error).split("\n", 1) if error.text else [str(error)]
    elif isinstance(error, OSError) and error.strerror:
        lines = [f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."]
    else:
        lines = [str(error)]
    *quoted, message = map(printable, lines)
    if sys.stderr.isatty():
        width = max(20, shutil.get_terminal_size().columns - 1)
        message = textwrap.fill(message, width, break_long_words=False, break_on_hyphens=False)
    print(*quoted, message, sep="\n", file=sys.stderr, flush=True)


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[..., None]]:
    """Gives `progress(done, total, path="")`, which shows the share done and the time left."""
    from rich import progress as parts
    from rich.table import Column

    shown = console(sys.stderr)
    shown.width -= 3  # an echoed ^C must not wrap the line, or the bar stays behind
    bar = parts.Progress(
        parts.TextColumn("{task.description}", markup=False),
        parts.BarColumn(bar_width=20),
        parts.TaskProgressColumn(),
        parts.TimeRemainingColumn(compact=True),
        parts.TextColumn("left"),
        parts.TextColumn(
            "{task.fields[name]}",
            style="dim",
            markup=False,
            table_column=Column(no_wrap=True, ratio=1, overflow="crop"),
        ),
        console=shown,
        expand=True,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        speed_estimate_period=600,
    )
    task = bar.add_task(label, total=None, name="")
    last_line = time.monotonic()

    def progress(done: float, total: float, path: object = "") -> None:
        nonlocal last_line
        name = printable(path).replace("\\", "/").rpartition("/")[2]
        bar.update(task, completed=done, total=total or None, name=name)
        if not shown.is_interactive and time.monotonic() > last_line + _PROGRESS_SECONDS:
            last_line, state = time.monotonic(), bar.tasks[0]
            left = parts.TimeRemainingColumn(compact=True).render(state)
            warn(f"{label}: {state.percentage:.0f}%, {left} left")

    with bar if shown.is_interactive else contextlib.nullcontext():
        yield progress
