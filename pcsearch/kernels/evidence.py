"""Align a tune with melody evidence, note by note in time. Frames lie across the lanes.

At each of a few tempos, a note takes one of a few lengths. It gains by the evidence that it starts
where it does, and loses by the frames in which another pitch class is likelier, and by the notes
that start under it. Those losses are differences of running sums, so a length costs one addition.
"""

from __future__ import annotations

import numpy as np

from pcsearch.kernels.jit import aligned_zeros, array_at, inline, kernel
from pcsearch.kernels.lanes import fill, load, maximum, multiply_add, rough_log2, store
from pcsearch.notes.evidence import CHANCES, COLUMNS, PITCH

WIDTH = 16
#: Frames: the longest note, and the longest window.
LONGEST, WINDOW = 128, 4096
NEVER = np.float32(-1e9)
#: What a note's score is made of. The first two are read where it starts, and the rest are summed
#: over it. `onset`, `head` and `behind` are in bits.
TERMS = ("onset", "head", "behind", "starts", "tuneful")
_ONSET, _HEAD, _BEHIND, _STARTS, _TUNEFUL = range(5)
#: What is added to a probability before its logarithm is taken, so that no note costs too much.
ONSET_FLOOR, HEAD_FLOOR, BEHIND_FLOOR = 0.008, 0.008, 0.015

_EARLY = 130  # milliseconds by which a stored note may start before the one that was heard
_ANY = 12  # the tables' row for a wildcard
_STRIDE = LONGEST + WINDOW + 3 * WIDTH
_HELD, _STRUCK, _BEST = 0, 1, 2


@inline
def _at(term: int, row: int) -> int:
    return (term * 13 + row) * _STRIDE + LONGEST


@inline
def _read(frames: np.ndarray, count: int, raw: np.ndarray, tables: np.ndarray) -> None:
    """Unpack a window, and fill in the terms that no pitch class changes."""
    starts = tuneful = np.float32(0)
    for t in range(count):
        tables[_at(_STARTS, 0) + t], tables[_at(_TUNEFUL, 0) + t] = starts, tuneful
        best = struck = np.float32(0)
        for c in range(12):
            byte = frames[t * COLUMNS + c]
            held, start = CHANCES[byte >> 4], CHANCES[byte & 15]
            raw[_at(_HELD, c) + t], raw[_at(_STRUCK, c) + t] = held, start
            best, struck, tuneful = max(best, held), struck + start, tuneful + held
        starts += struck
        raw[_at(_BEST, 0) + t] = raw[_at(_HELD, _ANY) + t] = best
        raw[_at(_STRUCK, _ANY) + t] = struck
    tables[_at(_STARTS, 0) + count], tables[_at(_TUNEFUL, 0) + count] = starts, tuneful
    for row in range(2 * 13):
        raw[_at(0, row) + count] = raw[_at(0, row) + count + 1] = 0


@inline
def _tabulate(raw: np.ndarray, row: int, count: int, tables: np.ndarray) -> None:
    """The terms of one pitch class."""
    held, struck, behind = _at(_HELD, row), _at(_STRUCK, row), _at(_BEHIND, row)
    for t in range(0, count, WIDTH):
        beside = load(raw, struck + t - 1, WIDTH) + load(raw, struck + t + 1, WIDTH)
        onset = multiply_add(beside, 0.6, load(raw, struck + t, WIDTH))
        store(tables, _at(_ONSET, row) + t, rough_log2(onset + ONSET_FLOOR))
        own = load(raw, held + t, WIDTH)
        head = own + load(raw, held + t + 1, WIDTH) + load(raw, held + t + 2, WIDTH)
        store(tables, _at(_HEAD, row) + t, rough_log2(multiply_add(head, 1 / 3, HEAD_FLOOR)))
        best = rough_log2(load(raw, _at(_BEST, 0) + t, WIDTH) + BEHIND_FLOOR)
        store(tables, behind + t + 1, best - rough_log2(own + BEHIND_FLOOR))
    total = np.float32(0)
    for t in range(1, count + 1):
        total += tables[behind + t]
        tables[behind + t] = total


@inline
def _prepare(window: np.ndarray, tune: np.ndarray, raw: np.ndarray, tables: np.ndarray) -> None:
    address, count, shift = window[0], window[1], window[2]
    _read(array_at(address, count * COLUMNS, np.uint8), count, raw, tables)
    done = 0
    for note in tune:
        row = _ANY if note < 0 else (note + shift) % 12
        if not done >> row & 1:
            _tabulate(raw, row, count, tables)
            done |= 1 << row


@inline
def _sums(tables: np.ndarray, row: int, weights: np.ndarray, t: int):  # type: ignore[no-untyped-def]
    total = load(tables, _at(_BEHIND, row) + t, WIDTH) * weights[_BEHIND]
    total = multiply_add(load(tables, _at(_STARTS, 0) + t, WIDTH), weights[_STARTS], total)
    return multiply_add(load(tables, _at(_TUNEFUL, 0) + t, WIDTH), weights[_TUNEFUL], total)


@inline
def _align(
    window: np.ndarray, plan: tuple, tempo: int, tables: np.ndarray, rows: np.ndarray, keep: int
) -> None:
    """Row 0 becomes the best score of the tune by the frame after its end. Row 1 + i * `keep`
    holds note i's entries: the best score of starting it at each frame, less its running sums."""
    tune, lengths, charges, weights = plan
    count, shift, latest = window[1], window[2], window[3]
    rows[LONGEST : LONGEST + count + 1] = NEVER
    rows[LONGEST : LONGEST + min(latest, count) + 1] = 0
    for i in range(len(tune)):
        row, own = _ANY if tune[i] < 0 else (tune[i] + shift) % 12, weights[tempo, i]
        entries = (1 + i * keep) * _STRIDE + LONGEST
        for t in range(0, count, WIDTH):
            entry = load(rows, LONGEST + t, WIDTH) - _sums(tables, row, own, t)
            entry = multiply_add(load(tables, _at(_ONSET, row) + t, WIDTH), own[_ONSET], entry)
            entry = multiply_add(load(tables, _at(_HEAD, row) + t, WIDTH), own[_HEAD], entry)
            store(rows, entries + t, entry)
        choices, costs = lengths[tempo, i], charges[tempo, i]
        for t in range(0, count + 1, 2 * WIDTH):
            low = high = fill(load(rows, 0, WIDTH), NEVER)
            for k in range(1, choices[0] + 1):
                at = entries + t - choices[k]
                low = maximum(low, load(rows, at, WIDTH) - costs[k])
                high = maximum(high, load(rows, at + WIDTH, WIDTH) - costs[k])
            store(rows, LONGEST + t, low + _sums(tables, row, own, t))
            store(rows, LONGEST + t + WIDTH, high + _sums(tables, row, own, t + WIDTH))


@kernel
def _scratch(notes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = aligned_zeros((1 + notes) * _STRIDE, np.float32)
    for row in range(1 + notes):
        rows[row * _STRIDE : row * _STRIDE + LONGEST] = NEVER
    raw = aligned_zeros(_at(_BEST, 1), np.float32)
    return raw, aligned_zeros(_at(_TUNEFUL, 1), np.float32), rows


@kernel
def best_ends(windows: np.ndarray, plan: tuple, apart: int, out: np.ndarray) -> None:
    """`out[window, n]` gets the score, end and tempo of the window's nth best alignment, among
    those that end `apart` frames or more from each other.

    A window is its first frame's address, its length, the shift, and the latest frame at which the
    tune may start. `plan` has the tune's pitch classes and, by tempo and note: the number of its
    lengths and then those; their charges, likewise from 1; and the weights of TERMS.
    """
    raw, tables, rows = _scratch(1)
    best, tempos = np.empty(WINDOW + 1, np.float32), np.zeros(WINDOW + 1, np.int32)
    for w in range(len(windows)):
        ends = windows[w, 1] + 1
        _prepare(windows[w], plan[0], raw, tables)
        best[:ends] = NEVER
        for tempo in range(len(plan[1])):
            _align(windows[w], plan, tempo, tables, rows, 0)
            scores = rows[LONGEST:]
            for t in range(ends):
                tempos[t] = tempo if scores[t] > best[t] else tempos[t]
                best[t] = max(best[t], scores[t])
        for n in range(out.shape[1]):
            end = best[:ends].argmax()
            out[w, n, 0], out[w, n, 1], out[w, n, 2] = best[end], end, tempos[end]
            best[max(end - apart + 1, 0) : end + apart] = NEVER


@kernel
def trace(
    windows: np.ndarray,
    ends: np.ndarray,
    tempos: np.ndarray,
    plan: tuple,
    edges: np.ndarray,
    terms: np.ndarray,
) -> None:
    """The best alignment with a given end and tempo in each window: the frame where each note
    starts, and the end; and each note's TERMS, and the pitch that is heard in it."""
    tune, lengths, charges, _ = plan
    raw, tables, rows = _scratch(len(tune))
    for w in range(len(windows)):
        end, tempo = ends[w], tempos[w]
        frames = array_at(windows[w, 0], windows[w, 1] * COLUMNS, np.uint8)
        _prepare(windows[w], tune, raw, tables)
        _align(windows[w], plan, tempo, tables, rows, 1)
        edges[w, len(tune)] = end
        for i in range(len(tune) - 1, -1, -1):
            row = _ANY if tune[i] < 0 else (tune[i] + windows[w, 2]) % 12
            best, choice = -np.inf, 1
            for k in range(1, lengths[tempo, i, 0] + 1):
                entry = rows[(1 + i) * _STRIDE + LONGEST + end - lengths[tempo, i, k]]
                if entry - charges[tempo, i, k] > best:
                    best, choice = entry - charges[tempo, i, k], k
            start = max(end - lengths[tempo, i, choice], 0)
            for term in range(len(TERMS)):
                at = _at(term, row if term <= _BEHIND else 0)
                own = tables[at + start]
                terms[w, i, term] = own if term <= _HEAD else tables[at + end] - own
            held = raw[_at(_HELD, row) + start : _at(_HELD, row) + max(end, start + 1)]
            terms[w, i, len(TERMS)] = frames[(start + held.argmax()) * COLUMNS + PITCH]
            edges[w, i] = end = start


@kernel
def nearest_notes(pieces: tuple, rows: np.ndarray, classes: np.ndarray, edges: np.ndarray):  # type: ignore[no-untyped-def]
    """For each note of each path, the stored note of its pitch class that starts nearest to it, or
    -1. `edges` are milliseconds. `pieces` has the addresses of strings and onsets, and lengths."""
    out = np.full(classes.shape, -1, np.int32)
    for n, row in enumerate(rows):
        string = array_at(pieces[0][row], pieces[2][row], np.uint8)
        onset = array_at(pieces[1][row], pieces[2][row], np.uint32)
        after = 0
        for i in range(classes.shape[1]):
            start, nearest = edges[n, i], 2**62
            note = max(after, np.searchsorted(onset, max(start - _EARLY, 0)))
            while note < len(onset) and onset[note] < max(edges[n, i + 1] - _EARLY, start + 60):
                away = abs(np.int64(onset[note]) - start)
                if string[note] == classes[n, i] and away < nearest:
                    out[n, i], nearest = note, away
                note += 1
            after = max(after, out[n, i] + 1)
    return out


@kernel
def opening_ends(pieces: tuple, rows: np.ndarray, notes: int) -> np.ndarray:
    """The millisecond at which each piece has had so many notes."""
    out = np.empty(len(rows), np.int64)
    for n, row in enumerate(rows):
        out[n] = array_at(pieces[1][row], pieces[2][row], np.uint32)[:notes].max()
    return out
