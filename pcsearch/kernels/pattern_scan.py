"""Every place in some pieces' lines where one of a pattern's variants starts.

*Probes* rule out most places, 64 at a time, and never one that holds an occurrence. A probe is a
run of a variant's intervals, each with the three values that it may take modulo 12. Its row is the
variant, the index of the note that its first interval leads to, its number of intervals, and for
each of those its distance from the first and its values. The rarest come first.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.lanes import fill, greatest, if_equal, load, minimum, store
from pcsearch.kernels.lines import (
    KIND_BITS,
    MARKS,
    NOTATED,
    NOTE_COUNT,
    ORIGIN,
    SIZE,
    lines_of,
    sounds_of,
)
from pcsearch.kernels.pattern_match import (
    AT,
    CHORDAL,
    ERRORS,
    FIELDS,
    NONE,
    PARENT,
    PITCH_BITS,
    SHIFT,
    TOO_MANY,
    best_way,
    pitch_of,
)

PROBE_HEAD, PROBE_TESTS, PROBE_REACH = 3, 8, 30
#: A row of what is found. `FIRST` and `LAST` count the notes that the lines are drawn from, and
#: `PLACE` is the first's place in the lines. `BEAT` holds a float32.
PIECE, FIRST, LAST, WRONG, VARIANT, UP, PLACE, LENGTH, START, END, PART, BAR, BEAT = range(13)
FOUND = 13
MISSING = -(2**31)
_WAYS = 2**15


@inline
def _test(probe: np.ndarray, k: Any) -> Any:
    at = PROBE_HEAD + 4 * min(k, probe[2] - 1)
    return probe[at], probe[at + 1], probe[at + 2], probe[at + 3]


@inline
def _misses(steps: np.ndarray, at: int, test: Any) -> Any:
    step = load(steps, at + test[0], 64)
    return minimum(minimum(step ^ test[1], step ^ test[2]), step ^ test[3])


@inline
def _next_block(steps: np.ndarray, start: int, stop: int, probe: Any, hits: np.ndarray) -> int:
    """The next 64 places among which some pass the probe, or `stop`. `hits` marks those."""
    if not probe[2]:
        store(hits, 0, fill(load(hits, 0, 64), 1))
        return start
    a, b, c = _test(probe, 0), _test(probe, 1), _test(probe, 2)  # these stay in registers
    for at in range(start, stop, 64):
        misses = _misses(steps, at, a) | _misses(steps, at, b) | _misses(steps, at, c)
        if greatest(if_equal(misses, 0, 1, 0)):
            for k in range(3, probe[2]):
                test = _test(probe, k)
                misses = misses | _misses(steps, at, test)
            passed = if_equal(misses, 0, 1, 0)
            if greatest(passed):
                store(hits, 0, passed)
                return at
    return stop


@inline
def _keeps_time(music: Any, lengths: np.ndarray, slack: float, at: int) -> bool:
    """A quick test of the rhythm, for a plain line and no errors."""
    onsets, notes, slowest, fastest = music[1], music[4], 0.0, np.inf
    for k in range(len(lengths) - 1):
        if notes[at + k + 1] < 0:
            return False
        if lengths[k] > 0:
            pace = (np.int64(onsets[notes[at + k + 1]]) - onsets[notes[at + k]]) / lengths[k]
            slowest, fastest = max(slowest, pace), min(fastest, pace)
            if slowest > fastest * slack:
                return False
    return True


@inline
def _record(piece: Any, music: Any, ways: Any, last: int, bits: int, out: Any) -> None:
    """Trace a way back, and fill in its notes, their sounds, its times and its place in the bar."""
    (words, onsets, durations, _, notes), (row, path, sounds) = music, out
    origin = array_at(piece[ORIGIN], piece[NOTE_COUNT], np.int32)
    length, way = 0, last
    while way:
        length, way = length + 1, ways[way, PARENT]
    row[LENGTH], row[END], way = length, onsets[row[LAST]] + durations[row[LAST]], last
    for k in range(length - 1, -1, -1):
        note, way = notes[ways[way, AT]], ways[way, PARENT]
        path[k], sounds[k] = note, pitch_of(words[note], bits) & 127
        if piece[ORIGIN]:
            path[k] = origin[note]
            sounds[k] |= (np.int64(words[note]) & KIND_BITS) << 8
    row[START] = onsets[row[FIRST]]
    marks = array_at(piece[MARKS], 3 * path[0] + 3, np.int32)
    for k in range(3):
        row[PART + k] = marks[3 * path[0] + k] if piece[MARKS] else MISSING


@kernel
def scan(table: np.ndarray, variants: Any, settings: Any, room: int) -> Any:
    """The best occurrence from each place, with its notes and their sounds; and how many pieces
    were scanned, or -1 if a place had too many ways. It stops once it has found `room`.

    `variants` is their notes, lengths and sizes, the probes, and the slack of a performance's
    rhythm and of a score's.
    """
    wanted, lengths, sizes, probes, slacks = variants
    longest, most = table[:, SIZE].max(), settings[ERRORS]
    found = np.empty((room + longest, FOUND), np.int32)
    paths = np.empty((room + longest, wanted.shape[1] + most), np.int32)
    sounds = np.empty(paths.shape, np.uint16)
    ways = np.empty((_WAYS, FIELDS), np.int32)
    scratch = ways, np.empty((_WAYS, 2)), np.empty(longest, np.int64)
    held, hits, count = np.empty(longest, np.int32), np.empty(64, np.uint8), 0
    for number in range(len(table)):
        if count >= room:
            return found[:count], paths[:count], sounds[:count], number
        piece, own = table[number], count
        music = sounds_of(piece) + lines_of(piece)
        steps, notes, slack = music[3], music[4], slacks[piece[NOTATED]]
        for p in range(len(probes)):
            probe, variant, done = probes[p], probes[p, 0], 0
            pattern = wanted[variant, : sizes[variant]], lengths[variant, : sizes[variant]], slack
            timed = not (most or settings[CHORDAL]) and pattern[1][0] > 0
            reach = most if probe[2] else 0
            block = -64
            while True:
                block = _next_block(steps, block + 64, len(notes), probe, hits)
                if block >= len(notes):
                    break
                for lane in range(64):
                    if not hits[lane]:
                        continue
                    first = max(done, block + lane - probe[1] - reach)
                    done = max(done, min(block + lane - probe[1] + reach + 1, len(notes)))
                    for at in range(first, done):
                        if notes[at] < 0 or (timed and not _keeps_time(music, *pattern[1:], at)):
                            continue
                        way, errors = best_way(music, pattern, settings, at, scratch)
                        if way == TOO_MANY:
                            return found[:0], paths[:0], sounds[:0], -1
                        if way == NONE:
                            continue
                        last, k = notes[ways[way, AT]], held[at]
                        if not (own <= k < count and found[k, PLACE] == at):  # never cleared
                            k, held[at], count = count, count, count + 1
                        elif (found[k, WRONG], found[k, LAST]) <= (errors, last):
                            continue
                        row = found[k]
                        row[PIECE], row[FIRST], row[LAST], row[PLACE] = number, notes[at], last, at
                        row[WRONG], row[VARIANT], row[UP] = errors, variant, ways[way, SHIFT]
                        out = row, paths[k], sounds[k]
                        _record(piece, music, ways, way, settings[PITCH_BITS], out)
    return found[:count], paths[:count], sounds[:count], len(table)
