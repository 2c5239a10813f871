"""Where the melody evidence of some pieces may hold a tune: the sketch chooses windows, and the
tune is aligned in those."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pcsearch.kernels import evidence, sketch
from pcsearch.notes.evidence import COLUMNS, FRAMES_A_SECOND
from pcsearch.runtime.threads import run_all, share_out
from pcsearch.search.channels.heard.tune import Tune, path_cues
from pcsearch.search.request import OPENING, Request

_AFTER = 30  # frames that a window runs on past the start of its last step


class Blocks(NamedTuple):
    """For each block of the sketches: its piece, its number there, and its cost in each shift."""

    rows: np.ndarray
    numbers: np.ndarray
    costs: np.ndarray
    #: How many steps before its block a path may start.
    back: int


class Ends(NamedTuple):
    """Alignments, of which only the end is known. `first` is where its window begins."""

    rows: np.ndarray
    shifts: np.ndarray
    first: np.ndarray
    end: np.ndarray
    tempos: np.ndarray
    scores: np.ndarray

    def only(self, which: np.ndarray | slice) -> Ends:
        return Ends(*(column[which] for column in self))


def note_columns(request: Request) -> tuple[np.ndarray, ...]:
    return request.corpus.address["string"], request.corpus.address["onset"], request.corpus.length


def scan(request: Request, tune: Tune, rows: np.ndarray) -> Blocks:
    line = tune.classes[(np.diff(tune.classes, prepend=-2) != 0) | (tune.classes < 0)]
    address, steps = request.corpus.address["sketch"][rows], request.corpus.steps[rows]
    counts, back = steps // sketch.BLOCK, 3 * len(line) // 2 + 6
    firsts = np.cumsum(counts) - counts
    costs = np.empty((counts.sum(), request.shifts), np.uint8)

    def scan_some(some: slice) -> None:
        sketch.scan(address[some], steps[some], line, request.shifts, costs[firsts[some][0] :])

    run_all(scan_some, share_out(steps * len(line), 2e7), request.cancel)
    numbers = np.arange(len(costs)) - np.repeat(firsts, counts)
    if request.query.at_start:
        costs[numbers * sketch.BLOCK > back + OPENING] = sketch.NEVER
    return Blocks(np.repeat(rows, counts), numbers, costs, back)


def cheapest(blocks: Blocks, count: int) -> np.ndarray:
    """Flat indices into the costs, the cheapest first."""
    costs = blocks.costs.ravel()
    most = np.searchsorted(np.cumsum(np.bincount(costs, minlength=sketch.NEVER)), count)
    some = np.flatnonzero(costs <= min(most, sketch.NEVER - 1))
    return some[np.argsort(costs[some], kind="stable")[:count]]


def _windows(
    request: Request, rows: np.ndarray, shifts: np.ndarray, first: np.ndarray, stop: np.ndarray
) -> np.ndarray:
    latest = stop
    if request.query.at_start:
        latest = evidence.opening_ends(note_columns(request), rows, OPENING)
        latest = latest * FRAMES_A_SECOND // 1000
    address = request.corpus.address["frames"][rows] + COLUMNS * first
    return np.column_stack([address, stop - first, shifts, np.maximum(latest - first, -1)])


def align(request: Request, plan: tuple, blocks: Blocks, chosen: np.ndarray, each: int = 1) -> Ends:
    """The best alignment, or the best few, around each of the chosen blocks and shifts."""
    which, shifts = np.divmod(chosen, request.shifts)
    rows, corpus = blocks.rows[which], request.corpus
    first, stop = sketch.blocks_to_frames(
        corpus.address["step_starts"][rows], blocks.numbers[which], blocks.back
    ).T
    stop = np.minimum(stop + _AFTER, corpus.frames[rows])
    first = np.maximum(first, stop - evidence.WINDOW)
    windows = _windows(request, rows, shifts, first, stop)
    out = np.empty((len(windows), each, 3), np.float32)
    run_all(
        lambda some: evidence.best_ends(windows[some], plan, 2 * len(plan[0]), out[some]),
        share_out((stop - first) * len(plan[0]), 1.5e6),
        request.cancel,
    )
    scores, end, tempos = out.reshape(-1, 3).T
    rows, shifts, first = np.repeat([rows, shifts, first], each, axis=1)
    ends = Ends(rows, shifts, first, first + end.astype(np.int64), tempos.astype(np.int64), scores)
    return ends.only(scores > evidence.NEVER / 2)


def distinct(ends: Ends, apart: int) -> Ends:
    """The best first. Windows overlap, so of ends less than `apart` frames from each other in one
    piece and shift, only the best is kept."""
    if not len(ends.rows):
        return ends
    ends = ends.only(np.lexsort((ends.end, ends.shifts, ends.rows)))
    place = (ends.rows * 12 + ends.shifts << 32) + ends.end
    group = np.cumsum(np.diff(place, prepend=place[0]) >= apart)
    order = np.argsort(-ends.scores, kind="stable")
    return ends.only(order[np.sort(np.unique(group[order], return_index=True)[1])])


def trace(
    request: Request, tune: Tune, plan: tuple, ends: Ends
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """The frame at which each note of each path starts, and the last ends; the pitch that is
    heard in each; and the paths' cues."""
    # A note's terms look two frames on.
    stop = np.minimum(ends.end + 2, request.corpus.frames[ends.rows])
    stop = np.minimum(stop, ends.first + evidence.WINDOW)
    windows = _windows(request, ends.rows, ends.shifts, ends.first, stop)
    edges = np.empty((len(windows), len(tune.classes) + 1), np.int64)
    terms = np.empty((len(windows), len(tune.classes), len(evidence.TERMS) + 1), np.float32)
    evidence.trace(windows, ends.end - ends.first, ends.tempos, plan, edges, terms)
    cues = path_cues(tune, ends.tempos, edges, terms)
    return edges + ends.first[:, None], terms[:, :, -1].astype(np.int64), cues
