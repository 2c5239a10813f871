"""One search: rank the pieces, turn the best into hits, and give a verdict."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.results import RIVALS, Hit, Results, verdict_of
from pcsearch.search import planner, registry
from pcsearch.search.calibration import odds_to_confidence
from pcsearch.search.candidates import best_rows
from pcsearch.search.hits import ranking_to_hits
from pcsearch.search.matches import Ranking
from pcsearch.search.request import Request

#: A hum's wider round costs ten times its first, too much for the last hits of so short a list.
SHORT_LIST = 150


def answer(request: Request) -> Results:
    query = request.query
    if query.at_start and not query.scores_are_odds:
        raise QueryError(
            f"rank={query.rank} scores whole pieces. Use at=start with the default ranker."
        )
    narrowed = _narrowed(request)
    every = rankings(narrowed)
    if (ranking := next(every, None)) is None:
        return Results((), query.rank, cut=False, ties=0, verdict="none")
    best, rivals = ranking.best(query.top), ranking.best(RIVALS)
    odds = ranking.scores if query.scores_are_odds else _second_opinion(request)[ranking.rows]
    confidence = odds_to_confidence(odds)
    hits = ranking_to_hits(request, ranking, best, ranking.scores[best], confidence[best])
    ties = int(np.count_nonzero(ranking.scores == ranking.top_score))
    whole = ranking.count_whole(rivals)
    if not query.scores_are_odds and hits and len(hits[0].matches) == len(request.string):
        whole = ties
    verdict = verdict_of(confidence[rivals].max(initial=0), whole)
    hits += _further_hits(narrowed, ranking, every)
    return Results(tuple(hits), query.rank, ranking.cut or narrowed is not request, ties, verdict)


def rankings(request: Request) -> Iterator[Ranking]:
    """By the ranker that the query names. Any after the first are wider."""
    if not len(request.rows):
        return
    if request.query.scores_are_odds:
        yield from planner.rankings(request)
    else:
        yield registry.PUBLISHED[request.query.rank](request)


def _further_hits(request: Request, first: Ranking, wider: Iterator[Ranking]) -> list[Hit]:
    """Make up a long `top=`. These come after all the others, so that asking changes none."""
    hits: list[Hit] = []
    listed, lowest = first.rows, first.scores.min(initial=np.inf)
    wanted = min(request.query.top, len(request.rows))
    if request.is_hum and wanted <= SHORT_LIST:
        return hits
    while len(listed) < wanted and (ranking := next(wider, None)) is not None:
        best = ranking.best(len(ranking.rows))
        best = best[~np.isin(ranking.rows[best], listed)][: wanted - len(listed)]
        odds = np.minimum(ranking.scores[best], np.nextafter(lowest, -np.inf))
        hits += ranking_to_hits(request, ranking, best, odds, odds_to_confidence(odds))
        listed, lowest = np.append(listed, ranking.rows[best]), odds.min(initial=lowest)
    return hits


def _narrowed(request: Request) -> Request:
    """With `candidates=N`, the search among the N pieces that the q-grams favour."""
    count, query = request.query.candidates, request.query
    if not isinstance(count, int) or count >= len(request.rows):
        return request
    index = "melody" if query.scores_are_odds and request.tunefulness > 0 else "passage"
    favoured = np.zeros_like(request.allowed)
    favoured[best_rows(request, index, count)] = True
    return request.among(favoured)


def _second_opinion(request: Request) -> np.ndarray:
    """A published score has no scale, so each row takes its odds from a quick `rank=passage`."""
    odds = np.full(len(request.corpus), -np.inf)
    query = dataclasses.replace(request.query, rank="passage", candidates=None)
    for ranking in planner.rankings(dataclasses.replace(request, query=query, quick=True)):
        odds[ranking.rows] = ranking.scores
    return odds
