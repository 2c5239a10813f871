"""The `harmony` channel: a score, a clip or a recording finds another arrangement of its music."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pcsearch.harmony.scan import FINALISTS, MOST_SECONDS, PAIRS, Found, Scan
from pcsearch.harmony.tracing import trace_notes
from pcsearch.notes import Notes
from pcsearch.runtime.threads import run_all
from pcsearch.search.channel import Channel, Turn
from pcsearch.search.matches import Matches, Places
from pcsearch.search.request import Request

LEAST_SECONDS = 6
#: Among so few notes the channel costs little, and lists arrangements even beside a sure hit.
FEW_NOTES = 500_000
NATS = 8  # for a score that is e times as high


def _turn(request: Request) -> Turn:
    notes = request.pattern.notes
    if notes is None or not request.has_chords or request.query.at_start:
        return Turn.NEVER
    if np.ptp(notes.onset) < LEAST_SECONDS or request.is_speech:
        return Turn.NEVER
    return Turn.AT_ONCE if _at_hand(request).any() else Turn.IN_DOUBT


def _at_hand(request: Request) -> np.ndarray:
    """The pieces that are few enough to search at once: all, or else the recordings, or none."""
    for some in (request.allowed, request.allowed & request.corpus.transcribed):
        if request.corpus.length @ some <= FEW_NOTES:
            return some
    return np.zeros_like(request.allowed)


def _rounds(request: Request) -> Iterator[Matches]:
    notes, first, parts = request.pattern.notes, _at_hand(request), []
    assert notes is not None
    whole = request.query.candidates == "all"
    budgets = (1000 * PAIRS, 20 * FINALISTS) if whole else (PAIRS, FINALISTS)
    rest = request.allowed & ~first
    for some in [request.allowed] if whole else [rows for rows in (first, rest) if rows.any()]:
        parts.append(
            Scan(request.corpus, some, request.shifts, *budgets, request.cancel).find(notes)
        )
        cut = not whole and (len(request.rows) > FINALISTS or (some is first and rest.any()))
        if len((matches := _matches(request, notes, Found.joined(parts), cut)).rows):
            yield matches


def _matches(request: Request, notes: Notes, found: Found, cut: bool) -> Matches:
    kept = np.flatnonzero(found.scores >= 1)
    kept = kept[np.argsort(found.spans[kept, 0])]
    rows = found.spans[kept, 0]

    def trace(k: int) -> Places:
        path = trace_notes(request.corpus, found.spans[k], found.stretches[k], notes)
        return Places(found.spans[k, 3:], path[None])

    def places(wanted: np.ndarray) -> list[Places]:
        return run_all(trace, kept[np.searchsorted(rows, wanted)].tolist(), request.cancel)

    # Each kind of piece has its own chance level, so scores are given above it.
    chances = NATS * np.log1p(found.chances[kept])
    scores = NATS * np.log1p(found.scores[kept]) - chances
    shared = np.clip(found.seconds[kept], LEAST_SECONDS, min(np.ptp(notes.onset), MOST_SECONDS))
    features = {
        "decoy": chances,
        "rivals": NATS * np.log1p(found.rivals[kept]) - chances,
        "filled": np.minimum(found.scores[kept] / shared, 1.5),
        "seconds": np.log(np.clip(found.seconds[kept], 30, 1800)),
        "field": np.log(min(len(request.rows), FINALISTS)),  # few pieces make a poor decoy
    }
    return Matches(rows, scores, places, cut, features=features)


HARMONY = Channel("harmony", _turn, _rounds)
