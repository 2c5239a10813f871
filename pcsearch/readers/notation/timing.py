"""Bars in playing order, to `Notes`: ties join, grace notes get a place, beats become seconds."""

from __future__ import annotations

import operator

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.readers.notation.bars import Bar, Join, check_notes

#: Quarter notes a minute, until the score says.
DEFAULT_TEMPO = 120
#: In quarter notes: the most that one grace note takes, and the longest gap in a marked tie.
_GRACE = 0.125
_TIE_GAP = 4
_NOISE = 1e-4


def bars_to_notes(*voices: list[Bar]) -> Notes:
    """The voices all start together, and share their tempo marks."""
    check_notes(sum(len(bar.notes) for bars in voices for bar in bars))
    rows = [row for bars in voices for row in _join_ties(bars)]
    if not rows:
        raise ReadError("The score has no pitched notes.")
    start, end, pitch, part, bar, beat, grace = table = np.array(rows, np.float64).T
    if not np.isfinite(end).all():
        raise ReadError("A note has an impossible length.")
    if grace.any():
        _place_graces(start, end, part, grace)
    onset, release = _quarters_to_seconds(table[:2], voices)
    lead = min(onset.min(), 0)
    return Notes.of(
        pitch, onset - lead, release - onset, part=part, bar=bar, beat=beat, notated=True
    )


def _join_ties(bars: list[Bar]) -> list[list[float]]:
    rows: list[list[float]] = []
    waiting: dict[tuple[int, int], list[list[float]]] = {}
    now = 0.0
    for bar in bars:
        for note in sorted(bar.notes, key=operator.attrgetter("offset")):
            start = now + note.offset
            key = (note.part, note.pitch)
            row = None
            if note.join is not Join.NEVER and (ties := waiting.get(key)):
                gap = _TIE_GAP if note.join is Join.MARKED else _NOISE
                # Two voices of a part may hold one pitch, but no more than a few.
                ties[:] = [tie for tie in ties[-4:] if tie[1] >= start - gap]
                ended = [tie for tie in ties if tie[1] <= start + _NOISE]
                if ended or (ties and note.join is Join.MARKED):
                    row = (ended or ties)[-1]
                    ties[:] = [tie for tie in ties if tie is not row]
                    row[1] = max(row[1], start + note.length)
            if row is None:
                row = [start, start + note.length, note.pitch, note.part, bar.number]
                row += (bar.beat + note.offset, note.grace)
                rows.append(row)
            if note.tied:
                waiting.setdefault(key, []).append(row)
        now += bar.length
    return rows


def _place_graces(start: np.ndarray, end: np.ndarray, part: np.ndarray, grace: np.ndarray) -> None:
    """Move grace notes just before their beat, and after the part's previous note."""
    apart = start.max() - start.min() + 1e4
    place = np.round(start + part * apart, 5)
    onsets, group = np.unique(place, return_inverse=True)
    count = np.zeros(len(onsets))
    np.maximum.at(count, group, grace)
    room = np.diff(onsets, prepend=-apart) / 2
    which = np.flatnonzero(grace)
    run = group[which]
    step = np.minimum(_GRACE, room[run] / count[run])
    held = end[which] > start[which]  # tied to its main note
    start[which] -= (count[run] - grace[which] + 1) * step
    end[which] = np.where(held, end[which], start[which] + step)


def _quarters_to_seconds(quarters: np.ndarray, voices: tuple[list[Bar], ...]) -> np.ndarray:
    tempos: dict[float, float] = {0: DEFAULT_TEMPO}
    for bars in voices:
        now = 0.0
        for bar in bars:
            for offset, tempo in bar.tempos:
                if 1 <= tempo <= 10_000:
                    tempos[max(0, now + offset)] = tempo
            now += bar.length
    if len(tempos) == 1:
        return quarters * (60 / tempos[0])
    starts, rates = np.array(sorted(tempos.items()), np.float64).T
    pace = 60 / rates
    elapsed = np.concatenate([[0], np.cumsum(np.diff(starts) * pace[:-1])])
    span = np.maximum(np.searchsorted(starts, quarters, side="right") - 1, 0)
    return elapsed[span] + (quarters - starts[span]) * pace[span]
