"""Which hits of a search hold the same music, and which of them has the likeliest name.

Two hits are the same music if each piece has, somewhere and in order, enough runs of the notes
around the other's match. So an étude joins the complete set that was hit on that étude, but two
études never join through the set. Nothing is stored, so groups are right after every change.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from pcsearch.kernels.sharing import shared_runs
from pcsearch.results import Hit
from pcsearch.search.request import Request

#: The first hits are grouped, and later ones up to the last that has a chance of being right.
FIRST, GROUPED, LEAST_CONFIDENCE = 10, 100, 0.01
WINDOW, BEFORE = 384, 48  # notes, and how many of them come before the match
#: Two transcribed performances share few runs exactly, but other music shares almost none.
SHARE = 0.095
#: A short tune must share most of its runs, or this many, which is more than a common phrase has.
LEAST_RUNS, MOST = 24, 0.7


def grouped(
    request: Request, hits: Sequence[Hit], trust: Callable[[Hit], tuple]
) -> tuple[Hit, ...]:
    """The hits, each with its `group`: the id of the one in it that has the greatest `trust`."""
    likely = [k for k, hit in enumerate(hits[:GROUPED], 1) if hit.confidence >= LEAST_CONFIDENCE]
    some, corpus = hits[: max([FIRST, *likely])], request.corpus
    if len(some) < 2:
        return tuple(hits)
    found = np.flatnonzero(np.isin(corpus.id, ids := [hit.id for hit in some]))
    row_of = dict(zip(corpus.id[found].tolist(), found.tolist(), strict=True))
    rows = np.array([row_of[piece_id] for piece_id in ids])
    lengths = corpus.length[rows]
    matched = np.array([hit.matches[0][1] if hit.matches else 0 for hit in some])
    first = np.maximum(np.minimum(matched - BEFORE, lengths - WINDOW), 0)
    windows = np.column_stack([first, np.minimum(first + WINDOW, lengths)])
    shared = shared_runs(corpus.address["string"][rows], lengths, windows)
    own = shared.diagonal()[:, None]
    held = shared >= np.maximum(SHARE * own, np.clip(MOST * own, LEAST_RUNS / 4, LEAST_RUNS))
    members = {k: [k] for k in range(len(some))}
    for a, b in np.argwhere(np.triu(held & held.T, 1)).tolist():
        if members[a] is not members[b]:
            joined = members[a] + members[b]
            members |= dict.fromkeys(joined, joined)
    result = list(hits)
    for k, group in members.items():
        if len(group) > 1 and k == group[0]:
            leader = max((some[m] for m in sorted(group)), key=trust)
            for m in group:
                result[m] = dataclasses.replace(some[m], group=leader.id)
    return tuple(result)
