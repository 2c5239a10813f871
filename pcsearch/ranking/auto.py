"""The `auto` ranker: run the channels that suit the query, and merge them on one scale."""

from __future__ import annotations

import numpy as np

from pcsearch.ranking import melody, passage
from pcsearch.ranking.job import Job, Ranking


def rank(job: Job) -> Ranking:
    pattern = job.pattern
    chords = len(np.unique(pattern.chord)) < len(pattern)
    return passage.rank(job) if chords or len(pattern) > 40 else melody.rank(job)
