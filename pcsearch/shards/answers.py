"""The answers of several shards become the results of the whole."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence

from pcsearch.query import Query
from pcsearch.query.filters import Fields
from pcsearch.results import CONVINCING, Hit, Piece, Results, Verdict, fall_in_whole
from pcsearch.shards.shard import Answer


def fields_of(names: Iterable[str]) -> Fields:
    """Fields with these names, and no values."""
    return Fields([Piece(0, "", dict.fromkeys(names), {}, 0, 0.0)])


def combine(query: Query, answers: Sequence[Answer]) -> Results:
    if query.filters:  # refuses a field that no shard has
        fields_of(name for answer in answers for name in answer.fields).select(query)
    parts = [answer.results for answer in answers]
    if len(parts) == 1:
        return parts[0]
    if parts[0].verdict == "listing":
        listed = sorted((hit for part in parts for hit in part), key=lambda hit: hit.id)
        ties = sum(part.ties for part in parts)
        return dataclasses.replace(parts[0], hits=tuple(listed[: query.top]), ties=ties)

    fitted, total = query.scores_are_odds, sum(answer.note_count for answer in answers)
    ranked: list[tuple[Hit, int]] = []
    leaders = []
    for answer in answers:
        if answer.results:
            fall = fall_in_whole(answer.note_count, total)
            # The odds of a tune's family do not depend on the size of the store.
            own = [
                hit if whole else _lowered(hit, fall, fitted)
                for hit, whole in zip(answer.results, answer.whole_tunes, strict=True)
            ]
            ranked += zip(own, answer.digests, strict=True)
            first = own[0].score
            leaders += [
                (first, answer.results.ties),
                *((h.score, 1) for h in own if h.score > first),
            ]
    # As `store.corpus` orders its rows.
    ranked.sort(key=lambda it: (-it[0].score, it[1], it[0].path, it[0].title, it[0].id))
    hits = tuple(hit for hit, _ in ranked[: query.top])
    ties = sum(count for score, count in leaders if score == hits[0].score)
    fits = sum(len(hit.matches) == answers[0].query_notes for hit, _ in ranked) if fitted else 0
    many = max(ties, fits) > 1 or any(part.verdict == "ambiguous" for part in parts)
    verdict: Verdict = "ambiguous" if many else "none"
    if any(hit.confidence >= CONVINCING for hit in hits):
        verdict = "match"
    return Results(hits, parts[0].ranker, any(part.cut for part in parts), ties, verdict)


def _lowered(hit: Hit, fall: float, fitted: bool) -> Hit:
    """The hit with its log-odds less by `fall`. A published score stays as it is."""
    if not fall:
        return hit
    odds = hit.confidence * math.exp(-fall)
    confidence = odds / (odds + 1 - hit.confidence)
    return dataclasses.replace(hit, score=hit.score - fall * fitted, confidence=confidence)
