"""What the melody network is shown: planes of pitch by time, from three views of the sound.

Basic Pitch says which pitches sound. SwiftF0 (MIT) follows a voice over a band better than it
does. The spectrum has what both leave out: how loud a pitch is, and its overtones.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcsearch.listening.activations import (
    FRAME_SAMPLES,
    LOWEST_PITCH,
    PITCHES,
    RATE,
    SILENCE,
    Block,
)
from pcsearch.listening.decoding import windows
from pcsearch.listening.tuning import hertz_to_pitch

#: Basic Pitch's frames in one of ours. Most planes come in pairs, one for each half of it.
POOLED = 4
#: Semitones from LOWEST_PITCH, up to the highest overtone that the samples hold.
HEIGHT = 104
#: The contour, the lead and the spectrum have a plane for each third of a semitone.
SOUNDING, STARTING, CONTOUR, LEAD = slice(0, 2), slice(2, 4), slice(4, 10), slice(10, 16)
SPECTRUM, PLANES = slice(16, 20), 20
SPECTRUM_DECIBELS = 60

_HOP, _SPAN = 2 * FRAME_SAMPLES, 2048
_WINDOW_FRAMES, _MARGIN_FRAMES = 2048, 32
_THIRDS = LOWEST_PITCH + (np.arange(3 * HEIGHT) - 1) / 3
_LEAD_HERTZ = 95, 1400


def blocks_to_planes(blocks: Iterable[Block]) -> Iterator[np.ndarray]:
    """Blocks of uint8, of shape (frames, PLANES, HEIGHT)."""
    rows = (
        np.hstack([part.reshape(len(block.contour), -1) for part in block], dtype=np.float32)
        for block in blocks
    )
    for window in windows(rows, _WINDOW_FRAMES + 2 * _MARGIN_FRAMES, _MARGIN_FRAMES):
        # The last window is filled up with zeros, which need not be listened to.
        used = np.flatnonzero(window.any(axis=1)).max(initial=0) + 2 * _MARGIN_FRAMES
        planes = np.zeros((len(window) // POOLED, PLANES, HEIGHT), np.uint8)
        _fill(planes[: used // POOLED], window[: used // POOLED * POOLED])
        yield planes[_MARGIN_FRAMES // POOLED : -_MARGIN_FRAMES // POOLED]


def _fill(planes: np.ndarray, rows: np.ndarray) -> None:
    def put(which: slice, values: np.ndarray) -> None:
        values = values.reshape(len(planes), -1, values.shape[-1])
        planes[:, which, : values.shape[-1]] = 255 * values.clip(0, 1) + 0.5

    edges = FRAME_SAMPLES + PITCHES * np.arange(3)
    samples, sounding, starting, contour = np.split(rows, edges, axis=1)
    put(SOUNDING, (sounding[::2] + sounding[1::2]) / 2)
    put(STARTING, np.maximum(starting[::2], starting[1::2]))
    put(CONTOUR, _by_thirds((contour[::2] + contour[1::2]) / 2))
    if (peak := np.abs(samples).max()) >= SILENCE:
        samples = samples.ravel() / peak
        put(LEAD, _by_thirds(_lead(samples)))
        put(SPECTRUM, _spectrum(samples))


def _by_thirds(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1, 3).transpose(0, 2, 1)


@functools.lru_cache(maxsize=1)
def _tracker(_process: int) -> Any:
    """Keyed by process, as threads do not survive a fork."""
    from swift_f0 import SwiftF0

    return SwiftF0(threads=1, spin=False)


def _lead(samples: np.ndarray) -> np.ndarray:
    """SwiftF0's pitch, as a ridge as high as its confidence.

    It is given half our rate as if that were its own 16 kHz. It is as accurate so, costs a third
    less, and its frames fall on ours.
    """
    taps = np.sinc(np.arange(-15, 16) * 0.45) * np.hanning(31) * 0.45
    faster = 16_000 / (RATE / 2)
    low, high = (faster * hertz for hertz in _LEAD_HERTZ)
    track = _tracker(os.getpid()).detect(np.convolve(samples, taps, "same")[::2], 16_000, low, high)
    away = hertz_to_pitch(track.pitch_hz / faster)[:, None] - _THIRDS
    return np.maximum(1 - np.abs(away) / 0.6, 0) * (0.15 + 0.85 * track.confidence[:, None])


@functools.cache
def _bank() -> np.ndarray:
    """Triangles from the FFT's bins to thirds of a semitone, none narrower than a bin."""
    centres = 440 * 2 ** ((_THIRDS - 69) / 12) * _SPAN / RATE
    widths = np.maximum(centres * (2 ** (1 / 36) - 1), 1)
    away = np.abs(np.arange(_SPAN // 2 + 1)[:, None] - centres)
    return (np.maximum(1 - away / widths, 0) * np.sqrt(centres)).astype(np.float32)


def _spectrum(samples: np.ndarray) -> np.ndarray:
    """Three planes of level, below the loudest of the half second around; and one of its rise."""
    padded = np.pad(samples, (_SPAN // 2 - FRAME_SAMPLES // 2, _SPAN // 2))
    frames = sliding_window_view(padded, _SPAN)[::_HOP][: len(samples) // _HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_SPAN).astype(np.float32))) ** 2 @ _bank()
    power = _by_thirds(power.reshape(-1, 2, 3 * HEIGHT).mean(axis=1))
    loudest = sliding_window_view(np.pad(power.max(axis=(1, 2)), 5), 11).max(axis=1)
    floor = (loudest[:, None, None] + 1) * 10 ** (-SPECTRUM_DECIBELS / 10)
    level = 10 * np.log10(1 + power / floor) / SPECTRUM_DECIBELS
    now = power.mean(axis=1, keepdims=True)
    rise = 0.5 + np.log10((now + 30 * floor) / (np.roll(now, 1, axis=0) + 30 * floor)) / 3
    return np.concatenate([level, rise], axis=1)
