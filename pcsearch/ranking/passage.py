"""The `passage` ranker: find written-out or flattened music, note for note.

The query is cut into blocks. Each block's q-grams vote for spans, a local LCS rescores them, and
the blocks' matches in a piece are chained. Only what matches counts, so a movement finds its
sonata and a whole score finds a clip.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch.kernels.chains import chain_blocks
from pcsearch.ranking.blocks import (
    BLOCK,
    END,
    NAT,
    NUMBER,
    ROW,
    SCORE,
    SHIFT,
    STOP,
    Blocks,
    scans_noisy,
)
from pcsearch.ranking.candidates import rows_to_spans
from pcsearch.ranking.confidence import chance_level, chance_of_pieces, log_length, to_odds
from pcsearch.ranking.job import OCCURRENCES, OPENING, Job, Place, Ranking, best_of_each
from pcsearch.ranking.weights import WEIGHTS
from pcsearch.runtime.threads import run_all

COMPLETED_PAIRS = 3e8
MORE_EFFORT = 8
USUAL_CHANCE = 30.0  # nats that a block scores by chance in a large collection
MOST_CHANCE = 48.0  # what many pieces score above this is no chance: they are the same music
SHORTEST = 40  # notes: a piece gains nothing by being shorter


def channel(job: Job) -> str:
    """Which of the fitted odds apply."""
    return "passage" if len(job.string) > SHORTEST else "short_passage"


def _worth(nats: Any, chance: Any) -> Any:
    return (nats - WEIGHTS["passage"]["hurdle"] * chance) * np.sqrt(USUAL_CHANCE / chance)


@dataclass(frozen=True, eq=False)
class Chains:
    """Matches by piece, each with the nats of the best chain that ends on it and the one before."""

    matches: np.ndarray
    totals: np.ndarray
    before: np.ndarray
    chances: np.ndarray

    @classmethod
    def of(cls, blocks: Blocks, matches: np.ndarray, chances: np.ndarray | None = None) -> Chains:
        """A match is worth what it scores above its block's chance level. Scales and arpeggios
        match well in many pieces, and so count for little."""
        if chances is None:
            cuts = np.searchsorted(matches[:, NUMBER], np.arange(1, len(blocks.slices)))
            levels = [chance_level(own / NAT, 100) for own in np.split(matches[:, SCORE], cuts)]
            chances = np.clip(levels, 4, np.minimum(0.6 * blocks.most + 12, MOST_CHANCE))
        cost, group = WEIGHTS["passage"], matches[:, ROW] * 12 + matches[:, SHIFT]
        order = np.argsort(
            (group << 11 | matches[:, NUMBER]) << 21 | matches[:, END], kind="stable"
        )
        matches = matches[order]
        ends = (blocks.stops[matches[:, NUMBER]], matches[:, END].copy())
        worth = _worth(matches[:, SCORE] / NAT, chances[matches[:, NUMBER]])
        # Of all the places that a query could be taken from, the opening is the likeliest.
        worth += cost["opening"] * ((matches[:, NUMBER] == 0) & (ends[1] < 2 * ends[0]))
        totals, before = chain_blocks(group[order], *ends, worth, cost["jump"], cost["drift"])
        return cls(matches, totals + cost["jump"] + cost["hurdle"] * USUAL_CHANCE, before, chances)

    def of_row(self, first: int, stop: int) -> list[list[int]]:
        """The best chain among one piece's matches, then those nearly as good."""
        totals = self.totals[first:stop]
        rivals = np.flatnonzero(totals >= 0.8 * totals.max())
        chains: list[list[int]] = []
        used: set[int] = set()
        for last in first + rivals[np.argsort(-totals[rivals], kind="stable")][: 3 * OCCURRENCES]:
            chain = [int(last)]
            while self.before[chain[-1]] >= 0:
                chain.append(int(self.before[chain[-1]]))
            if used.isdisjoint(chain):
                chains.append(chain)
                used.update(chain)
        return chains


def _opening_matches(blocks: Blocks) -> np.ndarray:
    """Matches in the pieces, and the shifts, whose opening is that of the query."""
    job = blocks.job
    spans = rows_to_spans(job, job.rows, OPENING + 2 * int(blocks.stops[0]))
    spans = spans[np.argsort(-blocks.align(0, spans)[0], kind="stable")[: job.wanted(200)]]
    paths = blocks.align(0, spans, trace=True)[2]
    spans = spans[np.where(paths < 0, OPENING, paths).min(axis=1) < OPENING]
    spans[:, STOP] = np.minimum(job.corpus.length[spans[:, ROW]], OPENING + 2 * len(job.string))
    return blocks.matches(spans)


def find_chains(blocks: Blocks) -> tuple[Chains, bool]:
    """The chains, and whether any part of the collection went unscanned."""
    job, m = blocks.job, len(blocks.job.string)
    if job.query.at_start:
        return Chains.of(blocks, _opening_matches(blocks)), False
    if job.query.candidates == "all" or blocks.few:
        return Chains.of(blocks, blocks.matches(rows_to_spans(job, job.rows))), False
    chains = Chains.of(blocks, blocks.matches())
    if len(blocks.slices) == 1:
        return chains, True
    # The leaders are scanned whole, for the blocks in which no q-gram survived.
    matches = chains.matches
    rows, leaders = best_of_each(matches[:, ROW], chains.totals)
    order = np.argsort(-chains.totals[leaders] / job.corpus.length[rows] ** 0.5, kind="stable")
    order = order[: np.searchsorted(np.cumsum(job.corpus.length[rows[order]]), COMPLETED_PAIRS / m)]
    spans = matches[leaders[order], :NUMBER]
    spans[:, 1], spans[:, STOP] = 0, job.corpus.length[spans[:, ROW]]
    return Chains.of(blocks, np.concatenate([matches, blocks.matches(spans)]), chains.chances), True


def rank(job: Job) -> Ranking:
    ranking = rank_once(job)
    # A long query has q-grams enough to find any clean piece at once.
    if ranking.settled or job.quick or (len(job.string) > 2 * BLOCK and scans_noisy(job)):
        return ranking
    return rank_once(job, effort=MORE_EFFORT)


def rank_once(job: Job, effort: float = 1) -> Ranking:
    m, cost, blocks = len(job.string), WEIGHTS["passage"], Blocks(job, effort)
    chains, cut = find_chains(blocks)
    matches = chains.matches
    # The less that a piece and the query could share, the more it means that they share this much.
    could_share = np.maximum(SHORTEST, np.minimum(job.corpus.length[matches[:, ROW]], m))
    nats = chains.totals * (np.clip(m, SHORTEST, BLOCK) / could_share) ** cost["overlap"]
    rows, leaders = best_of_each(matches[:, ROW], nats)

    level = min(chance_of_pieces(matches[:, ROW], matches[:, SHIFT], chains.totals), MOST_CHANCE)
    perfect = _worth(blocks.most[0], chains.chances[0]) + cost["hurdle"] * USUAL_CHANCE
    facts = (
        level,
        chains.chances.mean(),
        min(perfect, 90),
        min(blocks.most[0], 90),
        log_length(job, 10_000),
    )
    odds, cues = to_odds(job, channel(job), nats[leaders], *facts)
    whole = matches[matches[:, SCORE] >= NAT * blocks.most.sum() - 1, ROW]

    def places(wanted: np.ndarray) -> list[list[Place]]:
        bounds = np.searchsorted(matches[:, ROW], wanted[:, None] + np.arange(2))
        return _trace(blocks, matches, [chains.of_row(*pair) for pair in bounds.tolist()])

    return Ranking(rows, odds, places, cut, len(np.unique(whole)), cues)


def _trace(blocks: Blocks, matches: np.ndarray, pieces: list[list[list[int]]]) -> list[list[Place]]:
    """Turn each piece's chains into the notes that they match."""
    chains = [chain for piece in pieces for chain in piece]
    paths = np.full((len(chains), len(blocks.notes)), -1, np.int32)
    owner = np.repeat(np.arange(len(chains)), [len(chain) for chain in chains])
    links = matches[[link for chain in chains for link in chain]]
    links[:, STOP] = np.minimum(links[:, STOP], links[:, END] + 4)

    def trace(number: int) -> None:
        chosen = links[:, NUMBER] == number
        found = blocks.align(number, links[chosen, :NUMBER].copy(), trace=True)[2]
        paths[owner[chosen], blocks.slices[number]] = found

    run_all(trace, np.unique(links[:, NUMBER]).tolist(), blocks.job.cancel)
    places = (Place(int(matches[c[0], SHIFT]), path) for c, path in zip(chains, paths, strict=True))
    return [list(itertools.islice(places, len(piece))) for piece in pieces]
