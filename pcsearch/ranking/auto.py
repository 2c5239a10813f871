"""The `auto` ranker: run the channels that suit the query, and merge them on one scale."""

from __future__ import annotations

import dataclasses

import numpy as np

from pcsearch.ranking import melody, passage
from pcsearch.ranking.job import ANYWHERE, Job, Ranking, merge
from pcsearch.ranking.occurrences import LONGEST

SURE = 3.0  # log-odds at which the likelier channel needs no second opinion
SECOND = 0.3  # log-odds that the other channel loses for each nat against its kind of query
CLEAR = 6.0  # nats against being a tune at which `melody` is not worth trying


def rank(job: Job) -> Ranking:
    if job.pattern.contour is not None:
        return melody.rank(job)
    if job.has_chords:
        # A piece that shares one voice is at best an arrangement or a quotation, so its odds stay
        # below even, behind those of any convincing match of all the voices.
        voices = merge(melody.outer_voices(job))
        capped = np.minimum(voices.scores - 4, -np.logaddexp(0, 1 - voices.scores / 8))
        return merge([passage.rank(job), dataclasses.replace(voices, scores=capped, fits=0)])
    first, second = (melody, passage) if job.tunefulness > 0 else (passage, melody)
    ranking = first.rank(job)
    in_doubt = ranking.top_score < SURE and job.tunefulness > -CLEAR and ranking.fits <= ANYWHERE
    if not in_doubt and (first is passage or len(job.string) <= LONGEST):
        return ranking
    other = second.rank(dataclasses.replace(job, quick=job.quick or abs(job.tunefulness) > 2))
    lowered = other.scores - SECOND * abs(job.tunefulness)
    return merge([ranking, dataclasses.replace(other, scores=lowered)])
