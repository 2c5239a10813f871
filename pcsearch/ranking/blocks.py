"""A query cut into blocks, and each block's matches in the pieces.

A *match* is a row of a span's four numbers, then the block's number, its score, and the note of
the piece on which it ends.
"""

from __future__ import annotations

import itertools

import numpy as np

from pcsearch.kernels import passage
from pcsearch.kernels.voices import SURE
from pcsearch.ranking.candidates import (
    elect_spans,
    rows_to_spans,
    skim,
    tile_spans,
)
from pcsearch.ranking.job import Job
from pcsearch.ranking.weights import WEIGHTS
from pcsearch.runtime.threads import run_all, share_out

ROW, FIRST, STOP, SHIFT, NUMBER, SCORE, END = range(7)
BLOCK = 128
NAT = 32

WINDOWS = 1000  # rescored for a query of one block; a longer one has fewer for each
POSTINGS = 1.5e6
#: Work that a search may spend, in pairs of a query note and a piece's note: on a collection so
#: small that it is all scanned, and on transcriptions, whose noise breaks most q-grams.
SCAN_PAIRS, NOISY_PAIRS = 1e8, 1.5e9


def _noisy_budget(job: Job, effort: float) -> float:
    """Notes times shifts."""
    return NOISY_PAIRS * max(1, effort) / max(len(job.string), 100)


def scans_noisy(job: Job, effort: float = 1) -> bool:
    """Whether the transcriptions are so few that all their notes are aligned."""
    return job.noisy.note_count * job.shifts <= _noisy_budget(job, effort)


class Blocks:
    def __init__(self, job: Job, effort: float = 1) -> None:
        """`effort` scales the candidates. Above 1, shorter q-grams choose them."""
        self.effort = effort
        self.few = job.note_count * job.shifts * len(job.string) <= SCAN_PAIRS
        self.job, string, cost = job, job.string, WEIGHTS["passage"]
        edges = np.linspace(0, len(string), max(1, round(len(string) / BLOCK)) + 1).astype(int)
        self.slices = [slice(*pair) for pair in itertools.pairwise(edges.tolist())]
        self.stops = edges[1:]
        gain = np.minimum(cost["gain"] + cost["surprise"] * job.surprise("chords"), 4)
        bits = np.where(string < 0, 2**12 - 1, 1 << string % 12)
        padded = np.pad(bits, (passage.BEHIND, passage.AHEAD))
        self.notes = np.zeros((len(string), 5), np.uint16)
        self.notes[:, passage.BIT] = bits
        for offset in range(passage.BEHIND + passage.AHEAD + 1):
            self.notes[:, passage.CLOSE] |= padded[offset : offset + len(bits)].astype(np.uint16)
        self.notes[:, [passage.NEAR, passage.FAR]] = np.rint(NAT * np.array(cost["unplayed"]))
        self.notes[:, passage.GAIN] = np.rint(NAT * gain)
        #: What a perfect match of each block scores.
        self.most = np.add.reduceat(self.notes[:, passage.GAIN] / NAT, edges[:-1])
        trust = np.maximum(0, 1 - cost["doubt"] * (1 - np.arange(SURE + 1) / SURE))
        self.charges = np.rint(NAT * np.outer(cost["stray"], trust)).astype(np.uint16)

    def align(self, number: int, spans: np.ndarray, *, trace: bool = False) -> tuple:
        pieces = (self.job.corpus.address["graph"], self.job.corpus.length)
        notes = self.notes[self.slices[number]]
        return passage.align_block(notes, self.charges, pieces, spans, trace)

    def matches(self, spans: np.ndarray | None = None) -> np.ndarray:
        """Each block's best match in each of `spans`, or else of those that its q-grams elect."""
        alone = len(self.slices) == 1

        def match(number: int) -> np.ndarray:
            size = self.slices[number].stop - self.slices[number].start
            tiles = self._elect(number) if spans is None else spans
            tiles = tile_spans(tiles, 256 + 6 * size, 16 + 2 * size)
            tiles = tiles[np.argsort(tiles[:, STOP] - tiles[:, FIRST], kind="stable")]
            found = np.zeros((len(tiles), 7), np.int64)
            found[:, :NUMBER] = tiles

            def align(batch: slice) -> None:
                found[batch, SCORE], found[batch, END], _ = self.align(number, tiles[batch])

            sizes = tiles[:, STOP] - tiles[:, FIRST]
            parts = share_out(sizes, 1e6) if alone or sizes.sum() > 1e6 else [slice(None)]
            run_all(align, parts, self.job.cancel)
            # Of a scan's millions, the best will do.
            least = np.partition(found[:, SCORE], -20_000)[-20_000] if len(found) > 20_000 else 0
            return found[found[:, SCORE] >= max(1, least)]

        # Blocks that are alike, as in an ostinato, have the same matches.
        firsts: dict[bytes, int] = {}
        twins = [firsts.setdefault(self.notes[s].tobytes(), k) for k, s in enumerate(self.slices)]
        distinct = list(firsts.values())
        found = dict(zip(distinct, run_all(match, distinct, self.job.cancel), strict=True))
        every = np.concatenate([found[twin] for twin in twins])
        every[:, NUMBER] = np.repeat(np.arange(len(twins)), [len(found[twin]) for twin in twins])
        return every

    def _elect(self, number: int) -> np.ndarray:
        job, string, count = self.job, self.job.string[self.slices[number]], len(self.slices)
        m, noisy = len(string), job.noisy

        def elect(among: Job, steps: int, windows: float) -> np.ndarray:
            return elect_spans(
                among,
                "passage",
                string,
                steps,
                postings=POSTINGS * self.effort / count**0.5,
                windows=windows,
                margin=m // 2,
                coarse=int(m > 40),
                spread=count == 1,
            )

        wanted = job.wanted(WINDOWS * self.effort / count**0.6)
        spans = elect(job.clean, 4 + (m > 40) - (self.effort > 1), wanted)
        if not len(spans) and not len(noisy.rows):
            return skim(job, NOISY_PAIRS / len(job.string))
        if scans_noisy(job, self.effort):
            return np.concatenate([spans, rows_to_spans(job, noisy.rows)])
        wanted = max(wanted, int(_noisy_budget(job, self.effort)) // 400)
        return np.concatenate([spans, elect(noisy, 4 - (self.effort > 1), wanted)])
