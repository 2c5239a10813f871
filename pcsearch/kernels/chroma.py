"""Chroma from notes: how much of each pitch class sounds in each frame of time.

A frame is twelve int8s that sum to about zero, of length `UNIT`, or shorter in silence. Most of the
mean of the frames around it is taken off, so it tells of the chord and little of the key: otherwise
any two pieces in a major key would look alike. A *scale* is (frames a second, the share of each
neighbour that is mixed into a frame, the frames on each side that the mean covers).
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.voices import FULL_CONFIDENCE, note_confidence, note_pitch

UNIT = 64
RELEASE, LONGEST = 0.1, 8.0  # seconds: a note rings on, and none sounds for longer
KEY_SHARE = 0.7  # of the mean that is taken off
QUIET = 0.05  # a frame of this length before scaling comes out half as long as `UNIT`

#: Arrangements agree more in their upper voices, so a note counts 1.5 times for each octave up.
HEIGHT = (1.5 ** ((np.arange(128) - 60) / 12)).astype(np.float32)


@inline
def _sound(energy: np.ndarray, pitch: int, sure: float, start: float, length: float) -> None:
    """Mark a note's start and end, in frames, for a running sum."""
    weight, last = HEIGHT[pitch] * sure * sure, len(energy) - 2
    for time, change in ((start, weight), (start + length, -weight)):
        held = min(max(time, 0.0), last)
        frame = int(held)
        energy[frame, pitch % 12] += change * (1 + frame - held)
        energy[frame + 1, pitch % 12] += change * (held - frame)


@kernel
def _finish(energy: np.ndarray, scale: Any, frames: np.ndarray) -> None:
    """`energy` has a margin of frames on both sides of `frames`."""
    blur, reach = scale[1], scale[2]
    for t in range(1, len(energy)):
        for c in range(12):
            energy[t, c] += energy[t - 1, c]
    level = np.empty((len(energy) - 2) * 12, np.float32)
    before, here, after = energy.ravel(), energy.ravel()[12:], energy.ravel()[24:]
    for k in range(len(level)):
        value = np.float32(max(here[k] + blur * (before[k] + after[k]), 0.0))
        level[k] = np.sqrt(value * np.sqrt(value))
    chroma, lengths = level.reshape(-1, 12), np.empty(len(energy), np.float32)
    for t in range(len(chroma)):
        total = squares = np.float32(0)
        for c in range(12):
            total, squares = total + chroma[t, c], squares + chroma[t, c] * chroma[t, c]
        mean = total / np.float32(12)
        length = np.sqrt(max(squares - total * mean, np.float32(0)))
        gain = np.float32(1) / (length + np.float32(QUIET))
        lengths[t] = length * gain
        for c in range(12):
            chroma[t, c] = (chroma[t, c] - mean) * gain
    around, frame = np.zeros(12, np.float32), np.empty(12, np.float32)
    for t in range(2 * reach):
        for c in range(12):
            around[c] += chroma[t, c]
    share = np.float32(KEY_SHARE / (2 * reach + 1))
    for t in range(len(frames)):
        squares = np.float32(1e-6)
        for c in range(12):
            around[c] += chroma[t + 2 * reach, c]
            frame[c] = chroma[t + reach, c] - share * around[c]
            around[c] -= chroma[t, c]
            squares += frame[c] * frame[c]
        gain = np.float32(UNIT) * lengths[t + reach] / np.sqrt(squares)
        for c in range(12):
            frames[t, c] = np.int32(np.rint(frame[c] * gain))


@kernel
def notes_to_frames(
    pitch: np.ndarray, sure: np.ndarray, onset: np.ndarray, duration: np.ndarray, scale: Any
) -> np.ndarray:
    """Frames from time 0 to the end of the last note. Times are seconds, and `sure` is 0 to 1."""
    rate, margin = scale[0], scale[2] + 1
    lengths = (np.minimum(duration, LONGEST) + RELEASE) * rate
    frames = np.empty((int((onset * rate + lengths).max()) + 1, 12), np.int8)
    energy = np.zeros((len(frames) + 2 * margin + 2, 12))
    for n in range(len(pitch)):
        _sound(energy, pitch[n], sure[n], onset[n] * rate + margin, lengths[n])
    _finish(energy, scale, frames)
    return frames


@kernel
def spans_to_frames(pieces: Any, spans: np.ndarray, scale: Any) -> np.ndarray:
    """The frames of each (row, first frame, stop) in turn, from the stored columns."""
    frames = np.empty(((spans[:, 2] - spans[:, 1]).sum(), 12), np.int8)
    rate, margin, done = scale[0], scale[2] + 1, 0
    for s in range(len(spans)):
        row, first, count = spans[s, 0], spans[s, 1] - margin, spans[s, 2] - spans[s, 1]
        graph = array_at(pieces[0][row], pieces[2][row], np.uint64)
        onset = array_at(pieces[1][row], pieces[2][row], np.uint32)
        duration = array_at(pieces[3][row], pieces[2][row], np.uint16)
        energy = np.zeros((count + 2 * margin + 2, 12))
        # Onsets are in order but for those of one chord, which the extra second covers.
        start = np.searchsorted(onset, 1000 * (first / rate - LONGEST - 1))
        for n in range(start, np.searchsorted(onset, 1000 * ((first + len(energy)) / rate + 1))):
            sure, time = (
                note_confidence(graph[n]) / FULL_CONFIDENCE,
                onset[n] * (rate / 1000) - first,
            )
            length = (min(duration[n] * 0.001, LONGEST) + RELEASE) * rate
            _sound(energy, note_pitch(graph[n]), sure, time, length)
        _finish(energy, scale, frames[done : done + count])
        done += count
    return frames


@kernel
def last_ends(pieces: Any) -> np.ndarray:
    """The second at which each piece's last note ends."""
    ends = np.empty(len(pieces[2]))
    for row, length in enumerate(pieces[2]):
        onset = array_at(pieces[1][row], length, np.uint32)[-1]
        duration = array_at(pieces[3][row], length, np.uint16)[-1]
        ends[row] = onset / 1000 + min(duration / 1000, LONGEST) + RELEASE
    return ends


@kernel
def stored_notes(pieces: Any, row: int) -> tuple[np.ndarray, np.ndarray]:
    """A piece's pitch classes, and its onsets in seconds, evened out so that they never fall."""
    graph = array_at(pieces[0][row], pieces[2][row], np.uint64)
    onset = array_at(pieces[1][row], pieces[2][row], np.uint32)
    string, seconds, latest = np.empty(len(graph), np.int64), np.empty(len(graph)), 0.0
    for n in range(len(graph)):
        latest = max(latest, onset[n] / 1000)
        string[n], seconds[n] = note_pitch(graph[n]) % 12, latest
    return string, seconds
