"""The answers of several shards become the results of the whole."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence

from pcsearch.query import Query
from pcsearch.query.filters import Fields
from pcsearch.results import RIVALS, Hit, Piece, Results, verdict_of
from pcsearch.search.words.scoring import word_results
from pcsearch.shards.shard import Answer

#: A hit needs less evidence in a part of a collection than in the whole. Its log-odds fall by this
#: much for each nat between their sizes. `tools.check.cluster` measures it.
SIZE_SLOPE = 0.65


def size_correction(part: int, whole: int) -> float:
    """What log-odds from a store of so many notes lose in a collection of more."""
    return SIZE_SLOPE * math.log(max(whole, 1) / max(part, 1))


def fields_of(names: Iterable[str]) -> Fields:
    """Fields with these names, and no values."""
    return Fields([Piece(0, "", dict.fromkeys(names), {}, 0, 0.0)])


def combine(query: Query, answers: Sequence[Answer]) -> Results:
    if query.filters:  # refuses a field that no shard has
        fields_of(name for answer in answers for name in answer.fields).select(query)
    parts = [answer.results for answer in answers]
    if len(parts) == 1:
        return parts[0]
    if parts[0].ranker == "words":
        best = sorted((hit for part in parts for hit in part), key=lambda h: (-h.score, h.id))
        return word_results(best[: query.top], sum(part.ties for part in parts))
    if parts[0].verdict == "listing":
        listed = sorted((hit for part in parts for hit in part), key=lambda hit: hit.id)
        ties = sum(part.ties for part in parts)
        return dataclasses.replace(parts[0], hits=tuple(listed[: query.top]), ties=ties)

    fitted, total = query.scores_are_odds, sum(answer.note_count for answer in answers)
    ranked: list[tuple[Hit, int]] = []
    leaders = []
    for answer in answers:
        if answer.results:
            fall = size_correction(answer.note_count, total)
            own = [_lowered(hit, fall, fitted) for hit in answer.results]
            ranked += zip(own, answer.digests, strict=True)
            leaders.append((own[0].score, answer.results))
    # As `store.corpus` orders its rows.
    ranked.sort(key=lambda it: (-it[0].score, it[1], it[0].path, it[0].title, it[0].id))
    hits = tuple(hit for hit, _ in ranked[: query.top])
    leading = [part for score, part in leaders if score == hits[0].score]
    ties, rivals = sum(part.ties for part in leading), [hit for hit, _ in ranked[:RIVALS]]
    whole = sum(len(hit.matches) == answers[0].query_notes for hit in rivals) if fitted else 0
    whole += 2 * any(part.verdict == "ambiguous" for part in leading)
    verdict = verdict_of(max((hit.confidence for hit in rivals), default=0), whole)
    return Results(hits, parts[0].ranker, any(part.cut for part in parts), ties, verdict)


def _lowered(hit: Hit, fall: float, fitted: bool) -> Hit:
    """The hit with its log-odds less by `fall`. A published score stays as it is."""
    if not fall:
        return hit
    odds = hit.confidence * math.exp(-fall)
    confidence = odds / (odds + 1 - hit.confidence)
    return dataclasses.replace(hit, score=hit.score - fall * fitted, confidence=confidence)
