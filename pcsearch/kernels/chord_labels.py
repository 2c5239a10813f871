"""A piece's chords, as a line whose notes are their roots.

A *slice* is the time from one onset to the next, and a *label* is a root with a kind above its
four bits. `notes/chords.py` lists the kinds, and docs/patterns.md says how they are told.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import inline, kernel
from pcsearch.kernels.lines import NO_STEP, PADDING, covers, sounds_of
from pcsearch.kernels.voices import note_pitch, starts_chord
from pcsearch.notes.chords import AUGMENTED, DIMINISHED_SEVENTH, TRIADS

PASSING = 3  # slices in a row that may be no chord
RING, LONGEST = 0.15, 2.0  # seconds: the least that a note counts for, and the most a slice does
CHANGE = 0.12  # what a change of chord costs, in seconds of a fitting note
FAINT = 0.04  # a chord's every note has at least this share of the sound
_TRIAD_BITS = TRIADS << 4 | 15


@kernel
def _slices(piece: np.ndarray) -> Any:
    """Each one's first note, start, set of pitch classes, and seconds of each pitch class."""
    words, onsets, durations = sounds_of(piece)
    firsts, times, count = np.empty(len(words) + 1, np.int32), np.zeros(len(words) + 1, np.int64), 0
    end: Any = 0
    for n in range(len(words)):
        if starts_chord(words[n]):
            firsts[count], times[count], count = n, onsets[n], count + 1
        times[count - 1] = min(times[count - 1], onsets[n])
        end = max(end, np.int64(onsets[n]) + np.int64(durations[n]))
    firsts[count], times[count] = len(words), end
    sets, seconds = np.zeros(count, np.int64), np.empty((count, 12), np.float32)
    until = np.zeros(12, np.int64)
    for s in range(count):
        time, length = times[s], times[s + 1] - times[s]
        for c in range(12):
            sets[s] |= covers(until[c], time, length) << c
            seconds[s, c] = min(max(min(until[c] - time, length), 0) * 0.001, LONGEST)
        for n in range(firsts[s], firsts[s + 1]):
            c, own = note_pitch(words[n]) % 12, np.int64(onsets[n]) + np.int64(durations[n])
            sets[s], until[c] = sets[s] | 1 << c, max(until[c], own)
            seconds[s, c] = min(max(min(until[c] - time, length) * 0.001, RING), LONGEST)
    return firsts[: count + 1], times[: count + 1], sets, seconds


@kernel
def _fit(seconds: np.ndarray, kinds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The labels that fit the slices best, less a charge for each change: Viterbi's algorithm.

    `weights[c, k]` is what a second of pitch class `c` is worth to `kinds[k]`.
    """
    count, size = len(seconds), len(kinds)
    scores, leaders = np.zeros(size, np.float32), np.zeros(count, np.int64)
    changed = np.empty((count, size), np.bool_)
    for s in range(count):
        floor = scores[leaders[s - 1]] if s else np.float32(0)
        for k in range(size):
            changed[s, k] = scores[k] - floor < np.float32(-CHANGE)
            scores[k] = max(scores[k] - floor, np.float32(-CHANGE))
        for c in range(12):
            heard = seconds[s, c]
            if heard > 0:
                for k in range(size):
                    scores[k] += heard * weights[c, k]
        best = scores[0]
        for k in range(size):
            if scores[k] > best:
                best, leaders[s] = scores[k], k
    labels, sound, state, stop = np.empty(count, np.int64), np.zeros(12), leaders[-1], count
    for s in range(count - 1, -1, -1):
        for c in range(12):
            sound[c] += seconds[s, c]
        if s == 0 or changed[s, state]:
            least, whole = FAINT * sound.sum(), True
            for c in range(12):
                whole &= weights[c, state] <= 0 or sound[c] >= least
            labels[s:stop] = kinds[state] if whole else 0
            sound[:], state, stop = 0, leaders[s - 1], s
    return labels


@inline
def _settle_roots(labels: np.ndarray, sets: np.ndarray, firsts: np.ndarray, words: Any) -> None:
    """Any note of an augmented triad or a diminished seventh could be its root. Take the one that
    leads to the next chord, as a dominant or a leading note; failing that, the lowest struck."""
    following, root = -1, 0
    for s in range(len(labels) - 1, -1, -1):
        kind = labels[s] >> 4
        if kind & (AUGMENTED | DIMINISHED_SEVENTH):
            if following < 0 or sets[following] != sets[s]:
                root = (labels[following] % 16 + (7 if kind & AUGMENTED else 11)) % 12
                if following < 0 or not sets[s] >> root & 1:
                    root = note_pitch(words[firsts[s]]) % 12
            labels[s] = kind << 4 | root
        following = s if kind else following


@kernel
def chord_line(piece: np.ndarray, is_noisy: bool, exact: np.ndarray, kinds: Any, fit: Any) -> Any:
    """Words, onsets, durations, steps and notes, as `kernels/lines.py` has them; and each chord's
    first note. `exact` gives the label of each set of pitch classes, or 0."""
    firsts, times, sets, seconds = _slices(piece)
    labels, plain = np.empty(len(sets), np.int64), 0
    for s in range(len(sets)):
        labels[s] = exact[sets[s]]
        plain += 1 if labels[s] else -1
    if is_noisy or plain < 0:
        labels = _fit(seconds, kinds, fit)
    else:
        _settle_roots(labels, sets, firsts, sounds_of(piece)[0])
    room = 2 * len(sets) + 1
    words, onsets = np.zeros(room, np.uint64), np.zeros(room, np.uint32)
    durations, origin = np.zeros(room, np.uint16), np.zeros(room, np.int32)
    steps, notes = np.full(room + PADDING, NO_STEP, np.uint8), np.full(room, -1, np.int32)
    size, last, passed = 0, 0, 0
    for s in range(len(labels)):
        label = labels[s]
        passed = 0 if label else passed + 1
        if last and passed > PASSING:
            size, last = size + 1, 0
        if not label:
            continue
        if (label ^ last) & _TRIAD_BITS:
            steps[size] = (label % 16 - last % 16) % 12 if last else NO_STEP
            notes[size], onsets[size], origin[size] = size, times[s], firsts[s]
            size, last = size + 1, label
        words[size - 1] |= np.uint64(label % 16 << 48 | label >> 4)
        durations[size - 1] = min(times[s + 1] - onsets[size - 1], 2**16 - 1)
    size += 1
    sounds = words[:size].copy(), onsets[:size].copy(), durations[:size].copy()
    return (*sounds, steps[: size + PADDING].copy(), notes[:size].copy(), origin[:size].copy())
