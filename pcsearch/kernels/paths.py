"""What speaks for a path through the voice graph being the tune that a user meant."""

from __future__ import annotations

import enum
from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.voices import (
    EDGES,
    MAX_COST,
    NAT,
    edge_back,
    edge_cost,
    note_pitch,
    starts_chord,
)


class Cue(enum.IntEnum):
    """The columns of `describe_paths`. A kernel indexes by `.value`, as numba 0.62 needs."""

    WRONG = 0  # notes of another pitch class than the query's
    UNMATCHED_ENDS = 1
    UNMATCHED_INSIDE = 2
    BROKEN = 3  # steps that are not one edge
    EDGE_COST = 4
    WORST_EDGE = 5
    OWN_COST = 6  # how unlike melody the notes are, whichever edge reaches them
    FIRST_OWN_COST = 7
    LEAPS = 8  # steps that an octave would shorten
    WIDE_LEAPS = 9
    RANGE = 10
    TOP_NOTES = 11
    UNEVEN = 12  # how much neighbouring lengths differ
    IRREGULAR = 13  # and how far their ratios are from simple ones
    HASTY = 14
    SLOW = 15
    OFF_RHYTHM = 16  # against the query's lengths
    OFF_TEMPO = 17
    OCTAVES = 18  # steps in another octave than the query's
    OPENS_PIECE = 19
    DEPTH = 20  # log of the notes before it
    AFTER_PAUSE = 21
    AFTER_SILENCE = 22  # a movement has just begun
    LONG_LAST = 23


CUES = tuple(cue.name.lower() for cue in Cue)
_RATIOS = np.log(np.array([1.0, 2.0, 3.0, 4.0, 1.5]))


@inline
def _off_simple(ratio: float) -> float:
    off = abs(ratio - _RATIOS[0])
    for k in range(1, len(_RATIOS)):
        off = min(off, abs(ratio - _RATIOS[k]) + 0.04 * k)
    return min(off, 0.3)


@inline
def _opening(graph: Any, onset: Any, duration: Any, first: int, cue: np.ndarray) -> None:
    """Tunes that people remember tend to start a piece, a movement or a phrase."""
    chords, pause, silence = 0, -1.0, 0.0
    for j in range(first, max(-1, first - 48), -1):
        if starts_chord(graph[j]):
            gap = 8.0 if j == 0 else (np.int64(onset[j]) - np.int64(onset[j - 1])) / 1000
            pause = gap if pause < 0 else pause
            quiet = gap - (min(duration[j - 1], 1500) / 1000 if j else 0)
            silence = max(silence, min(1.0, max(0.0, (quiet - 0.5) / 2.5)) / (1 + chords / 6))
            chords += 1
    cue[Cue.OPENS_PIECE.value], cue[Cue.DEPTH.value] = (
        (first < 48) / (1 + chords / 6),
        np.log(first + 20.0),
    )
    cue[Cue.AFTER_PAUSE.value], cue[Cue.AFTER_SILENCE.value] = (
        np.log(min(max(pause, 0.1), 4.0)),
        silence,
    )


@kernel
def describe_paths(pieces: Any, spans: np.ndarray, paths: np.ndarray, tune: Any) -> np.ndarray:
    """cues[path, CUES]. `tune` is the query's pitches, whether their octaves are known, and gaps.

    Wrong notes, once counted, are struck from `paths`.
    """
    wanted, octave, gaps = tune
    cues, paces = np.zeros((len(paths), len(CUES))), np.empty(len(wanted))
    for s in range(len(paths)):
        row, cue, length = spans[s, 0], cues[s], pieces[2][spans[s, 0]]
        graph = array_at(pieces[0][row], length, np.uint64)
        onset = array_at(pieces[1][row], length, np.uint32)
        duration = array_at(pieces[3][row], length, np.uint16)
        before, low, high, timed, steps, last_gap, all_gaps = -1, 127, 0, 0, 0, np.nan, 0.0
        for i in range(len(wanted)):
            j = paths[s, i]
            if j < 0:
                continue
            pitch = note_pitch(graph[j])
            low, high = min(low, pitch), max(high, pitch)
            cue[Cue.TOP_NOTES.value] += j + 1 == length or starts_chord(graph[j + 1])
            if before < 0:
                cue[Cue.UNMATCHED_ENDS.value], cue[Cue.FIRST_OWN_COST.value] = (
                    i,
                    edge_cost(graph[j], 0) / NAT * (j > 4),
                )
                _opening(graph, onset, duration, j, cue)
                before = i
                continue
            k, cost = paths[s, before], MAX_COST
            for edge in range(EDGES):
                cost = edge_cost(graph[j], edge) if edge_back(graph[j], edge) == j - k else cost
            if cost == MAX_COST:
                cue[Cue.BROKEN.value] += 1
            else:
                cue[Cue.EDGE_COST.value], cue[Cue.WORST_EDGE.value] = (
                    cue[Cue.EDGE_COST.value] + cost / NAT,
                    max(cue[Cue.WORST_EDGE.value], cost / NAT),
                )
            cue[Cue.UNMATCHED_INSIDE.value], cue[Cue.OWN_COST.value] = (
                cue[Cue.UNMATCHED_INSIDE.value] + i - before - 1,
                cue[Cue.OWN_COST.value] + edge_cost(graph[j], 0) / NAT,
            )
            step = pitch - note_pitch(graph[k])
            if octave[i] and octave[before]:
                off = step - (wanted[i] - wanted[before])
                cue[Cue.OCTAVES.value] += abs(off) > 6
            else:
                cue[Cue.LEAPS.value], cue[Cue.WIDE_LEAPS.value] = (
                    cue[Cue.LEAPS.value] + (abs(step) > 7),
                    cue[Cue.WIDE_LEAPS.value] + (abs(step) > 12),
                )
            gap = np.log(max(float(onset[j]) - float(onset[k]), 30.0) / 1000)
            all_gaps, steps = all_gaps + gap, steps + 1
            if i == before + 1 and gaps[before] > 0:
                paces[timed], timed = gap - np.log(gaps[before]), timed + 1
            elif i == before + 1 and not np.isnan(last_gap):
                cue[Cue.UNEVEN.value] += min(abs(gap - last_gap), 1.5)
                cue[Cue.IRREGULAR.value] += _off_simple(abs(gap - last_gap))
            before, last_gap = i, gap if i == before + 1 else np.nan
        if before < 0:
            continue
        cue[Cue.UNMATCHED_ENDS.value] += len(wanted) - 1 - before
        cue[Cue.RANGE.value], typical = max(0, high - low - 12) / 12, all_gaps / max(1, steps)
        cue[Cue.HASTY.value], cue[Cue.SLOW.value] = (
            max(0.0, -1.7 - typical),
            max(0.0, typical + 0.7),
        )
        cue[Cue.LONG_LAST.value] = max(
            -1.0, min(1.5, np.log(duration[paths[s, before]] / 1000 + 0.05) - typical)
        )
        for i in range(len(wanted)):
            j = paths[s, i]
            if j >= 0 and wanted[i] >= 0 and (note_pitch(graph[j]) - wanted[i] - spans[s, 3]) % 12:
                cue[Cue.WRONG.value], paths[s, i] = cue[Cue.WRONG.value] + 1, -1
        tempo = 0.0
        for t in range(timed):
            tempo += paces[t] / timed
        for t in range(timed):
            cue[Cue.OFF_RHYTHM.value] += min(abs(paces[t] - paces[max(0, t - 1)]), 0.8)
            cue[Cue.OFF_TEMPO.value] += min(abs(paces[t] - tempo), 0.8)
    return cues
