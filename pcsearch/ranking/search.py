"""One search: run a ranker, and turn its best pieces into hits."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.ranking import auto, melody, papers, passage
from pcsearch.ranking.hits import rows_to_hits
from pcsearch.ranking.job import Job, Ranking
from pcsearch.results import CONVINCING, Results

RANKERS: dict[str, Callable[[Job], Ranking]] = {
    "auto": auto.rank,
    "passage": passage.rank,
    "melody": melody.rank,
    **dict.fromkeys(("lcs", "si", "sk", "sy", "sd"), papers.rank),
}


def search(job: Job) -> Results:
    name = job.query.rank
    if name not in RANKERS:
        raise QueryError(f"There is no ranker {name}.")
    if not len(job.rows):
        return Results((), name, cut=False, ties=0, verdict="none")
    ranking = RANKERS[name](job)
    best = ranking.best(job.query.top)
    rows, scores = ranking.rows[best], ranking.scores[best]
    confidence = 1 / (1 + np.exp(-(scores - np.log(job.note_count) - 12) / 3))
    hits = rows_to_hits(job, rows, scores, confidence, ranking.places(rows))
    ties = int((ranking.scores == scores[0]).sum()) if hits else 0
    verdict = "match" if confidence.max(initial=0) >= CONVINCING else "none"
    return Results(hits, name, ranking.cut, ties, verdict)
