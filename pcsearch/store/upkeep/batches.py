"""Going through a store in bounded memory."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from pcsearch.store import segments

T = TypeVar("T")

Where = str | os.PathLike[str]
#: Called with the work done, all the work, and what is being worked on.
Progress = Callable[[float, float, str], None] | None


def batches(items: Iterable[T], note_count: Callable[[T], int]) -> Iterator[list[T]]:
    """Runs of pieces that each fit one segment."""
    batch: list[T] = []
    cells = 0
    for item in items:
        more = segments.cells_of(note_count(item))
        if batch and cells + more > segments.CELLS:
            yield batch
            batch, cells = [], 0
        batch.append(item)
        cells += more
    if batch:
        yield batch
