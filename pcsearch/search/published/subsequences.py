"""Suyoto and Uitdenbogerd's five scores: `lcs`, `si`, `sk`, `sy` and `sd`.

Each is the greatest LCS over the shifts, in the whole piece or its best window, over a divisor
that depends on the piece's length. The hits are exactly those of a full scan: q-grams choose
which pieces are scored first, which raises the bar early, and only proven bounds skip work.
"""

from __future__ import annotations

import math
import threading
from fractions import Fraction

import numpy as np

from pcsearch.kernels import lcs, windows
from pcsearch.kernels.traceback import lcs_path
from pcsearch.runtime.threads import run_all, share_out
from pcsearch.search.candidates import best_rows
from pcsearch.search.matches import Places, Ranking
from pcsearch.search.request import Request

_BATCH_CELLS = 4e8  # query notes times piece notes between two looks at `cancel`


def divisors(rank: str, y: float | None, lengths: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(lengths, 2))
    if rank == "si":
        return lengths.astype(float)
    return lengths * logs if rank == "sk" else logs ** (y or 0)


def window_and_step(d: Fraction | None, m: int) -> tuple[int, int]:
    """The notes in a window, and between two windows' starts. No `d` means the whole piece."""
    if d is None:
        return 2**62, 1
    return min(math.ceil(2 * d * m) + 1, 2**62), min(math.ceil(d), 2**31)


class Scanner:
    """Scores strings in memory against one query string."""

    def __init__(self, string: np.ndarray, shifts: int, d: Fraction | None) -> None:
        self.string, self.shifts, self.masks = string, shifts, lcs.match_masks(string, shifts)
        self.window, self.step = window_and_step(d, len(string))

    def scan(self, address: np.ndarray, length: np.ndarray, need: np.ndarray) -> np.ndarray:
        """found[0, piece, shift] is the LCS, and found[1] where its window ends.

        Pieces come in order of length. A piece's best is exact if it reaches its `need`.
        """
        found, m = np.zeros((2, len(length), 12), np.int64), len(self.string)
        whole = np.searchsorted(length, self.window, side="right")
        whole_pieces = (self.masks, m, address[:whole], length[:whole])
        if m <= 64:
            found[0, :whole] = lcs.short_scan(*whole_pieces)
        else:
            found[0, :whole] = lcs.lcs_scan(*whole_pieces, need[:whole])
        found[1, :whole] = length[:whole, None]
        if whole < len(length):
            symbols = windows.lane_symbols(self.string, self.shifts, length[-1])
            rest = (address[whole:], length[whole:], need[whole:], self.window, self.step)
            found[:, whole:] = windows.window_scan(*symbols, *rest)
        return found

    def place(self, address: int, found: np.ndarray) -> Places:
        """Of the shifts that tie, the one whose match is the most compact."""
        best, paths = found[0].max(), {}
        for shift in np.flatnonzero(found[0] == best).tolist():
            stop = found[1, shift]
            span = (address, max(0, stop - self.window), stop)
            paths[shift] = lcs_path(self.masks, len(self.string), shift, *span, best)
        shift = min(paths, key=lambda one: len(paths) > 1 and np.ptp(paths[one][paths[one] >= 0]))
        return Places(np.array([shift]), paths[shift][None])


def rank(request: Request) -> Ranking:
    corpus, query, m = request.corpus, request.query, len(request.string)
    scanner = Scanner(request.string, request.shifts, query.window if query.rank == "sd" else None)
    rows = request.rows
    address, divisor = corpus.address["string"], divisors(query.rank, query.y, corpus.length)
    found, scored = np.zeros((2, len(corpus), 12), np.int64), []
    pruning = query.candidates != "all" and query.top < len(rows)
    best, lock = np.zeros(query.top if pruning else 1), threading.Lock()  # the top scores, rising
    bound = np.full(len(corpus), m)
    if pruning:
        counts = np.bincount(request.string[request.string >= 0], minlength=12)
        bound = lcs.shared_counts(counts, corpus.counts, request.shifts) + (m - counts.sum())

    def score(some: np.ndarray) -> None:
        nonlocal best
        # Rounded down, so that a piece which only ties with the last hit is still scored.
        need = np.maximum(1, best[0] * divisor[some] * (1 - 1e-12)).astype(np.int64)
        some, need = some[bound[some] >= need], need[bound[some] >= need]
        found[:, some] = result = scanner.scan(address[some], corpus.length[some], need * pruning)
        lengths = result[0].max(axis=1)
        exact = some[lengths >= need], (lengths / divisor[some])[lengths >= need]
        with lock:
            scored.append(exact)
            if pruning:
                best = np.sort(np.append(best, exact[1]))[-query.top :]

    def score_all(some: np.ndarray) -> None:
        some = some[np.argsort(corpus.length[some])]
        # A whole-piece scan ends once it has found every note, after some ten times as many.
        read = 16 * corpus.length[some] if query.window else np.minimum(corpus.length[some], 10 * m)
        cells = (read + 100) * max(m, 16)
        run_all(
            score, [some[batch] for batch in share_out(cells, _BATCH_CELLS)][::-1], request.cancel
        )

    first = np.zeros(0, np.int64)
    if pruning:
        # The likeliest pieces set the bar, with a sample of the others for when few match.
        first = np.union1d(best_rows(request, "passage", 2 * query.top), rows[::24])
        score_all(first)
    score_all(rows[~np.isin(rows, first, kind="table")])

    def places(wanted: np.ndarray) -> list[Places]:
        return run_all(
            lambda r: scanner.place(address[r], found[:, r]), wanted.tolist(), request.cancel
        )

    kept, scores = map(np.concatenate, zip(*scored, (rows[:0], best[:0]), strict=True))
    return Ranking(kept, scores, places)
