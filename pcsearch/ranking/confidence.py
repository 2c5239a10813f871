"""One scale for all channels: the log-odds that a piece is one that the user is looking for."""

from __future__ import annotations

import numpy as np

from pcsearch.ranking.job import Job, best_of_each
from pcsearch.ranking.weights import WEIGHTS


def chance_level(scores: np.ndarray, rank: int) -> float:
    """The score at that rank, far enough down to be chance. With few scores, a low one of them."""
    if not len(scores):
        return 0.0
    rank = min(rank, 2 * len(scores) // 3)
    return float(-np.partition(-scores, rank)[rank])


def chance_of_pieces(rows: np.ndarray, shifts: np.ndarray, scores: np.ndarray) -> float:
    """What a piece scores by chance. Each shift counts, so that even a lone piece has rivals."""
    return chance_level(scores[best_of_each(rows * 12 + shifts, scores)[1]], 25)


def log_length(job: Job, most: int) -> float:
    """The query's length as a fact, held to the range in which there were queries to fit on."""
    return float(np.log(min(max(len(job.string), 8), most)))


def to_odds(
    job: Job, channel: str, scores: np.ndarray, *facts: float
) -> tuple[np.ndarray, np.ndarray]:
    """Log-odds from a channel's scores and its facts about this search, and the cues used."""
    size = np.log(max(job.note_count + job.notes_cut, 1000) / 1e6)
    cues = np.tile([0, *facts, size, job.tunefulness, 1], (len(scores), 1))
    cues[:, 0] = scores
    return (cues * WEIGHTS["odds"][channel]).sum(axis=1), cues


def odds_to_confidence(odds: np.ndarray) -> np.ndarray:
    return 0.5 + np.tanh(odds / 2) / 2
