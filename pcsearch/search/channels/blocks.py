"""A query cut into blocks, and each block's matches in the pieces.

A *match* is a row of a span's four numbers, then the block's number, its score, and the note of
the piece on which it ends.
"""

from __future__ import annotations

import itertools

import numpy as np

from pcsearch.kernels import passage
from pcsearch.kernels.voices import FULL_CONFIDENCE
from pcsearch.runtime.threads import run_all, share_out
from pcsearch.search.candidates import (
    rows_to_spans,
    skim,
    tile_spans,
    voted_windows,
    windows_to_spans,
)
from pcsearch.search.request import Request
from pcsearch.search.weights import WEIGHTS

ROW, FIRST, STOP, SHIFT, NUMBER, SCORE, END = range(7)
BLOCK = 128
UNITS = 32  # of a match's score, in one nat

WINDOWS = 1000  # rescored for a query of one block; a longer one has fewer for each
POSTINGS = 1.5e6
#: Work that a search may spend, in pairs of a query note and a piece's note: on a collection so
#: small that it is all scanned, and on transcriptions, whose noise breaks most q-grams.
SCAN_PAIRS, NOISY_PAIRS = 1e8, 1.5e9


class Blocks:
    def __init__(self, request: Request, effort: float = 1) -> None:
        """`effort` scales the candidates. Above 1, shorter q-grams choose them."""
        self.effort, transcribed = effort, request.corpus.transcribed
        self.clean, self.noisy = request.among(~transcribed), request.among(transcribed)
        self.noisy_budget = NOISY_PAIRS * effort / max(len(request.string), 100)
        self.scans_noisy = self.noisy.note_count * request.shifts <= self.noisy_budget
        self.few = request.note_count * request.shifts * len(request.string) <= SCAN_PAIRS
        self.request, string, cost = request, request.string, WEIGHTS["passage"]["charges"]
        edges = np.linspace(0, len(string), max(1, round(len(string) / BLOCK)) + 1).astype(int)
        self.slices = [slice(*pair) for pair in itertools.pairwise(edges.tolist())]
        self.stops = edges[1:]
        unplayed = np.array([cost["unplayed_near"], cost["unplayed_far"]])
        stray = [cost["stray_near"], cost["stray_far"]]
        gain = np.minimum(cost["gain"] + cost["surprise"] * request.surprises["chords"], 4)
        bits = np.where(string < 0, 2**12 - 1, 1 << string % 12)
        padded = np.pad(bits, (passage.BEHIND, passage.AHEAD))
        self.notes = np.zeros((len(string), 5), np.uint16)
        self.notes[:, passage.BIT] = bits
        for offset in range(passage.BEHIND + passage.AHEAD + 1):
            self.notes[:, passage.CLOSE] |= padded[offset : offset + len(bits)].astype(np.uint16)
        self.notes[:, [passage.NEAR, passage.FAR]] = np.rint(UNITS * unplayed)
        self.notes[:, passage.GAIN] = np.rint(UNITS * gain)
        #: What a perfect match of each block scores.
        self.most = np.add.reduceat(self.notes[:, passage.GAIN] / UNITS, edges[:-1])
        trust = np.maximum(0, 1 - cost["doubt"] * (1 - np.linspace(0, 1, FULL_CONFIDENCE + 1)))
        self.charges = np.rint(UNITS * np.outer(stray, trust)).astype(np.uint16)

    def align(self, number: int, spans: np.ndarray, *, trace: bool = False) -> tuple:
        pieces = (self.request.corpus.address["graph"], self.request.corpus.length)
        notes = self.notes[self.slices[number]]
        return passage.align_block(notes, self.charges, pieces, spans, trace)

    def matches(self, spans: np.ndarray | None = None, *, every: bool = False) -> np.ndarray:
        """Each block's best match in each of `spans`, or else in its candidates.

        With `every`, spans are cut so short that no two occurrences share one.
        """
        alone = len(self.slices) == 1

        def match(number: int) -> np.ndarray:
            size = self.slices[number].stop - self.slices[number].start
            tiles = self._candidates(number) if spans is None else spans
            tiles = tile_spans(tiles, 16 + 3 * size if every else 256 + 6 * size, 16 + 2 * size)
            tiles = tiles[np.argsort(tiles[:, STOP] - tiles[:, FIRST], kind="stable")]
            found = np.zeros((len(tiles), 7), np.int64)
            found[:, :NUMBER] = tiles

            def align(batch: slice) -> None:
                found[batch, SCORE], found[batch, END], _ = self.align(number, tiles[batch])

            sizes = tiles[:, STOP] - tiles[:, FIRST]
            parts = share_out(sizes, 1e6) if alone or sizes.sum() > 1e6 else [slice(None)]
            run_all(align, parts, self.request.cancel)
            # Of a scan's millions, the best will do.
            least = np.partition(found[:, SCORE], -20_000)[-20_000] if len(found) > 20_000 else 0
            return found[found[:, SCORE] >= max(1, least)]

        # Blocks that are alike, as in an ostinato, have the same matches.
        firsts: dict[bytes, int] = {}
        twins = [firsts.setdefault(self.notes[s].tobytes(), k) for k, s in enumerate(self.slices)]
        distinct = list(firsts.values())
        found = dict(zip(distinct, run_all(match, distinct, self.request.cancel), strict=True))
        joined = np.concatenate([found[twin] for twin in twins])
        joined[:, NUMBER] = np.repeat(np.arange(len(twins)), [len(found[twin]) for twin in twins])
        return joined

    def _candidates(self, number: int) -> np.ndarray:
        request, count = self.request, len(self.slices)
        string, wide = request.string[self.slices[number]], self.effort > 1
        coarse, wanted = int(len(string) > 40), WINDOWS * self.effort / count**0.6

        def voted(among: Request, steps: int, windows: float) -> np.ndarray:
            postings = POSTINGS * self.effort / count**0.5
            keys = voted_windows(
                among,
                "passage",
                string,
                steps,
                postings=postings,
                windows=windows,
                coarse=coarse,
                spread=count == 1,
            )
            return windows_to_spans(request, keys, len(string) // 2, coarse)

        spans = voted(self.clean, 4 + coarse - wide, wanted)
        if not len(spans) and not len(self.noisy.rows):
            return skim(request, NOISY_PAIRS / len(request.string))
        if self.scans_noisy:
            return np.concatenate([spans, rows_to_spans(request, self.noisy.rows)])
        wanted = max(wanted, self.noisy_budget // 400)
        return np.concatenate([spans, voted(self.noisy, 4 - wide, wanted)])
