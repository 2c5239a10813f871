"""The voice graph: for each note, the four notes likeliest to precede it in a melody.

Nothing decides beforehand which notes are melody. A small network, fitted by
`tools/fit/voices.py`, gives each pair of nearby notes the odds that a theme goes from the one to
the other. Lanes are 64 neighbouring notes.

A note of the graph is one uint64. From the lowest bit: four edges, cheapest first, each of 6 bits
for how many notes back it leads (0 for no edge) and 6 for its cost; 7 bits of pitch; one bit set
on the first note of a chord; 7 bits of the transcriber's confidence; and one bit set on a note
that starts a bar.
"""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, inline, kernel
from pcsearch.kernels.lanes import fill, if_less, load, maximum, minimum, multiply_add, store
from pcsearch.kernels.voice_features import (
    FEATURES,
    MARGIN,
    REACH,
    WIDTH,
    describe_edges,
    describe_notes,
    notes_to_table,
)
from pcsearch.notes import Notes

EDGES = 4
NAT = 5  # cost units in one nat
MAX_COST = 63
FULL_CONFIDENCE = 127
WEIGHTS = Path(__file__).with_name("voices.json")

_STEPS, _SPAN = 16, 32  # odds are looked up in sixteenths of a nat, from +16 down to -16
_COSTS = np.rint(NAT * np.logaddexp(0, np.arange(_STEPS * _SPAN + 1) / _STEPS - _SPAN / 2))
_WHOLE = 2.0**23  # adding this to a float32 rounds it to a whole number


@inline
def edge_back(note: np.uint64, edge: int) -> Any:
    return np.int64(note) >> (12 * edge) & 63


@inline
def edge_cost(note: np.uint64, edge: int) -> Any:
    return np.int64(note) >> (12 * edge + 6) & 63


@inline
def note_pitch(note: np.uint64) -> Any:
    return np.int64(note) >> 48 & 127


@inline
def starts_chord(note: np.uint64) -> Any:
    return np.int64(note) >> 55 & 1


@inline
def note_confidence(note: np.uint64) -> Any:
    return np.int64(note) >> 56 & FULL_CONFIDENCE


@inline
def starts_bar(note: np.uint64) -> Any:
    return np.int64(note) < 0


@inline
def _log_odds(features: np.ndarray, weights: np.ndarray) -> Any:
    """A row of `weights` is a hidden unit: its weights, its bias, and its weight in the output."""
    total = fill(load(features, 0, 64), 0)
    for unit in range(0, len(weights), 2):
        a, b = fill(total, weights[unit, FEATURES]), fill(total, weights[unit + 1, FEATURES])
        for f in range(FEATURES):
            value = load(features, f * WIDTH, 64)
            a = multiply_add(value, weights[unit, f], a)
            b = multiply_add(value, weights[unit + 1, f], b)
        total = multiply_add(maximum(a, 0), weights[unit, FEATURES + 1], total)
        total = multiply_add(maximum(b, 0), weights[unit + 1, FEATURES + 1], total)
    return total


@kernel
def _edges(table: np.ndarray, count: int, weights: np.ndarray, costs: np.ndarray) -> np.ndarray:
    graph = np.zeros(count, np.int64)
    features = aligned_zeros(FEATURES * WIDTH, np.float32)
    best = np.empty(EDGES * WIDTH, np.float32)
    between = np.empty(8 * WIDTH, np.float32)
    none = _STEPS * _SPAN * 64
    describe_notes(table, count)
    for first in range(0, count, WIDTH):
        for k in range(len(best)):
            best[k] = none
        for back in range(1, REACH + 1):
            possible = describe_edges(table, MARGIN + first, back, between, features)
            step = maximum((_SPAN / 2 - _log_odds(features, weights)) * _STEPS, 0)
            key = if_less(0, possible, (step + _WHOLE - _WHOLE) * 64 + back, none)
            for edge in range(EDGES):
                held = load(best, edge * WIDTH, 64)
                store(best, edge * WIDTH, minimum(held, key))
                key = maximum(held, key)
        for lane in range(min(WIDTH, count - first)):
            for edge in range(EDGES):
                chosen = np.int64(best[edge * WIDTH + lane])
                cost = np.int64(costs[chosen >> 6])
                bits = cost << 6 | chosen & 63 if cost < MAX_COST else MAX_COST << 6
                graph[first + lane] |= bits << (12 * edge)
    return graph


@functools.cache
def network() -> np.ndarray:
    return np.array(json.loads(WEIGHTS.read_text(encoding="utf-8")), np.float32)


def voice_graph(notes: Notes, chord: np.ndarray) -> np.ndarray:
    """One uint64 a note, laid out as this module's docstring says."""
    graph = _edges(notes_to_table(notes, chord), len(notes), network(), _COSTS).view(np.uint64)
    confidence = (
        FULL_CONFIDENCE if notes.confidence is None else np.rint(notes.confidence * FULL_CONFIDENCE)
    )
    marks = graph.view(np.uint8).reshape(-1, 8)
    marks[:, 6] = notes.pitch | (np.diff(chord, prepend=-1) << 7)
    marks[:, 7] = confidence + (0 if notes.beat is None else 128 * (notes.beat == 0))
    return graph
