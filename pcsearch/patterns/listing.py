"""A scan's batches become `PatternOccurrence`s."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pcsearch.kernels import pattern_scan as column
from pcsearch.patterns.records import PatternOccurrence
from pcsearch.patterns.scan import Batch, Scan
from pcsearch.results import Piece

_AT_ONCE = 2048


def occurrences_of(scan: Scan, piece_of: Callable[[int], Piece]) -> Iterator[PatternOccurrence]:
    """`piece_of` takes a place in the scan's rows."""
    for batch in scan.batches():
        for start in range(0, len(batch.found), _AT_ONCE):
            some = Batch(*(array[start : start + _AT_ONCE] for array in batch))
            yield from _occurrences(scan, some, piece_of)


def _occurrences(
    scan: Scan, batch: Batch, piece_of: Callable[[int], Piece]
) -> Iterator[PatternOccurrence]:
    """A column at a time, so that Python does little for each occurrence."""
    found = batch.found.T
    owners = found[column.PIECE].tolist()
    pieces = {place: piece_of(place) for place in dict.fromkeys(owners)}
    # The metadata is copied, so that a caller cannot change what filters see.
    about = {k: (p.id, p.path, p.title, dict(p.metadata), p.seconds) for k, p in pieces.items()}
    ids, paths, titles, metadata, seconds = zip(*map(about.__getitem__, owners), strict=True)
    start, lengths = found[column.START] / 1000, found[column.LENGTH]
    beats = found[column.BEAT].view(np.float32).astype(float) + 1
    is_chords = scan.wanted.is_chords
    columns = (
        ids,
        paths,
        titles,
        start.tolist(),
        (found[column.END] / 1000).tolist(),
        (start / np.maximum(seconds, 1e-3)).round(4).tolist(),
        found[column.UP].tolist(),
        _or_none(found[column.BAR], found[column.BAR] != column.MISSING),
        _or_none(beats.round(4), (found[column.BEAT] != column.MISSING) & ~np.isnan(beats)),
        _or_none(found[column.PART] + 1, found[column.PART] != column.MISSING),
        map(scan.variants.forms.__getitem__, found[column.VARIANT].tolist()),
        found[column.WRONG].tolist(),
        _tuples(batch.paths, lengths),
        _tuples(batch.sounds & 127, lengths),
        _tuples(batch.sounds >> 8, lengths) if is_chords else itertools.repeat(()),
        metadata,
    )
    return map(tuple.__new__, itertools.repeat(PatternOccurrence), zip(*columns, strict=False))


def _or_none(values: np.ndarray, known: np.ndarray) -> Any:
    listed = values.astype(object) if known.any() else np.empty(len(known), object)
    listed[~known] = None
    return listed.tolist()


def _tuples(rows: np.ndarray, lengths: np.ndarray) -> Iterator[tuple[int, ...]]:
    if lengths.min() == lengths.max():
        return zip(*rows[:, : lengths[0]].T.tolist(), strict=True)
    return (tuple(row[:n]) for row, n in zip(rows.tolist(), lengths.tolist(), strict=True))
