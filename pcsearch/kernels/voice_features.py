"""What the voice graph's network sees of two notes, and of the notes around and between them.

A piece is a float32 table with a row for each property and MARGIN empty columns on either side.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import inline, kernel
from pcsearch.kernels.lanes import (
    fill,
    if_equal,
    if_less,
    load,
    magnitude,
    maximum,
    minimum,
    rough_log2,
    store,
)
from pcsearch.notes import Notes

WIDTH = 64
REACH = 48  # an edge leads at most this many notes back,
LONGEST_SECONDS = 6.0  # and this many seconds
GRACE = 0.015  # seconds by which a note must follow another of its chord to have an edge from it
MARGIN = 64
AROUND = 16  # a note's context is this many notes on either side

PITCH, ONSET, DURATION, VELOCITY, CHORD, PART, CONFIDENCE, RIVAL, DESCRIBED = range(9)
NOTE_FEATURES, EDGE_FEATURES = 20, 20
FEATURES = 2 * NOTE_FEATURES + EDGE_FEATURES
_FAR = 24.0  # semitones


def notes_to_table(notes: Notes, chord: np.ndarray) -> np.ndarray:
    table = np.zeros((DESCRIBED + NOTE_FEATURES, len(notes) + 2 * MARGIN + WIDTH), np.float32)
    table[ONSET], table[CHORD], table[DURATION], table[RIVAL] = -1e3, -1, 1, _FAR
    inner = table[:, MARGIN : MARGIN + len(notes)]
    inner[PITCH], inner[ONSET], inner[CHORD] = notes.pitch, notes.onset, chord
    inner[DURATION], inner[VELOCITY] = np.clip(notes.duration, 0.02, 8), notes.velocity
    inner[CONFIDENCE] = 1 if notes.confidence is None else notes.confidence
    if notes.part is not None and len(notes) and np.ptp(notes.part):
        inner[PART] = notes.part + 1.0  # 0 says that parts tell nothing
    return table


@inline
def _row(table: np.ndarray, row: int, at: int) -> Any:
    return load(table, row * table.shape[1] + at, 64)


@inline
def _within(value: Any, limit: float) -> Any:
    return maximum(minimum(value, limit), -limit)


@inline
def _put(array: np.ndarray, at: int, stride: int, values: Any) -> None:
    for k in range(len(values)):
        store(array, at + k * stride, values[k])


@kernel
def describe_notes(table: np.ndarray, count: int) -> None:
    """Fill the rows from DESCRIBED on: how each note stands out from those around it."""
    for at in range(MARGIN, MARGIN + count, WIDTH):
        pitch, onset = _row(table, PITCH, at), _row(table, ONSET, at)
        chord, part = _row(table, CHORD, at), _row(table, PART, at)
        velocity, length = _row(table, VELOCITY, at), rough_log2(_row(table, DURATION, at))
        zero = fill(pitch, 0)
        above = below = above_in_part = covered = over = under = repeats = zero
        top_near = top_wide = bottom_near = bottom_wide = louder = rises = loudness = lengths = zero
        weight = zero + 1
        for t in range(at - AROUND, at + AROUND + 1):
            if t == at:
                continue
            rise, lag = _row(table, PITCH, t) - pitch, _row(table, ONSET, t) - onset
            loud, held = _row(table, VELOCITY, t) - velocity, _row(table, DURATION, t)
            same = if_equal(_row(table, CHORD, t), chord, 1, 0)
            near, wide = if_less(magnitude(lag), 0.3, 1, 0), if_less(magnitude(lag), 2, 1, 0)
            higher = if_less(0, rise, 1, 0)
            above, below = above + same * higher, below + if_less(rise, 0, same, 0)
            above_in_part = above_in_part + if_equal(_row(table, PART, t), part, same * higher, 0)
            sounding = if_less(lag, 0, if_less(0.05, lag + minimum(held, 1.5), higher, 0), 0)
            covered = covered + sounding * (1 - same)
            over, under = over + if_equal(rise, 12, same, 0), under + if_equal(rise, -12, same, 0)
            repeats = repeats + if_equal(rise, 0, wide, 0)
            top_near, top_wide = maximum(top_near, rise * near), maximum(top_wide, rise * wide)
            bottom_near = maximum(bottom_near, 0 - rise * near)
            bottom_wide = maximum(bottom_wide, 0 - rise * wide)
            louder = maximum(louder, loud * near)
            weight, rises, loudness = weight + wide, rises + rise * wide, loudness + loud * wide
            lengths = lengths + (rough_log2(held) - length) * wide
        features = (
            if_equal(above, 0, 1, 0),
            minimum(above, 3) / 2,
            if_equal(below, 0, 1, 0),
            minimum(above_in_part, 1),
            minimum(covered, 2) / 2,
            minimum(over, 1),
            minimum(under, 1),
            minimum(repeats, 6) / 3,
            minimum(top_near, _FAR) / 12,
            minimum(top_wide, _FAR) / 12,
            minimum(bottom_near, 12) / 6,
            minimum(bottom_wide, _FAR) / 12,
            _within(rises / weight, _FAR) / 12,
            minimum(louder, 32) / 16,
            _within(loudness / weight, 32) / 12,
            length / 2 + 1,
            lengths / weight,
            weight / 16 - 1,
            _within(pitch - 66, 30) / 18,
            2 - 2 * _row(table, CONFIDENCE, at),
        )
        _put(table, DESCRIBED * table.shape[1] + at, table.shape[1], features)


@inline
def describe_edges(
    table: np.ndarray, at: int, back: int, between: np.ndarray, features: np.ndarray
) -> Any:
    """Fill `features` for the edges that reach 64 notes from `back` notes before them.

    Call it with `at`, and within that `back`, rising: `between` and the RIVAL row carry what the
    edges pass over. Returns 1 in the lanes where there can be such an edge.
    """
    source = at - back
    pitch, chord = _row(table, PITCH, at), _row(table, CHORD, at)
    step, chords = pitch - _row(table, PITCH, source), chord - _row(table, CHORD, source)
    gap = _within(_row(table, ONSET, at) - _row(table, ONSET, source), 2 * LONGEST_SECONDS)
    loud = _row(table, VELOCITY, at) - _row(table, VELOCITY, source)
    held, part = _row(table, DURATION, source), _row(table, PART, at)
    size, zero = magnitude(step), fill(pitch, 0)

    # Of the notes passed over: the nearest in pitch, the highest, the loudest and the lowest.
    # Four rows run over all so far, and four lag, leaving out the source's own chord.
    fresh = if_equal(_row(table, CHORD, source), _row(table, CHORD, source + 1), 0, 1)
    seen = (_FAR - size, 0 - step + _FAR, 0 - loud + _FAR, step + _FAR)
    for k in range(4):
        running = load(between, k * WIDTH, 64) if back > 1 else zero
        lagging = load(between, (k + 4) * WIDTH, 64) if back > 1 else zero
        store(between, (k + 4) * WIDTH, if_equal(fresh, 1, running, lagging))
        store(between, k * WIDTH, if_less(0, chords, maximum(running, seen[k]), running))
    nearest, highest = _FAR - load(between, 4 * WIDTH, 64), load(between, 5 * WIDTH, 64) - _FAR
    rival = _row(table, RIVAL, source)  # the nearest in pitch to the source since it began
    store(table, RIVAL * table.shape[1] + source, if_less(0, chords, minimum(rival, size), rival))

    pace = maximum(gap, 0.02)
    edge = (
        minimum(size, 30) / 6,
        if_equal(size, 0, 1, 0),
        if_less(size, 2.5, 1, 0),
        if_equal(size, 12, 1, 0),
        _within(step, 12) / 12,
        rough_log2(pace) / 2 + 1,
        if_less(gap, 0.075, 1, 0),
        _within(rough_log2(held / pace), 3) / 2,
        minimum(magnitude(rough_log2(held / pace)), 2),
        minimum(magnitude(rough_log2(held / _row(table, DURATION, at))), 3) / 2,
        minimum(magnitude(loud), 32) / 12,
        if_equal(chords, 1, 1, 0),
        if_equal(chords, 0, 1, 0),
        rough_log2(maximum(chords, 1)) / 2,
        minimum(nearest, 12) / 6,
        minimum(rival, 12) / 6,
        _within(highest + maximum(step, 0), 12) / 6,
        _within(load(between, 7 * WIDTH, 64) - _FAR - maximum(step, 0), 12) / 6,
        _within(load(between, 6 * WIDTH, 64) - _FAR + maximum(loud, 0), _FAR) / 12,
        if_equal(part, 0, 0, if_equal(part, _row(table, PART, source), 1, -1)),
    )
    _put(features, 0, WIDTH, edge)
    for k in range(NOTE_FEATURES):
        store(features, (EDGE_FEATURES + 2 * k) * WIDTH, _row(table, DESCRIBED + k, at))
        store(features, (EDGE_FEATURES + 2 * k + 1) * WIDTH, _row(table, DESCRIBED + k, source))
    return if_less(magnitude(gap), LONGEST_SECONDS, if_less(GRACE, gap, 1, minimum(chords, 1)), 0)


@kernel
def _describe_all(
    table: np.ndarray, count: int, features: np.ndarray, possible: np.ndarray
) -> None:
    between = np.empty(8 * WIDTH, np.float32)
    describe_notes(table, count)
    for block in range(len(features)):
        for k in range(REACH):
            found = describe_edges(
                table, MARGIN + block * WIDTH, k + 1, between, features[block, k]
            )
            store(possible[block, k], 0, found)


def all_edges(notes: Notes, chord: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For fitting: features[note, notes back - 1, FEATURES], and where there can be an edge."""
    shape = (-(-len(notes) // WIDTH), REACH)
    features = np.zeros((*shape, FEATURES * WIDTH), np.float32)
    possible = np.zeros((*shape, WIDTH), np.float32)
    _describe_all(notes_to_table(notes, chord), len(notes), features, possible)
    by_note = features.reshape(*shape, FEATURES, WIDTH).transpose(0, 3, 1, 2)
    edges = possible.transpose(0, 2, 1).reshape(-1, REACH) > 0
    return by_note.reshape(-1, REACH, FEATURES)[: len(notes)], edges[: len(notes)]
