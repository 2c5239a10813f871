"""Chains: matches of a query's blocks that follow one another in a piece."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch.kernels.chains import chain_blocks
from pcsearch.runtime.threads import run_all
from pcsearch.search.candidates import rows_to_spans
from pcsearch.search.channels.blocks import (
    END,
    FIRST,
    NUMBER,
    ROW,
    SCORE,
    SHIFT,
    STOP,
    UNITS,
    Blocks,
)
from pcsearch.search.matches import Places, best_of_each, chance_level
from pcsearch.search.request import OPENING, Request
from pcsearch.search.weights import WEIGHTS

COMPLETED_PAIRS = 3e8
USUAL_CHANCE = 30.0  # nats that a block scores by chance in a large collection
MOST_CHANCE = 48.0  # what many pieces score above this is no chance: they are the same music
DECOY_RUN = 4  # notes
MOST_CHAINS = 200  # of one piece, that are traced


def worth_of(nats: Any, chance: Any) -> Any:
    return (nats - WEIGHTS["passage"]["charges"]["hurdle"] * chance) * np.sqrt(
        USUAL_CHANCE / chance
    )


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
            levels = [chance_level(own / UNITS, 100) for own in np.split(matches[:, SCORE], cuts)]
            chances = np.clip(levels, 4, np.minimum(0.6 * blocks.most + 12, MOST_CHANCE))
        cost, group = WEIGHTS["passage"]["charges"], matches[:, ROW] * 12 + matches[:, SHIFT]
        order = np.argsort(
            (group << 11 | matches[:, NUMBER]) << 21 | matches[:, END], kind="stable"
        )
        matches = matches[order]
        ends = (blocks.stops[matches[:, NUMBER]], matches[:, END].copy())
        worth = worth_of(matches[:, SCORE] / UNITS, chances[matches[:, NUMBER]])
        # Of all the places that a query could be taken from, the opening is the likeliest.
        worth += cost["opening"] * ((matches[:, NUMBER] == 0) & (ends[1] < 2 * ends[0]))
        totals, before = chain_blocks(group[order], *ends, worth, cost["jump"], cost["drift"])
        return cls(matches, totals + cost["jump"] + cost["hurdle"] * USUAL_CHANCE, before, chances)

    def of_row(self, first: int, stop: int, others: bool) -> list[list[int]]:
        """The best chain among one piece's matches, then any `others` nearly as good."""
        totals = self.totals[first:stop]
        rivals = (
            np.flatnonzero(totals >= 0.8 * totals.max())
            if others
            else totals.argmax(0, keepdims=True)
        )
        chains: list[list[int]] = []
        used: set[int] = set()
        for last in first + rivals[np.argsort(-totals[rivals], kind="stable")][:MOST_CHAINS]:
            chain = [int(last)]
            while self.before[chain[-1]] >= 0:
                chain.append(int(self.before[chain[-1]]))
            if used.isdisjoint(chain):
                chains.append(chain)
                used.update(chain)
        return chains


def whole_pieces(request: Request, matches: np.ndarray) -> np.ndarray:
    """For each match, the span of all its piece, in its shift."""
    spans = matches[:, :NUMBER].copy()
    spans[:, FIRST], spans[:, STOP] = 0, request.corpus.length[spans[:, ROW]]
    return spans


def _opening_matches(blocks: Blocks) -> np.ndarray:
    """Matches in the pieces, and the shifts, whose opening is that of the query."""
    request = blocks.request
    spans = rows_to_spans(request, request.rows, OPENING + 2 * int(blocks.stops[0]))
    spans = spans[np.argsort(-blocks.align(0, spans)[0], kind="stable")[:200]]
    paths = blocks.align(0, spans, trace=True)[2]
    spans = spans[np.where(paths < 0, OPENING, paths).min(axis=1) < OPENING]
    spans[:, STOP] = np.minimum(
        request.corpus.length[spans[:, ROW]], OPENING + 2 * len(request.string)
    )
    return blocks.matches(spans)


def find_chains(blocks: Blocks) -> tuple[Chains, bool]:
    """The chains, and whether any part of the collection went unscanned."""
    request, m = blocks.request, len(blocks.request.string)
    if request.query.at_start:
        return Chains.of(blocks, _opening_matches(blocks)), False
    if request.query.candidates == "all" or blocks.few:
        return Chains.of(blocks, blocks.matches(rows_to_spans(request, request.rows))), False
    chains = Chains.of(blocks, blocks.matches())
    if len(blocks.slices) == 1:
        return chains, True
    # The leaders are scanned whole, for the blocks in which no q-gram survived.
    matches = chains.matches
    rows, leaders = best_of_each(matches[:, ROW], chains.totals)
    order = np.argsort(-chains.totals[leaders] / request.corpus.length[rows] ** 0.5, kind="stable")
    order = order[np.cumsum(request.corpus.length[rows[order]]) < COMPLETED_PAIRS / m]
    spans = whole_pieces(request, matches[leaders[order]])
    return Chains.of(blocks, np.concatenate([matches, blocks.matches(spans)]), chains.chances), True


def decoy_score(blocks: Blocks, chains: Chains) -> float:
    """What the query scores in the leading piece with its runs of a few notes in reverse order.
    Speech, drums and trills are much the same that way, and music that is really there is not."""
    request = blocks.request
    leader = whole_pieces(request, chains.matches[[chains.totals.argmax()]])
    order = np.argsort(-(np.arange(len(request.string)) // DECOY_RUN), kind="stable")
    backwards = dataclasses.replace(request.pattern, pitch=request.pattern.pitch[order])
    decoy = Blocks(dataclasses.replace(request, pattern=backwards))
    found = Chains.of(decoy, decoy.matches(leader), chains.chances[::-1])
    return float(found.totals.max(initial=0))


def trace_chains(
    blocks: Blocks, matches: np.ndarray, pieces: list[list[list[int]]]
) -> list[Places]:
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

    run_all(trace, np.unique(links[:, NUMBER]).tolist(), blocks.request.cancel)
    shifts = matches[[chain[0] for chain in chains], SHIFT]
    cuts = np.cumsum([len(piece) for piece in pieces])[:-1]
    return list(map(Places, np.split(shifts, cuts), np.split(paths, cuts)))
