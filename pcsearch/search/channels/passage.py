"""The `passage` and `excerpt` channels: find written-out or flattened music, note for note.

The query is cut into blocks. Each block's q-grams vote for spans, a local LCS rescores them, and
the blocks' matches in a piece are chained. Only what matches counts, so a movement finds its
sonata and a whole score finds a clip. The two channels differ only in their odds, since a few
notes convince in another way than many.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pcsearch.search.channel import Channel, Turn
from pcsearch.search.channels.blocks import (
    BLOCK,
    ROW,
    SCORE,
    SHIFT,
    UNITS,
    Blocks,
)
from pcsearch.search.channels.chains import (
    MOST_CHANCE,
    USUAL_CHANCE,
    Chains,
    decoy_score,
    find_chains,
    trace_chains,
    whole_pieces,
    worth_of,
)
from pcsearch.search.channels.paths import EXACT
from pcsearch.search.matches import Matches, Places, best_of_each, chance_of_pieces
from pcsearch.search.request import SURELY_TUNE, Request
from pcsearch.search.weights import WEIGHTS

EFFORTS = (1, 8)  # of each round
SHORTEST = 40  # notes: a piece gains nothing by being shorter, and such a query is an excerpt


def _compress(nats: Any) -> Any:
    """Far above chance, each further nat says less."""
    return 10 * np.arcsinh(nats / 60)


def _match(blocks: Blocks) -> Matches:
    request, m = blocks.request, len(blocks.request.string)
    cost, (chains, cut) = WEIGHTS["passage"]["charges"], find_chains(blocks)
    matches = chains.matches
    # The less that a piece and the query could share, the more it means that they share this much.
    could_share = np.maximum(SHORTEST, np.minimum(request.corpus.length[matches[:, ROW]], m))
    nats = chains.totals * (np.clip(m, SHORTEST, BLOCK) / could_share) ** cost["overlap"]
    rows, leaders = best_of_each(matches[:, ROW], nats)
    level = min(chance_of_pieces(matches[:, ROW], matches[:, SHIFT], chains.totals), MOST_CHANCE)
    perfect = worth_of(blocks.most[0], chains.chances[0]) + cost["hurdle"] * USUAL_CHANCE
    decoy = 0.0
    if len(rows):
        leader = chains.totals.argmax()
        decoy = decoy_score(blocks, chains) * nats[leader] / max(1, chains.totals[leader])
    features = {
        "decoy": _compress(max(decoy, level)) - _compress(level),
        "block_chance": chains.chances.mean() / 10,
        "perfect": _compress(min(perfect, 90)),
        "told": min(blocks.most[0], 90) / 10,
        "length": np.log(np.clip(m, 8, 10_000)),
    }
    whole = np.isin(rows, matches[matches[:, SCORE] >= UNITS * blocks.most.sum() - 1, ROW])

    def places(wanted: np.ndarray) -> list[Places]:
        found = chains
        strong = matches[np.isin(matches[:, ROW], wanted) & (matches[:, SCORE] > clear)]
        if len(strong) and len(blocks.slices) == 1 and not request.query.at_start:
            _, best = best_of_each(strong[:, ROW] * 12 + strong[:, SHIFT], strong[:, SCORE])
            rest = matches[np.isin(matches[:, ROW], np.setdiff1d(wanted, strong[:, ROW]))]
            every = blocks.matches(whole_pieces(request, strong[best]), every=True)
            found = Chains.of(blocks, np.concatenate([rest, every]), chains.chances)
        bounds = np.searchsorted(found.matches[:, ROW], wanted[:, None] + np.arange(2))
        # A piece that fits only as well as chance has nothing that occurs again.
        real = np.isin(wanted, np.append(strong[:, ROW], rows[nats[leaders] > MOST_CHANCE + 15]))
        pieces = list(map(found.of_row, *bounds.T.tolist(), real.tolist()))
        return trace_chains(blocks, found.matches, pieces)

    # A piece that holds a short passage clearly is scanned whole in that shift, for the rest.
    clear = UNITS * max(0.7 * blocks.most[0], chains.chances[0] + 8)
    scores = _compress(nats[leaders])
    return Matches(rows, scores, places, cut, whole, chance=_compress(level), features=features)


def _rounds(request: Request) -> Iterator[Matches]:
    for effort in EFFORTS:
        blocks = Blocks(request, effort)
        yield (matches := _match(blocks))
        # A long query has q-grams enough to find any clean piece at once.
        if not matches.cut or (len(blocks.slices) > 2 and blocks.scans_noisy):
            return


def _turn(request: Request) -> Turn:
    if request.query.rank == "passage":
        return Turn.AT_ONCE
    if request.pattern.contour is not None:
        return Turn.NEVER
    # A line too long for `melody` is followed to its end only here.
    if request.tunefulness <= 0 or len(request.string) > EXACT.longest:
        return Turn.AT_ONCE
    return Turn.IN_DOUBT if request.tunefulness < SURELY_TUNE else Turn.NEVER


PASSAGE = Channel(
    "passage", lambda r: _turn(r) if len(r.string) > SHORTEST else Turn.NEVER, _rounds, "passage"
)
EXCERPT = Channel(
    "excerpt", lambda r: _turn(r) if len(r.string) <= SHORTEST else Turn.NEVER, _rounds, "passage"
)
