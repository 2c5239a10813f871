"""Rankings without hits: ids and scores alone, and one scan for many divisors."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from pcsearch.index import Index
from pcsearch.query import Query
from pcsearch.search.searcher import Searcher

_EVERY = 10**9


def scan_of(query: Query) -> tuple[object, ...] | None:
    """Equal for options that differ only in the divisor. None if a search is needed."""
    from pcsearch.search.published import subsequences
    from pcsearch.search.registry import PUBLISHED

    if query.scores_are_odds or query.at_start or isinstance(query.candidates, int):
        return None
    if query.pattern is None and query.file is None and query.like is None:
        return None
    narrowing = (query.filters, query.note_range, query.time_range)
    scored = (PUBLISHED[query.rank], query.window, query.transpose)
    # The baselines have no divisor, and share nothing.
    own = PUBLISHED[query.rank] is not subsequences.rank and query.text
    return own, query.file, query.like, *scored, *narrowing


def scan(index: Index, queries: Sequence[Query]) -> list[list[int]]:
    """The ids that `Index.search` would give for each of some queries with one `scan_of`."""
    from pcsearch.search.published.subsequences import divisors
    from pcsearch.search.registry import PUBLISHED

    query = queries[0]
    alone = all(other.text == query.text for other in queries)
    if not alone:
        plain = "sd" if query.window else "lcs"
        query = dataclasses.replace(query, rank=plain, y=None, top=_EVERY)
    with Searcher(index.store).request(query) as (_, request):
        if request is None or not len(request.rows):
            return [[] for _ in queries]
        ranking, corpus = PUBLISHED[query.rank](request), request.corpus
    ids, lengths = corpus.id[ranking.rows], corpus.length[ranking.rows]
    if alone:
        return [ids[ranking.best(query.top)].tolist()] * len(queries)
    divided = (ranking.scores / divisors(q.rank, q.y, lengths) for q in queries)
    return [
        ids[dataclasses.replace(ranking, scores=np.asarray(scores)).best(q.top)].tolist()
        for q, scores in zip(queries, divided, strict=True)
    ]
