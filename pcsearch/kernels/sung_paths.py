"""What speaks for a path of `sung.py` being the tune that was sung, seen as a whole."""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.voices import EDGES, NAT, edge_back, edge_cost, note_pitch, starts_chord

SINGING_CUES = (
    "notes",
    "cutting",  # how unlikely the track is to be cut so
    "unsung_start",  # seconds that the path leaves out
    "unsung_end",
    "octaves",  # leaps to another octave than the tune's
    "off_key",  # against one key for the whole
    "off_near_key",  # against the notes on either side
    "off_key_seconds",
    "pitch_spread",  # the notes, times the log of their mean error: good singers err little
    "false_steps",  # steps where the tune has none
    "off_tempo",
    "off_near_tempo",
    "length_spread",
    "faster",  # than the piece
    "slower",
    "slowed_passage",  # what is too quick to sing is sung slower
    "overheld",  # the last note is sung for longer than the piece has it
)
PIECE_CUES = (
    "run_together",  # repeated notes that were sung as one
    "left_out",
    "edge_cost",
    "own_cost",  # how unlike melody the notes are, whichever edge reaches them
    "under",  # notes that are not the top of their chords
    "opens_piece",
    "near_opening",
    "depth",  # log of the notes before it
    "after_pause",
    "long_last",  # the piece pauses where the singer stops
    "polyphonic",
    "piece_length",
)
# A table of segments is [first cut, last cut] for each of:
ONWARD, PITCH, PITCH_WEIGHT, LENGTH, LENGTH_WEIGHT = range(5)
SINGABLE_SECONDS = 0.35  # from note to note


@inline
def _loss(error: float, weight: float) -> float:
    return np.log1p((error * weight) ** 2 / 2)


@inline
def _centre(errors: np.ndarray, weights: np.ndarray, around: int, without: int) -> float:
    """A weighted mean that outliers move little: of all, or of the notes `around` one."""
    first, stop = max(0, without - around), min(len(errors), without + around + 1)
    centre = 0.0
    for turn in range(3):
        total, shares = 0.0, 1e-9
        for i in range(first, stop):
            if i != without:
                share = weights[i] / (1 + (turn > 0) * abs(errors[i] - centre) * weights[i])
                total, shares = total + share * errors[i], shares + share
        centre = total / shares
    return centre


@inline
def _describe_errors(errors: np.ndarray, weights: np.ndarray, floor: float) -> Any:
    """The centre; the losses against it and against each note's neighbours; and their spread."""
    centre, overall, near, spread = _centre(errors, weights, len(errors), -1), 0.0, 0.0, 0.0
    for i in range(len(errors)):
        off = errors[i] - _centre(errors, weights, 2, i)
        overall += _loss(errors[i] - centre, weights[i])
        near += _loss(off, weights[i])
        spread += min(abs(off) + abs(errors[i] - centre), 8 / weights[i]) * weights[i] / 2
    count = max(len(errors) - 1, 1)
    return centre, overall, near, count * np.log((spread + floor) / (count + floor))


@inline
def _describe_steps(graph: Any, path: np.ndarray, line: int, cue: np.ndarray) -> None:
    together = left_out = edges = own = under = 0.0
    for i in range(1, len(path)):
        j, before = path[i], path[i - 1]
        under += j + 1 < len(graph) and not starts_chord(graph[j + 1])
        while j > before:
            edge = 0
            for other in range(EDGES):
                edge = other if edge_back(graph[j], other) == j - before else edge
            k = j - 1 if line else j - max(1, edge_back(graph[j], edge))
            if j != path[i]:
                same = note_pitch(graph[j]) == note_pitch(graph[k])
                together, left_out = together + same, left_out + (not same)
            if not line:
                own += edge_cost(graph[j], 0) / NAT
                edges += (edge_cost(graph[j], edge) - edge_cost(graph[j], 0)) / NAT
            j = k
    cue[0], cue[1], cue[2], cue[3], cue[4] = together, left_out, edges, own, under


@inline
def _describe_place(graph: Any, onset: Any, path: Any, usual: float, line: int, cue: Any) -> None:
    first, after = path[0], path[-1] + 1
    while first and not starts_chord(graph[first]):
        first -= 1
    while after < len(graph) and not starts_chord(graph[after]):
        after += 1
    pause = (float(onset[first]) - float(onset[max(first - 1, 0)])) / 1000
    held = (float(onset[after]) - float(onset[path[-1]])) / 1000 if after < len(graph) else 9.0
    cue[0], cue[1], cue[2] = first == 0, (not line) / (1 + first / 16), np.log1p(first / 8)
    cue[3], cue[4] = np.log(min(max(pause / usual, 1), 4)), np.log(min(max(held / usual, 1), 3))
    cue[5], cue[6] = not line, np.log(len(graph))


@kernel
def describe_paths(
    pieces: Any, spans: np.ndarray, paths: np.ndarray, table: Any, times: Any, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each path's SINGING_CUES and PIECE_CUES, and the semitones from the piece up to the singer.

    `ends[cut]` is where a last note that starts at that cut ends.
    """
    singing, piece = (
        np.zeros((len(paths), len(SINGING_CUES))),
        np.zeros((len(paths), len(PIECE_CUES))),
    )
    keys, work = np.zeros(len(paths)), np.zeros((5, paths.shape[1]))
    for s in range(len(paths)):
        row, line, cuts = spans[s, 0], spans[s, 3], np.flatnonzero(paths[s] >= 0)
        graph = array_at(pieces[0][row], pieces[2][row], np.uint64)
        onset = array_at(pieces[1][row], pieces[2][row], np.uint32)
        path, n = paths[s][cuts], len(cuts)
        errors, weights, lates, firmness, seconds = work[0], work[1], work[2], work[3], work[4]
        cutting = octaves = false_steps = astray = wrap = 0.0
        for i in range(n):
            a, b, j = cuts[i], cuts[i + 1] if i + 1 < n else ends[cuts[i]], path[i]
            after = path[i + 1] if i + 1 < n else min(j + 1, len(graph) - 1)
            gap = max(float(onset[after]) - float(onset[j]), 30.0) / 1000
            errors[i] = table[PITCH, a, b] - note_pitch(graph[j]) - wrap
            weights[i], firmness[i] = table[PITCH_WEIGHT, a, b], table[LENGTH_WEIGHT, a, b]
            lates[i], seconds[i] = table[LENGTH, a, b] - np.log(gap), times[b] - times[a]
            cutting -= max(table[ONWARD, a, b], -8.0)
            if i:
                leap = 12 * np.rint((errors[i] - errors[i - 1]) / 12)
                wrap, errors[i], octaves = wrap + leap, errors[i] - leap, octaves + (leap != 0)
                step = note_pitch(graph[j]) - note_pitch(graph[path[i - 1]])
                off, weight = errors[i] - errors[i - 1], min(weights[i], weights[i - 1])
                false_steps += _loss(off, weight) * (step == 0)
        key, off_key, off_near_key, spread = _describe_errors(errors[:n], weights[:n], 1.0)
        tempo, off_tempo, off_near, uneven = _describe_errors(
            lates[: n - 1], firmness[: n - 1], 1.0
        )
        for i in range(n):
            astray += min(seconds[i], 2.0) * min(abs(errors[i] - key), 2.0)
        keys[s] = key
        unsung = times[cuts[0]] - times[0], times[-1] - times[ends[cuts[-1]]]
        overheld = min(max(0.0, lates[n - 1] - tempo), 1.5) * (line and path[-1] + 1 < len(graph))
        usual = max((float(onset[path[-1]]) - float(onset[path[0]])) / 1000 / (n - 1), 0.05)
        slower = min(max(tempo, 0.0), 1.5)
        singing[s] = (
            float(n), cutting, unsung[0], unsung[1], octaves, off_key, off_near_key, astray,
            spread, false_steps, off_tempo, off_near, uneven, min(max(-tempo, 0.0), 1.5), slower,
            min(slower, max(0.0, np.log(SINGABLE_SECONDS / usual))), overheld,
        )  # fmt: skip
        _describe_steps(graph, path, line, piece[s])
        _describe_place(graph, onset, path, usual, line, piece[s, 5:])
    return singing, piece, keys
