"""One search: run a ranker, and turn its best pieces into hits."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.ranking import auto, baselines, melody, papers, passage
from pcsearch.ranking.candidates import best_rows
from pcsearch.ranking.confidence import odds_to_confidence
from pcsearch.ranking.hits import rows_to_hits
from pcsearch.ranking.job import Job, Ranking
from pcsearch.results import CONVINCING, Results, Verdict

Ranker = Callable[[Job], Ranking]

RANKERS: dict[str, Ranker] = {
    "auto": auto.rank,
    "passage": passage.rank,
    "melody": melody.rank,
    **dict.fromkeys(("lcs", "si", "sk", "sy", "sd"), papers.rank),
    **dict.fromkeys(("sbdg", "sbdl"), baselines.rank),
}


def search(job: Job) -> Results:
    name, fitted = job.query.rank, job.query.scores_are_odds
    if job.query.at_start and not fitted:
        raise QueryError(f"rank={name} scores whole pieces. Use at=start with the default ranker.")
    if not len(job.rows):
        return Results((), name, cut=False, ties=0, verdict="none")
    narrowed = _narrowed(job)
    ranking = RANKERS[name](narrowed)
    best = ranking.best(job.query.top)
    rows, scores = ranking.rows[best], ranking.scores[best]
    confidence = odds_to_confidence(scores if fitted else _second_opinion(job, rows))
    hits = rows_to_hits(job, rows, scores, confidence, ranking.places(rows)) if len(rows) else ()
    ties = int(np.count_nonzero(ranking.scores == ranking.top_score))
    verdict: Verdict = "ambiguous" if max(ranking.fits, ties) > 1 else "none"
    if confidence.max(initial=0) >= CONVINCING:
        verdict = "match"
    return Results(hits, name, ranking.cut or narrowed is not job, ties, verdict)


def _narrowed(job: Job) -> Job:
    """With `candidates=N`, the search among the N pieces that the q-grams favour."""
    count = job.query.candidates
    if not isinstance(count, int) or count >= len(job.rows):
        return job
    tune = job.query.rank == "melody" or (job.query.rank == "auto" and job.tunefulness > 0)
    allowed = np.zeros_like(job.allowed)
    allowed[best_rows(job, "melody" if tune and not job.has_chords else "passage", count)] = True
    notes_cut = job.note_count - int(job.corpus.length @ allowed)
    return dataclasses.replace(job, allowed=allowed, notes_cut=notes_cut)


def _second_opinion(job: Job, rows: np.ndarray) -> np.ndarray:
    """A published score has no scale, so its hits take their odds from `passage`."""
    odds = np.full(len(job.corpus), -np.inf)
    query = dataclasses.replace(job.query, candidates=None, top=10)
    ranking = passage.rank_once(dataclasses.replace(job, query=query), effort=0.4)
    odds[ranking.rows] = ranking.scores
    return odds[rows]
