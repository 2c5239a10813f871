"""Align a tune along a voice graph that has lost some of its notes. Lanes are the tune's notes.

An edge may pass up to three notes of the tune, if its interval is that between the two which it
joins. So a path stays in one key without naming it, and one pass covers all twelve shifts.

Scores are as in `melody`. `trail[note, i]` is the best way into that pair of notes, with the edge
and the stride in its low four bits; below UNIT, the path starts there.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import (
    add_saturating,
    fill,
    greatest,
    if_less,
    load,
    maximum,
    slide,
    store,
)
from pcsearch.kernels.melody import CHUNK, LONGEST_MILLISECONDS, UNIT, WIDTH, keep_summits, timed
from pcsearch.kernels.voices import (
    EDGES,
    FULL_CONFIDENCE,
    edge_back,
    edge_cost,
    note_confidence,
    note_pitch,
)

STRIDES = 4
RISE = 24  # semitones: a wider step loses octaves
NEVER = -(2**15)

# A profile has a lane for each note of the tune, and these rows:
EMIT = 0  # 12 rows: what a note of the piece gains here, by its pitch class
LENGTH = 12  # and for each step of `holds`, the log of its duration
PACE = 13  # a row for each stride: log of the time since the note so far back
STEP = PACE + STRIDES  # a row for each rise from -RISE, then each stride: what coming here gains
PROFILE_ROWS = STEP + (2 * RISE + 1) * STRIDES
# And costs: in 16ths of a score's unit, for each unit of an edge's cost, of a note's cheapest edge
# and of the transcriber's doubt; then the most for a step off the tempo.
EDGE, OWN, DOUBT, OFF_BEAT = range(4)

_CLASS = np.arange(128) % 12
_RISES = np.arange(-127, 128)
_RISES = np.where(abs(_RISES) > RISE, np.sign(_RISES) * (RISE - -abs(_RISES) % 12), _RISES) + RISE


@inline
def _spread(rows: np.ndarray, at: int, lanes: int, below: Any, here: Any) -> None:
    """Store a vector once for each stride, moved up to the lanes that it can reach."""
    store(rows, at, slide(below, here, 1))
    store(rows, at + lanes, slide(below, here, 2))
    store(rows, at + 2 * lanes, slide(below, here, 3))
    store(rows, at + 3 * lanes, slide(below, here, 4))


@inline
def _align(tune: Any, piece: Any, first: int, stop: int, work: Any) -> None:
    """Fill `trail`, `totals` and `peaks` for a span. The first two are rings."""
    profile, costs, logs, holds = tune
    graph, onset, duration = piece
    rows, tempos, trail, totals, peaks = work
    lanes, ring = profile.shape[1], len(trail) - 1
    zero = fill(load(rows, 0, 32), 0)
    never, top = zero + NEVER, zero
    for j in range(first, stop):
        note = graph[j]
        pitch, held = note_pitch(note), holds[min(duration[j], len(holds) - 1)]
        own = (
            edge_cost(note, 0) * costs[OWN]
            + (FULL_CONFIDENCE - note_confidence(note)) * costs[DOUBT]
            >> 4
        )
        total_below, tempo_below = never, zero
        for at in range(0, lanes, WIDTH):
            best, tempo = zero, zero
            for edge in range(EDGES):
                back = edge_back(note, edge)
                if back == 0 or j - back < first:
                    continue
                step = STEP + _RISES[127 + pitch - note_pitch(graph[j - back])] * STRIDES
                gap = np.int64(onset[j]) - np.int64(onset[j - back])
                heard = logs[max(0, min(gap, LONGEST_MILLISECONDS))]
                cost = (edge_cost(note, edge) * costs[EDGE] >> 4) & -UNIT
                for stride in range(STRIDES):
                    source = (((j - back) & 63) * STRIDES + stride) * lanes + at
                    pace = load(profile, (PACE + stride) * lanes + at, 32)
                    charge, now = timed(
                        zero + (15 - STRIDES * edge - stride - cost),
                        load(tempos, source, 32),
                        pace,
                        heard,
                        costs[OFF_BEAT],
                    )
                    gain = add_saturating(load(profile, (step + stride) * lanes + at, 32), charge)
                    score = add_saturating(load(rows, source, 32), gain)
                    tempo, best = if_less(best, score, now, tempo), maximum(best, score)
            gain = load(profile, LENGTH * lanes + at, 32) * held + own
            gain = add_saturating(gain, load(profile, (EMIT + _CLASS[pitch]) * lanes + at, 32))
            total = add_saturating(best & -UNIT, gain) & -UNIT
            tempo = if_less(best, UNIT, 0, tempo)
            _spread(rows, (j & 63) * STRIDES * lanes + at, lanes, total_below, total)
            _spread(tempos, (j & 63) * STRIDES * lanes + at, lanes, tempo_below, tempo)
            store(trail, (j & ring) * lanes + at, best)
            store(totals, (j & ring) * lanes + at, total)
            total_below, tempo_below, top = total, tempo, maximum(top, total)
        if (j + 1) % CHUNK == 0 or j + 1 == stop:
            peaks[j // CHUNK - first // CHUNK], top = greatest(top) // UNIT, zero


@kernel
def _rings(tune: Any, notes: int) -> Any:
    lanes, recent = tune[0].shape[1], 64 * STRIDES
    rings = aligned_zeros(2 * (recent + notes) * lanes, np.int16).reshape(-1, lanes)
    return rings[:recent], rings[recent : 2 * recent], rings[-2 * notes : -notes], rings[-notes:]


@kernel
def _align_span(tune: Any, pieces: Any, span: np.ndarray, work: Any) -> None:
    row, length = span[0], pieces[2][span[0]]
    graph = array_at(pieces[0][row], length, np.uint64)
    onset = array_at(pieces[1][row], length, np.uint32)
    duration = array_at(pieces[3][row], length, np.uint16)
    _align(tune, (graph, onset, duration), span[1], span[2], work)


@kernel
def find_peaks(tune: Any, pieces: Any, spans: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """As in `melody`, but a span's shift is not looked at."""
    rings, peaks = _rings(tune, 1), np.zeros(offsets[-1], np.int64)
    for s in range(len(spans)):
        own = peaks[offsets[s] : offsets[s + 1]]
        _align_span(tune, pieces, spans[s], (*rings, own))
        keep_summits(own)
    return peaks


@kernel
def trace_paths(
    tune: Any, pieces: Any, spans: np.ndarray, ends: np.ndarray, string: np.ndarray, ring: int
) -> Any:
    """As in `melody`. Each span is given the shift of its path."""
    rings, peaks = _rings(tune, ring), np.zeros(ring // CHUNK + 2, np.int64)
    trail, totals = rings[2], rings[3]
    scores, paths = np.zeros(len(spans), np.int64), np.full((len(spans), len(string)), -1, np.int64)
    for s in range(len(spans)):
        row, stop = spans[s, 0], spans[s, 2]
        _align_span(tune, pieces, spans[s], (*rings, peaks))
        graph = array_at(pieces[0][row], pieces[2][row], np.uint64)
        best, j, i = 0, -1, -1
        for note in range(ends[s], stop):
            for lane in range(len(string)):
                if totals[note & ring - 1, lane] > best:
                    best, j, i = totals[note & ring - 1, lane], note, lane
        if not best:
            continue
        scores[s], paths[s, i] = best // UNIT, j
        spans[s, 3] = (note_pitch(graph[j]) - string[i]) % 12
        while trail[j & ring - 1, i] >= UNIT:
            edge, stride = divmod(15 - (trail[j & ring - 1, i] & 15), STRIDES)
            j, i = j - edge_back(graph[j], edge), i - 1 - stride
            paths[s, i] = j
    return scores, paths
