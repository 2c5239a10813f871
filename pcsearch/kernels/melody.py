"""Align a tune along the voice graph. Lanes are the tune's notes.

`rows[note, i]` is the best score of a path that ends on that note of the piece, having reached
note i of the tune. Scores are cost units times 16; in `trail`, the low four bits say which edge
and which move led there. A *span* is a row of (row, first note, stop, shift). `pieces`
has each row's graph, onsets, length and durations; the arrays by their addresses.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import (
    fill,
    greatest,
    if_equal,
    if_less,
    load,
    maximum,
    minimum,
    slide,
    store,
)
from pcsearch.kernels.voice_features import LONGEST_SECONDS
from pcsearch.kernels.voices import EDGES, edge_back, edge_cost, note_pitch

WIDTH = 32
CHUNK = 32  # notes of a piece that share one peak
UNIT = 16
# Moves. EXTRA passes a note of the tune, and MISSING one of the piece.
STEP, EXTRA, MISSING, START = range(4)

# A profile has a lane for each note of the tune, and these rows:
EMIT = 0  # 12 rows: what a note of the piece gains here, by its pitch class
SHAPE = 12 + 24  # 49 rows around this: what a step from here gains, by its interval
PASS = SHAPE + 25  # what it costs to come here past the note before
PACE = PASS + 1  # log of the time from here to the next note, or 0 if unknown
PROFILE_ROWS = PACE + 1
# And costs, of which OWN is how much of a note's cheapest edge is given back, in 16ths.
MISSED, REPEATED, OWN, OFF_BEAT, TIMED = range(5)

LONGEST_MILLISECONDS = int(LONGEST_SECONDS * 1000) + 100
_CLASS = np.arange(140) % 12
_NEVER = -(2**14)


@inline
def timed(score: Any, tempo: Any, pace: Any, heard: int, most: int) -> Any:
    """Charge for a step off the path's running tempo, which is 0 until there is one."""
    now = heard - pace
    tempo = if_equal(tempo, 0, if_equal(pace, 0, 0, now), tempo)
    now = if_equal(pace, 0, tempo, now)
    off = minimum(maximum(now - tempo, tempo - now), most)
    return score - (off & -UNIT), (tempo + now) >> 1


@inline
def _align(tune: Any, graph: Any, onset: Any, shift: int, first: int, stop: int, work: Any) -> None:
    """Fill `trail` and `peaks` for a span. `trail` is a ring, whose length is a power of two."""
    profile, costs, logs = tune
    rows, tempos, trail, peaks = work
    lanes, ring, has_rhythm = profile.shape[1], len(trail) - 1, costs[TIMED]
    zero = fill(load(rows, 0, 32), 0)
    never, top = zero + _NEVER, zero
    for j in range(first, stop):
        note = graph[j]
        pitch, own = note_pitch(note), edge_cost(note, 0) * costs[OWN] >> 4
        emit = (EMIT + _CLASS[pitch + 12 - shift]) * lanes
        step_below, any_below, tempo_below = never, never, zero
        for at in range(0, lanes, WIDTH):
            step, plain, stay, tempo = never, never, never, zero
            for edge in range(EDGES):
                back = edge_back(note, edge)
                if back == 0 or j - back < first:
                    continue
                rise = max(-24, min(24, pitch - note_pitch(graph[j - back])))
                source = ((j - back) & 63) * lanes + at
                score = load(rows, source, 32) - (
                    (edge_cost(note, edge) - own - 1) * UNIT + edge + 1
                )
                plain = maximum(plain, score)
                stay = maximum(stay, score - costs[REPEATED if rise == 0 else MISSED])
                score = score + load(profile, (SHAPE + rise) * lanes + at, 32)
                if has_rhythm:
                    gap = np.int64(onset[j]) - np.int64(onset[j - back])
                    heard = logs[max(0, min(gap, LONGEST_MILLISECONDS))]
                    pace = load(profile, PACE * lanes + at, 32)
                    score, now = timed(
                        score, load(tempos, source, 32), pace, heard, costs[OFF_BEAT]
                    )
                    tempo = if_less(step, score, now, tempo)
                step = maximum(step, score)
            stepped = slide(step_below, step, 1)
            jumped = slide(any_below, plain, 2) - load(profile, PASS * lanes + at, 32)
            gain = load(profile, emit + at, 32)
            best = maximum(maximum(stepped, maximum(jumped, 0)) + gain, maximum(stay, 0))
            store(rows, (j & 63) * lanes + at, best & -UNIT)
            store(trail, (j & ring) * lanes + at, best)
            if has_rhythm:
                kept = if_equal(best, stepped + gain, slide(tempo_below, tempo, 1), 0)
                store(tempos, (j & 63) * lanes + at, kept)
            step_below, any_below, tempo_below, top = step, plain, tempo, maximum(top, best)
        if (j + 1) % CHUNK == 0 or j + 1 == stop:
            peaks[j // CHUNK - first // CHUNK], top = greatest(top) // UNIT, zero


@kernel
def _ring(tune: Any, notes: int) -> np.ndarray:
    return aligned_zeros(notes * tune[0].shape[1], np.int16).reshape(notes, -1)


@kernel
def _align_span(tune: Any, pieces: Any, span: np.ndarray, work: Any) -> None:
    graphs, onsets, length, _ = pieces
    graph = array_at(graphs[span[0]], length[span[0]], np.uint64)
    onset = array_at(onsets[span[0]], length[span[0]], np.uint32)
    _align(tune, graph, onset, span[3], span[1], span[2], work)


@kernel
def find_peaks(tune: Any, pieces: Any, spans: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The best score in each chunk of the spans, or 0 if a neighbour's is better.

    `offsets` says where each span's chunks start in the result, and then where they end.
    """
    rows, tempos, trail = _ring(tune, 64), _ring(tune, 64), _ring(tune, 64)
    peaks = np.zeros(offsets[-1], np.int64)
    for s in range(len(spans)):
        own = peaks[offsets[s] : offsets[s + 1]]
        _align_span(tune, pieces, spans[s], (rows, tempos, trail, own))
        keep_summits(own)
    return peaks


@inline
def keep_summits(peaks: np.ndarray) -> None:
    before = 0
    for k in range(len(peaks)):
        here = peaks[k]
        if here <= before or (k + 1 < len(peaks) and here < peaks[k + 1]):
            peaks[k] = 0
        before = here


@kernel
def trace_paths(
    tune: Any, pieces: Any, spans: np.ndarray, ends: np.ndarray, string: np.ndarray, ring: int
) -> Any:
    """The best path in each span that ends no earlier than `ends`. No span is longer than `ring`.

    Returns the scores, and paths[span, i]: the note of the piece for note i of the tune, or -1.
    """
    rows, tempos, trail = _ring(tune, 64), _ring(tune, 64), _ring(tune, ring)
    m, peaks = len(string), np.zeros(ring // CHUNK + 2, np.int64)
    scores, paths = np.zeros(len(spans), np.int64), np.full((len(spans), m), -1, np.int64)
    for s in range(len(spans)):
        row, stop = spans[s, 0], spans[s, 2]
        _align_span(tune, pieces, spans[s], (rows, tempos, trail, peaks))
        graph = array_at(pieces[0][row], pieces[2][row], np.uint64)
        j = ends[s]
        for note in range(ends[s], stop):
            best = _best_of(trail, note & ring - 1) // UNIT
            if best > scores[s]:
                scores[s], j = best, note
        i = 0
        for lane in range(m):
            i = lane if trail[j & ring - 1, lane] > trail[j & ring - 1, i] else i
        while trail[j & ring - 1, i] >= UNIT:
            code = 15 - (trail[j & ring - 1, i] & 15)
            move = code >> 2
            if move != MISSING:
                paths[s, i] = j
            if move == START:
                break
            j -= edge_back(graph[j], code & 3)
            i -= 1 if move == STEP else 2 if move == EXTRA else 0
    return scores, paths


@inline
def _best_of(trail: np.ndarray, row: int) -> int:
    best = 0
    for at in range(0, trail.shape[1], WIDTH):
        best = max(best, greatest(load(trail, row * trail.shape[1] + at, 32)))
    return best
