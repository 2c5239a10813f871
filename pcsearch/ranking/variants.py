"""Tune families: rank single-line pieces as variants of a whole tune.

Two variants may have drifted far apart and still both resemble a third. So the closest pieces join
the query, one at a time, and a piece is scored by its likeness to them all.
"""

from __future__ import annotations

import numpy as np

from pcsearch.kernels import variants
from pcsearch.ranking.job import Job, Place, Ranking
from pcsearch.ranking.weights import WEIGHTS
from pcsearch.runtime.threads import run_all, share_out

NOTES = range(20, 601)  # of a whole tune
PAIRS = 1e7  # of notes, in the first comparison
KIN, CIRCLE = 5, 100  # how many pieces join the query, from among how many of the closest


def candidates(job: Job, favoured: np.ndarray) -> np.ndarray:
    """Single lines of about the query's length: all of them, or `favoured` rows first."""
    corpus, m = job.corpus, len(job.string)
    if m not in NOTES or job.query.at_start or (job.string < 0).any():
        return job.rows[:0]
    alike = job.allowed & corpus.single_line & (corpus.length < 3 * m) & (3 * corpus.length > m)
    rows, most = np.flatnonzero(alike), job.wanted(PAIRS / m**2)
    if job.query.candidates == "all" or len(rows) <= most:
        return rows
    far = np.abs(np.log(corpus.length[rows] / m)) - 10 * np.isin(rows, favoured)
    return np.sort(rows[np.argsort(far, kind="stable")[:most]])


def _query_tune(job: Job) -> np.ndarray:
    pattern, pitch = job.pattern, job.pattern.heights()
    pitch += (66 - int(pitch.mean())) // 12 * 12
    beat = None if pattern.notes is None else pattern.notes.beat
    downbeat = np.zeros(len(pitch), bool) if beat is None else beat == 0
    return variants.describe_tune(pitch, pattern.gap.copy(), downbeat)


def rank(job: Job, rows: np.ndarray) -> Ranking:
    corpus, cost = job.corpus, WEIGHTS["variants"]
    pieces = corpus.voices
    weights = np.array([cost[name] for name in variants.WEIGHTS], np.float32)

    def compare(tune: np.ndarray, some: np.ndarray, stride: int = 1) -> list[np.ndarray]:
        order = np.argsort(corpus.length[some], kind="stable")
        some, back = some[order], np.argsort(order)

        def work(batch: slice) -> tuple:
            return variants.compare_tunes(tune, pieces, some[batch], stride, weights)

        parts = run_all(work, share_out(corpus.length[some] * len(tune), 1e7), job.cancel)
        return [np.concatenate(column)[back] for column in zip(*parts, strict=True)]

    direct, shifts, paths = compare(_query_tune(job), rows, 1 if job.query.transpose else 12)
    circle = np.argsort(-direct, kind="stable")[:CIRCLE]
    total, voices, joined = direct[circle], np.ones(len(circle)), np.zeros(len(circle), bool)
    for _ in range(KIN):
        waiting = np.where(joined, -np.inf, total / voices)
        new = waiting.argmax()
        if waiting[new] < cost["kin"]:
            break
        others = np.arange(len(circle)) != new
        total = (
            total
            + others * compare(variants.stored_tune(pieces, rows[circle[new]]), rows[circle])[0]
        )
        voices, joined[new] = voices + others, True
    likeness = direct.copy()
    # A piece that is nearly the query itself stays ahead of its family's most typical member.
    likeness[circle] = np.maximum(total / voices, direct[circle] - cost["lead"])

    def places(wanted: np.ndarray) -> list[list[Place]]:
        return [[Place(int(shifts[k]), paths[k])] for k in np.searchsorted(rows, wanted)]

    found = (paths >= 0).any(axis=1)
    odds = cost["slope"] * (likeness - cost["even"] - cost["short"] / len(job.string))
    return Ranking(rows[found], odds[found], places)
