"""What speaks for a path through the voice graph being the tune that a user meant."""

from __future__ import annotations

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

CUES = (
    "wrong",  # notes of another pitch class than the query's
    "unmatched_ends",
    "unmatched_inside",
    "broken",  # steps that are not one edge
    "edge_cost",
    "worst_edge",
    "own_cost",  # how unlike melody the notes are, whichever edge reaches them
    "first_own_cost",
    "leaps",  # steps that an octave would shorten
    "wide_leaps",
    "range",
    "top_notes",
    "uneven",  # how much neighbouring lengths differ
    "irregular",  # and how far their ratios are from simple ones
    "hasty",
    "slow",
    "off_rhythm",  # against the query's lengths
    "off_tempo",
    "octaves",  # steps in another octave than the query's
    "opens_piece",
    "depth",  # log of the notes before it
    "after_pause",
    "after_silence",  # a movement has just begun
    "long_last",
)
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
    cue[19], cue[20] = (first < 48) / (1 + chords / 6), np.log(first + 20.0)
    cue[21], cue[22] = np.log(min(max(pause, 0.1), 4.0)), silence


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
            cue[11] += j + 1 == length or starts_chord(graph[j + 1])
            if before < 0:
                cue[1], cue[7] = i, edge_cost(graph[j], 0) / NAT * (j > 4)
                _opening(graph, onset, duration, j, cue)
                before = i
                continue
            k, cost = paths[s, before], MAX_COST
            for edge in range(EDGES):
                cost = edge_cost(graph[j], edge) if edge_back(graph[j], edge) == j - k else cost
            if cost == MAX_COST:
                cue[3] += 1
            else:
                cue[4], cue[5] = cue[4] + cost / NAT, max(cue[5], cost / NAT)
            cue[2], cue[6] = cue[2] + i - before - 1, cue[6] + edge_cost(graph[j], 0) / NAT
            step = pitch - note_pitch(graph[k])
            if octave[i] and octave[before]:
                off = step - (wanted[i] - wanted[before])
                cue[18] += abs(off) > 6
            else:
                cue[8], cue[9] = cue[8] + (abs(step) > 7), cue[9] + (abs(step) > 12)
            gap = np.log(max(float(onset[j]) - float(onset[k]), 30.0) / 1000)
            all_gaps, steps = all_gaps + gap, steps + 1
            if i == before + 1 and gaps[before] > 0:
                paces[timed], timed = gap - np.log(gaps[before]), timed + 1
            elif i == before + 1 and not np.isnan(last_gap):
                cue[12] += min(abs(gap - last_gap), 1.5)
                cue[13] += _off_simple(abs(gap - last_gap))
            before, last_gap = i, gap if i == before + 1 else np.nan
        if before < 0:
            continue
        cue[1] += len(wanted) - 1 - before
        cue[10], typical = max(0, high - low - 12) / 12, all_gaps / max(1, steps)
        cue[14], cue[15] = max(0.0, -1.7 - typical), max(0.0, typical + 0.7)
        cue[23] = max(-1.0, min(1.5, np.log(duration[paths[s, before]] / 1000 + 0.05) - typical))
        for i in range(len(wanted)):
            j = paths[s, i]
            if j >= 0 and wanted[i] >= 0 and (note_pitch(graph[j]) - wanted[i] - spans[s, 3]) % 12:
                cue[0], paths[s, i] = cue[0] + 1, -1
        tempo = 0.0
        for t in range(timed):
            tempo += paces[t] / timed
        for t in range(timed):
            cue[16] += min(abs(paces[t] - paces[max(0, t - 1)]), 0.8)
            cue[17] += min(abs(paces[t] - tempo), 0.8)
    return cues
