"""Candidates: the query's q-grams vote, and the winners become spans of pieces to rescore.

A *span* is a row of (row in the corpus, first note, stop, shift).
"""

from __future__ import annotations

import weakref
from dataclasses import dataclass

import numpy as np

from pcsearch.kernels import votes
from pcsearch.kernels.postings import CELL_BITS, KEY_STEPS
from pcsearch.runtime.threads import run_all, thread_count
from pcsearch.search.request import Request
from pcsearch.store.corpus import Corpus
from pcsearch.store.segments import POSTING_COLUMNS

VOTES_PER_NAT = 16
TAG_PENALTY = 2  # votes, for each step of a posting's cost
_MOST_VARIANTS = 144  # of one q-gram with wildcards

_tables: weakref.WeakKeyDictionary[Corpus, dict[str, np.ndarray]] = weakref.WeakKeyDictionary()


def string_to_grams(string: np.ndarray, index: str, steps: int) -> np.ndarray:
    """The q-grams of `steps` intervals, as rows for the kernel.

    A q-gram with a wildcard or two is spelled out in every way.
    """
    starts = np.arange(max(0, len(string) - steps))
    notes = string[starts[:, None] + np.arange(steps + 1)]
    if (string < 0).any():
        usable = (12 ** (notes < 0).sum(axis=1) <= _MOST_VARIANTS) & (notes[:, [0, -1]] >= 0).all(1)
        notes = notes[usable]
        for place in range(1, steps):
            wild = notes[:, place] < 0
            notes = np.repeat(notes, 1 + 11 * wild, axis=0)
            notes[notes[:, place] < 0, place] = np.tile(np.arange(12), wild.sum())
    digits = 12 ** np.arange(KEY_STEPS[index] - 1, -1, -1)[:steps]
    grams = np.zeros((len(notes), 4), np.int64)
    grams[:, votes.LOW] = (notes[:, 1:] - notes[:, :-1]) % 12 @ digits
    grams[:, votes.HIGH] = grams[:, votes.LOW] + digits[-1]
    grams[:, votes.FIRST] = notes[:, 0]
    return grams


@dataclass(frozen=True, eq=False)
class GramLists:
    """Q-grams that have been looked up in an index, each once, with their IDF as their vote."""

    table: np.ndarray
    grams: np.ndarray
    lists: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, index: str, grams: np.ndarray) -> GramLists:
        name = (grams[:, votes.LOW] * 12 + grams[:, votes.FIRST]) * 12**6 + grams[:, votes.HIGH]
        return cls.looked_up(corpus, index, grams[np.unique(name, return_index=True)[1]])

    @classmethod
    def looked_up(cls, corpus: Corpus, index: str, grams: np.ndarray) -> GramLists:
        """Of q-grams that are distinct already. They keep their order."""
        table = _table(corpus, index)
        lists, counts = votes.look_up(table, grams)
        rarity = np.log1p(corpus.note_count / (counts + 1))
        grams[:, votes.WEIGHT] = VOTES_PER_NAT * rarity
        return cls(table, grams, lists, counts)

    def rarest(self, postings: float, most: int = 200) -> GramLists:
        """The rarest q-grams, as many as that many postings pay for, but at least three.

        `most` keeps a window's votes within 16 bits.
        """
        order = np.argsort(self.counts, kind="stable")
        order = order[self.counts[order] > 0]
        count = max(3, np.searchsorted(np.cumsum(self.counts[order]), postings))
        kept = order[: min(count, most)]
        return GramLists(self.table, self.grams[kept], self.lists[kept], self.counts[kept])

    def top_windows(
        self,
        request: Request,
        wanted: int,
        *,
        coarse: int = 0,
        spread: bool = True,
        tag_penalty: int = TAG_PENALTY,
    ) -> np.ndarray:
        """The keys of the best windows, in no order. `spread` shares the work between threads."""
        shares = max(1, min(thread_count() * spread, len(self.table)), len(self.table) // 16)
        last = 1 if request.query.at_start else 2**votes.WINDOW_BITS

        def vote_in_share(share: int) -> np.ndarray:
            table, lists = self.table[share::shares].copy(), self.lists[:, share::shares].copy()
            rest = (
                tag_penalty,
                coarse,
                request.shifts,
                last,
                request.corpus.first_cell,
                request.allowed,
                wanted,
            )
            return votes.top_windows(table, lists, self.grams, *rest)

        keys = np.concatenate(run_all(vote_in_share, range(shares), request.cancel))
        return greatest(keys, wanted)


def greatest(keys: np.ndarray, count: int) -> np.ndarray:
    return np.partition(keys, -count)[-count:] if len(keys) > count else keys


def best_rows(request: Request, index: str, count: int) -> np.ndarray:
    """The `count` rows with the most votes. Rows with none follow, in the order of ties."""
    total, m = np.zeros(len(request.corpus)), len(request.string)
    if m > 1 and count < len(request.rows):
        steps = min(KEY_STEPS[index] if m > 40 else 4, m - 1)
        lists = GramLists.of(request.corpus, index, string_to_grams(request.string, index, steps))
        keys = np.sort(lists.rarest(1e6).top_windows(request, 4 * count, coarse=1))
        # One window with many votes says more than many windows with a few.
        weights = (keys >> votes.VOTE_SHIFT).astype(float) ** 6
        total = np.bincount(votes.keys_to_windows(keys)[0], weights, len(request.corpus)).astype(
            float
        )
    return request.rows[np.argsort(-total[request.rows], kind="stable")[:count]]


def voted_windows(
    request: Request,
    index: str,
    string: np.ndarray,
    steps: int,
    *,
    postings: float,
    windows: float,
    coarse: int = 0,
    spread: bool = True,
) -> np.ndarray:
    """The keys of the windows that q-grams of `steps` intervals favour, or else shorter ones."""
    for length in range(min(steps, len(string) - 1), 0, -1) if len(request.rows) else ():
        lists = GramLists.of(request.corpus, index, string_to_grams(string, index, length))
        keys = lists.rarest(postings).top_windows(
            request, int(windows), coarse=coarse, spread=spread
        )
        if len(keys):
            return keys
    return np.zeros(0, np.int64)


def windows_to_spans(
    request: Request, keys: np.ndarray, margin: int, coarse: int = 0
) -> np.ndarray:
    """Widen the windows by `margin` notes and join those that meet. Spans come out sorted."""
    row, window, shift = votes.keys_to_windows(keys)
    order = np.argsort((row * 12 + shift) << votes.WINDOW_BITS | window)
    row, window, shift = row[order], window[order], shift[order]
    first = np.maximum(0, ((window - 1) << CELL_BITS + coarse) - margin)
    stop = np.minimum(request.corpus.length[row], ((window + 1) << CELL_BITS + coarse) + margin)
    opens = np.ones(len(row) + 1, bool)
    opens[1:-1] = (row[1:] != row[:-1]) | (shift[1:] != shift[:-1]) | (first[1:] > stop[:-1])
    starts, ends = opens[:-1], opens[1:]
    return np.column_stack([row[starts], first[starts], stop[ends], shift[starts]])


def rows_to_spans(request: Request, rows: np.ndarray, most: int | None = None) -> np.ndarray:
    """Each piece whole, or its first `most` notes, in every shift."""
    spans = np.zeros((len(rows), request.shifts, 4), np.int64)
    spans[..., 0], spans[..., 3] = rows[:, None], np.arange(request.shifts)
    spans[..., 2] = np.minimum(request.corpus.length[rows], most or 2**62)[:, None]
    return spans.reshape(-1, 4)


def in_any_shift(spans: np.ndarray) -> np.ndarray:
    """The notes that the spans cover, each once, as spans of shift 0."""
    first, stop = (np.sort(spans[:, 0] << 32 | spans[:, column]) for column in (1, 2))
    opens = np.ones(len(spans) + 1, bool)
    opens[1:-1] = first[1:] > stop[:-1]
    first, stop = first[opens[:-1]], stop[opens[1:]]
    return np.column_stack([first >> 32, first & 2**32 - 1, stop & 2**32 - 1, 0 * first])


def skim(request: Request, work: float) -> np.ndarray:
    """For a query with no q-grams to look up: the openings, for `work` notes times shifts.

    A note or two fits anywhere, so then a few pieces will do.
    """
    rows, least = request.rows, 2 * min(len(request.string), 128) + 16
    if np.count_nonzero(request.string >= 0) < 3 and request.pattern.contour is None:
        work = 0
    rows = rows[: max(300, int(work) // (least * request.shifts))]
    return rows_to_spans(request, rows, max(least, int(work) // (len(rows) * request.shifts)))


def _table(corpus: Corpus, index: str) -> np.ndarray:
    tables = _tables.setdefault(corpus, {})
    if index not in tables:
        rows = []
        for segment in corpus.segments:
            arrays = [segment.columns[f"{index}-{name}"] for name in POSTING_COLUMNS]
            addresses = [array.ctypes.data for array in (*arrays, segment.owner)]
            sizes = [len(arrays[0]), len(arrays[2]), len(segment.owner)]
            rows.append([*addresses, *sizes, segment.has_dead])
        tables[index] = np.array(rows, np.int64).reshape(-1, 9)
    return tables[index]


def tile_spans(spans: np.ndarray, most: int, overlap: int) -> np.ndarray:
    """Cut long spans into overlapping ones of `most` notes at most."""
    stride = most - overlap
    counts = np.maximum(1, -((overlap - spans[:, 2] + spans[:, 1]) // stride))
    tiles = np.repeat(spans, counts, axis=0)
    tiles[:, 1] += stride * (np.arange(len(tiles)) - np.repeat(np.cumsum(counts) - counts, counts))
    tiles[:, 2] = np.minimum(tiles[:, 2], tiles[:, 1] + most)
    return tiles
