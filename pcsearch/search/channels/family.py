"""The `family` channel: rank single-line pieces as variants of a whole tune.

Two variants may have drifted far apart and still both resemble a third. So the closest pieces join
the query, one at a time, and a piece is scored by its likeness to them all.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pcsearch.kernels import variants
from pcsearch.runtime.threads import run_all, share_out
from pcsearch.search.candidates import best_rows
from pcsearch.search.channel import Channel, Turn
from pcsearch.search.channels.melody import melody_turn
from pcsearch.search.matches import Matches, Places, chance_level
from pcsearch.search.request import Request
from pcsearch.search.weights import WEIGHTS

NOTES = range(20, 601)  # of a whole tune
PAIRS = 1e7  # of notes, in the first comparison
KIN, CIRCLE = 5, 100  # how many pieces join the query, from among how many of the closest
SCALE = 20  # of a score, for a likeness of 1


def _turn(request: Request) -> Turn:
    whole_tune = len(request.string) in NOTES and (request.string >= 0).all()
    return melody_turn(request) if whole_tune and not request.query.at_start else Turn.NEVER


def _rounds(request: Request) -> Iterator[Matches]:
    """Single lines of about the query's length: all of them, or those that q-grams favour."""
    corpus, m = request.corpus, len(request.string)
    alike = request.among(corpus.single_line & (corpus.length < 3 * m) & (3 * corpus.length > m))
    most = len(corpus) if request.query.candidates == "all" else int(PAIRS / m**2)
    if len(alike.rows):
        yield _compare(request, np.sort(best_rows(alike, "melody", most)))


def _query_tune(request: Request) -> np.ndarray:
    pattern, pitch = request.pattern, request.pattern.heights()
    pitch += (66 - int(pitch.mean())) // 12 * 12
    beat = None if pattern.notes is None else pattern.notes.beat
    downbeat = np.zeros(len(pitch), bool) if beat is None else beat == 0
    return variants.describe_tune(pitch, pattern.gap.copy(), downbeat)


def _compare(request: Request, rows: np.ndarray) -> Matches:
    corpus, cost = request.corpus, WEIGHTS["family"]["charges"]
    pieces = corpus.voices
    weights = np.array([cost[name] for name in variants.WEIGHTS], np.float32)

    def compare(tune: np.ndarray, some: np.ndarray, stride: int = 1) -> list[np.ndarray]:
        order = np.argsort(corpus.length[some], kind="stable")
        some, back = some[order], np.argsort(order)

        def work(batch: slice) -> tuple:
            return variants.compare_tunes(tune, pieces, some[batch], stride, weights)

        parts = run_all(work, share_out(corpus.length[some] * len(tune), 1e7), request.cancel)
        return [np.concatenate(column)[back] for column in zip(*parts, strict=True)]

    direct, shifts, paths = compare(
        _query_tune(request), rows, 1 if request.query.transpose else 12
    )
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

    def places(wanted: np.ndarray) -> list[Places]:
        return [Places(shifts[k : k + 1], paths[k : k + 1]) for k in np.searchsorted(rows, wanted)]

    matched = (paths >= 0).mean(axis=1)
    found = matched > 0
    features = {
        "direct": SCALE * direct[found],
        "matched": matched[found],
        # A family is no evidence that the query belongs to it, but the query's closest tune is.
        "closest": SCALE * min(direct.max(), 0.6),
        "shortness": 1 / len(request.string),
    }
    chance = SCALE * chance_level(direct, 50)
    return Matches(rows[found], SCALE * likeness[found], places, chance=chance, features=features)


FAMILY = Channel("family", _turn, _rounds, "melody")
