"""The `passage` ranker: find written-out or flattened music, note for note.

The query is cut into blocks. Each block's q-grams vote for spans, a local LCS rescores them, and
the blocks' matches in a piece are chained. Scores are nats of evidence, and only what matches
counts, so a movement finds its sonata and a whole score finds a clip.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from pcsearch.kernels import passage
from pcsearch.kernels.chains import chain_blocks
from pcsearch.ranking import background
from pcsearch.ranking.candidates import (
    Ballot,
    batches,
    rows_to_spans,
    string_to_grams,
    tile_spans,
    windows_to_spans,
)
from pcsearch.ranking.job import OCCURRENCES, Job, Place, Ranking, best_of_each
from pcsearch.ranking.weights import WEIGHTS
from pcsearch.threads import run_all

BLOCK = 128
NAT = 16
WINDOWS = 1000
POSTINGS = 1.5e6
ROW, FIRST, STOP, SHIFT, NUMBER, STYLE, SCORE, END = range(8)  # of a block's match
SCAN_CELLS = 3e8  # a search of no more than this many pairs of notes leaves nothing out


@dataclass(frozen=True, eq=False)
class _Style:
    """How closely a piece is expected to follow the query: the kernel's query and charges."""

    query: np.ndarray
    charges: np.ndarray

    @classmethod
    def of(cls, job: Job, surprise: np.ndarray, cost: dict[str, float]) -> _Style:
        gain = np.minimum(cost["gain"] + cost["surprise"] * surprise, 4) * (job.string >= 0)
        skip = np.full(len(gain), cost["unplayed"])
        skip[job.string < 0] = 0
        query = np.array([job.string % 16, np.rint(NAT * gain), np.rint(NAT * skip)], np.uint16)
        kind = np.arange(passage.KINDS)
        doubt = 1 - np.minimum(1, kind % 256 / 200)
        charges = np.zeros((3, passage.KINDS), np.uint16)
        charges[passage.DOUBT] = np.rint(NAT * cost["doubt"] * doubt)
        stray = np.where(kind >= 512, cost["doubled"], cost["stray"]) * (1 - cost["relief"] * doubt)
        charges[passage.SKIP] = np.rint(NAT * stray)
        return cls(query, charges)

    def align(self, job: Job, block: slice, spans: np.ndarray, trace: bool = False) -> tuple:
        pieces = (job.corpus.address["graph"], job.corpus.length)
        return passage.align_block(self.query[:, block].copy(), self.charges, pieces, spans, trace)


def _spans(job: Job, block: slice, blocks: int) -> np.ndarray:
    string = job.string[block]
    m = len(string)
    steps = 5 if m > 40 else min(4, m - 1)
    grams, _ = string_to_grams(string, "passage", steps)
    ballot = Ballot.of(job.corpus, "passage", grams).rarest(POSTINGS / blocks**0.5)
    wanted = max(int(WINDOWS / blocks**0.6), 2 * job.query.top)
    coarse = int(m > 40)
    keys = ballot.elect(job, wanted, coarse=coarse, spread=blocks == 1)
    return windows_to_spans(job, keys, m // 2, coarse)


def _blocks(m: int) -> list[slice]:
    edges = np.linspace(0, m, max(1, round(m / BLOCK)) + 1).astype(int).tolist()
    return [slice(*pair) for pair in itertools.pairwise(edges)]


def _matches(job: Job, styles: list[_Style], blocks: list[slice], cut: bool) -> np.ndarray:
    """The best match of each block in each of its spans, in each style."""

    def match(number: int) -> np.ndarray:
        block = blocks[number]
        size = block.stop - block.start
        spans = _spans(job, block, len(blocks)) if cut else rows_to_spans(job, job.rows)
        spans = tile_spans(spans, 256 + 6 * size, 16 + 2 * size)
        spans = spans[np.argsort(spans[:, 2] - spans[:, 1], kind="stable")]

        def align(batch: slice) -> np.ndarray:
            found = np.zeros((len(styles), len(spans[batch]), 8), np.int64)
            found[..., :4], found[..., NUMBER] = spans[batch], number
            for k, style in enumerate(styles):
                found[k, :, STYLE] = k
                found[k, :, SCORE], found[k, :, END], _ = style.align(job, block, spans[batch])
            return found[found[..., SCORE] > 0]

        alone = len(blocks) == 1 or not cut
        parts = batches(spans[:, 2] - spans[:, 1], 2e6) if alone else [slice(None)]
        return np.concatenate([np.zeros((0, 8), np.int64), *run_all(align, parts, job.cancel)])

    return np.concatenate(run_all(match, range(len(blocks)), job.cancel))


def rank(job: Job) -> Ranking:
    m, blocks, cost = len(job.string), _blocks(len(job.string)), WEIGHTS["passage"]
    surprise = background.surprise(job.string, "chords")
    styles = [_Style.of(job, surprise, style) for style in cost["styles"]]
    cut = job.query.candidates != "all" and job.note_count * job.shifts * m > SCAN_CELLS
    found = _matches(job, styles, blocks, cut)
    group = (found[:, ROW] * 12 + found[:, SHIFT]) * len(styles) + found[:, STYLE]
    order = np.lexsort((found[:, END], found[:, NUMBER], group))
    found, group = found[order], group[order]
    at = np.array([block.stop for block in blocks])[found[:, NUMBER]]
    worth = found[:, SCORE] / NAT
    totals, before = chain_blocks(
        group, at, found[:, END].copy(), worth, cost["jump"], cost["drift"]
    )
    rows, leaders = best_of_each(found[:, ROW], totals)

    def places(wanted: np.ndarray) -> list[list[Place]]:
        chains = [_chains(found, totals, before, leaders[np.searchsorted(rows, r)]) for r in wanted]
        return _trace(job, styles, blocks, found, chains)

    return Ranking(rows, totals[leaders] + cost["jump"], places, cut)


def _chains(
    found: np.ndarray, totals: np.ndarray, before: np.ndarray, best: int
) -> list[list[int]]:
    """A piece's best chain, then those nearly as good that lie elsewhere in it."""
    first, stop = np.searchsorted(found[:, ROW], found[best, ROW] + np.arange(2))
    worth = totals[first:stop] + WEIGHTS["passage"]["jump"]
    rivals = first + np.flatnonzero(worth >= 0.8 * worth[best - first])
    chains: list[list[int]] = []
    for last in sorted(rivals.tolist(), key=lambda k: (k != best, -totals[k]))[: 3 * OCCURRENCES]:
        chain = [last]
        while before[chain[-1]] >= 0:
            chain.append(int(before[chain[-1]]))
        if not any(set(chain) & set(other) for other in chains):
            chains.append(chain)
    return chains


def _trace(
    job: Job, styles: list[_Style], blocks: list[slice], found: np.ndarray, pieces: list
) -> list[list[Place]]:
    """Turn each piece's chains into the notes that they match."""
    chains = [chain for piece in pieces for chain in piece]
    paths = np.full((len(chains), len(job.string)), -1, np.int32)
    owner = np.repeat(np.arange(len(chains)), [len(chain) for chain in chains])
    links = found[[link for chain in chains for link in chain]]
    kinds = links[:, NUMBER] * len(styles) + links[:, STYLE]

    def trace(kind: int) -> None:
        block, style, chosen = (
            blocks[kind // len(styles)],
            styles[kind % len(styles)],
            kinds == kind,
        )
        spans = links[chosen, :4].copy()
        spans[:, STOP] = links[chosen, END] + 1
        paths[owner[chosen], block] = style.align(job, block, spans, trace=True)[2]

    run_all(trace, np.unique(kinds).tolist(), job.cancel)
    places = (Place(int(found[c[0], SHIFT]), path) for c, path in zip(chains, paths, strict=True))
    return [list(itertools.islice(places, len(piece))) for piece in pieces]
