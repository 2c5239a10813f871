"""The `auto` ranker: run the channels that suit the query, and merge them on one scale."""

from __future__ import annotations

import dataclasses

import numpy as np

from pcsearch.ranking import melody, passage
from pcsearch.ranking.job import Job, Ranking, merge
from pcsearch.ranking.occurrences import LONGEST

SURE = 3.0  # log-odds at which the likelier channel needs no second opinion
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
    in_doubt = ranking.top_score < SURE and job.tunefulness > -CLEAR and ranking.fits <= 100
    if in_doubt or (first is melody and len(job.string) > LONGEST):
        return merge([ranking, second.rank(job)])
    return ranking
