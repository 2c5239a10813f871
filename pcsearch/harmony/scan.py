"""Which stored pieces have the chords of some music, in any key and at any tempo.

Three passes, each within a budget. Every piece is cut into tiles of a few minutes, and the tiles
and shifts whose key fits the query's are chosen. Those are aligned on the coarse scale, and the
best of them again on the fine one.
"""

from __future__ import annotations

import weakref
from dataclasses import dataclass

import numpy as np

from pcsearch.harmony.frames import COARSE, FINE, Scale, notes_to_frames, spans_to_frames
from pcsearch.kernels import chroma, harmony
from pcsearch.notes import Notes
from pcsearch.runtime.threads import Cancel, run_all, share_out
from pcsearch.store.corpus import Corpus

TILE, OVERLAP = 256, 32  # coarse frames
#: Pairs of frames that the coarse pass may compare. At 1,000 hours that is about three keys a tile.
PAIRS = 1.5e9
FINALISTS = 150  # tiles, each in one shift, that the fine pass takes
#: How much of a long query counts: in the coarse pass of a large collection, and at most.
LEAST_SECONDS, MOST_SECONDS = 60, 600
#: The query is made so many times as long. Each alignment reaches twice as far again, at a cost.
COARSE_STRETCHES, STRETCHES = (0.7, 1.5), (0.55, 1.0, 1.8)


@dataclass(frozen=True, eq=False)
class Tiles:
    """The coarse frames of a corpus, which take 12 bytes a second, and the tiles that cover them.

    `spans` are (row, first frame, stop) within a piece, `starts` is where each lies in `frames`,
    and `keys` are their summed frames, of length 1. `seconds` has each row's length.
    """

    frames: np.ndarray
    spans: np.ndarray
    starts: np.ndarray
    keys: np.ndarray
    seconds: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, cancel: Cancel = None) -> Tiles:
        if corpus not in _tiles:
            seconds = chroma.last_ends(corpus.voices)
            sizes = (seconds * COARSE.rate).astype(np.int64) + 1
            counts = np.maximum(1, -((OVERLAP - sizes) // (TILE - OVERLAP)))
            rows = np.repeat(np.arange(len(corpus)), counts)
            first = (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]) * (TILE - OVERLAP)
            spans = np.column_stack([rows, first, np.minimum(first + TILE, sizes[rows])])
            frames, bounds = spans_to_frames(corpus, spans, COARSE, cancel)
            keys = chroma.sum_frames(frames, bounds)
            _tiles[corpus] = cls(frames, spans, bounds[:-1], _unit(keys), seconds)
        return _tiles[corpus]


_tiles: weakref.WeakKeyDictionary[Corpus, Tiles] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Matches:
    """The best match in each of some pieces, in each of some shifts, best first.

    `spans` are (row, first fine frame, stop, shift), and hold the match. A score of 1 is what one
    frame would gain from a perfect likeness with no hurdle. `cut` says that tiles were left out.
    """

    spans: np.ndarray
    scores: np.ndarray
    stretches: np.ndarray
    cut: bool


def scan(
    corpus: Corpus,
    allowed: np.ndarray,
    notes: Notes,
    *,
    shifts: int = 12,
    pairs: float = PAIRS,
    finalists: int = FINALISTS,
    cancel: Cancel = None,
) -> Matches:
    """Match the notes, from their first, with the rows that are `allowed`."""
    tiles, start = Tiles.of(corpus, cancel), float(notes.onset.min())
    notes = notes[notes.onset < start + MOST_SECONDS]
    which, shift, cut = _coarse_pass(tiles, allowed, notes, shifts, pairs, finalists, cancel)
    rows, margin = tiles.spans[which, 0], 2 * (notes.seconds - start)
    first = np.maximum(tiles.spans[which, 1] / COARSE.rate - margin, 0)
    stop = np.minimum(tiles.spans[which, 2] / COARSE.rate + margin, tiles.seconds[rows])
    spans = np.column_stack([rows, first * FINE.rate, stop * FINE.rate + 1, shift]).astype(np.int64)
    spans = np.unique(spans, axis=0)
    distinct, place = np.unique(spans[:, :3], axis=0, return_inverse=True)
    frames, bounds = spans_to_frames(corpus, distinct, FINE, cancel)
    laid = np.column_stack([bounds[place], bounds[place + 1], spans[:, 3]])
    scores = _scores(notes, frames, laid, FINE, STRETCHES, cancel)
    order = np.argsort(-scores.max(axis=0), kind="stable")
    order = order[np.sort(np.unique(spans[order, 0] * 12 + spans[order, 3], return_index=True)[1])]
    stretches = np.array(STRETCHES)[scores.argmax(axis=0)]
    return Matches(spans[order], scores.max(axis=0)[order], stretches[order], cut)


def _coarse_pass(
    tiles: Tiles,
    allowed: np.ndarray,
    notes: Notes,
    shifts: int,
    pairs: float,
    finalists: int,
    cancel: Cancel,
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The best tiles, their shifts, and whether any went unseen."""
    some, start = np.flatnonzero(allowed[tiles.spans[:, 0]]), float(notes.onset.min())
    sizes = tiles.spans[some, 2] - tiles.spans[some, 1]
    pairs /= sum(COARSE_STRETCHES) * COARSE.rate  # now in seconds of the query times frames
    notes = notes[notes.onset < start + max(LEAST_SECONDS, pairs / (shifts * sizes.sum() + 1))]
    key = notes_to_frames(notes, COARSE, start=start).sum(axis=0, dtype=np.float32)
    fits = tiles.keys[some] @ np.array([np.roll(key, shift) for shift in range(shifts)]).T
    order = np.argsort(-fits.ravel(), kind="stable")
    spent = np.cumsum(sizes[order // shifts]) * min(notes.seconds - start, LEAST_SECONDS)
    chosen = np.sort(order[: max(finalists, np.searchsorted(spent, pairs, side="right"))])
    tile, shift = chosen // shifts, chosen % shifts
    first = tiles.starts[some[tile]]
    laid = np.column_stack([first, first + sizes[tile], shift])
    scores = _scores(notes, tiles.frames, laid, COARSE, COARSE_STRETCHES, cancel).max(axis=0)
    best = np.argsort(-scores, kind="stable")[:finalists]
    return some[tile[best]], shift[best], len(best) < len(order)


def _scores(
    notes: Notes,
    frames: np.ndarray,
    spans: np.ndarray,
    scale: Scale,
    stretches: tuple[float, ...],
    cancel: Cancel,
) -> np.ndarray:
    """scores[stretch, span]. Chance rises with about the root of the stretch, which is undone."""
    queries = [notes_to_frames(notes, scale, by, float(notes.onset.min())) for by in stretches]
    scores = np.zeros((len(queries), len(spans)))

    def align(batch: slice) -> None:
        for k, query in enumerate(queries):
            scores[k, batch] = harmony.best_scores(query, frames, spans[batch], scale.costs)

    work = (spans[:, 1] - spans[:, 0]) * sum(map(len, queries))
    run_all(align, share_out(work, 5e7), cancel)
    return scores / (chroma.UNIT * np.sqrt(stretches)[:, None])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)).astype(np.float32)
