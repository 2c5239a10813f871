"""The pitch of one voice, frame by frame, by YIN (de Cheveigné and Kawahara 2002)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcsearch.listening.activations import FRAME_SAMPLES, RATE
from pcsearch.listening.decoding import windows
from pcsearch.listening.tuning import hertz_to_pitch, peak_offset
from pcsearch.notes.track import FRAME_SECONDS as FRAME_SECONDS
from pcsearch.notes.track import VOICED_NOISE, Track

SHORTEST_PERIOD, LONGEST_PERIOD = 7, 368  # samples: 3,150 to 60 Hz
SPAN = 1024
_PADDED = 1440  # the span and the longest period, as a size that transforms quickly
#: Two seconds, and C3, which is just above twice the frequency of the mains.
HUM_FRAMES, HUM_PITCH = 172, 48


def without_hum(track: Track) -> Track:
    """Mains hum is periodic too, so in a long pause it passes for a low note, and even for the
    clip's usual level. Unlike a voice it is low, faint and even for seconds on end."""
    if len(track.level) < HUM_FRAMES:
        return track
    # The level that the loudest half second reaches, which a click does not.
    loud = np.sort(track.level)[-HUM_FRAMES // 4]
    low = (track.pitch < HUM_PITCH) | (track.noise >= VOICED_NOISE)
    levels = sliding_window_view(np.where(low, track.level, np.inf), HUM_FRAMES)
    even = levels.max(axis=1) < np.minimum(0.25 * loud, 1.5 * levels.min(axis=1))
    hum = np.convolve(even, np.ones(HUM_FRAMES)) > 0
    return replace(track, noise=np.where(hum, 1, track.noise), level=np.where(hum, 0, track.level))


def track_pitch(blocks: Iterable[np.ndarray]) -> Track:
    """Frames overlap by three quarters, so the pitch is measured in every other one."""
    parts, levels = [], []
    for samples in windows(blocks, 128 * FRAME_SAMPLES + SPAN, SPAN // 2):
        frames = sliding_window_view(samples.astype(np.float32), SPAN)[:-1:FRAME_SAMPLES]
        parts.append(_yin(frames[::2]))
        levels.append(frames[:, SPAN // 4 : -SPAN // 4].std(axis=1))
    measured = np.concatenate(parts, axis=1)
    following = np.column_stack([measured[:, 1:], measured[:, -1]])
    clearer = np.where(measured[1] <= following[1], measured, following)
    between = np.where(np.abs(following - measured)[0] < 2, (measured + following) / 2, clearer)
    pitch, noise = np.stack([measured, between], axis=2).reshape(2, -1)
    return Track.of(np.nan_to_num(pitch).clip(0, 127), noise, np.concatenate(levels))


def _yin(frames: np.ndarray) -> np.ndarray:
    count, lags = len(frames), np.arange(LONGEST_PERIOD + 2, dtype=np.float32)
    padded = np.zeros((count, _PADDED), np.float32)
    frames = np.subtract(frames, frames.mean(axis=1, keepdims=True), out=padded[:, :SPAN])
    spectrum = np.fft.rfft(padded, norm="ortho")
    spectrum *= spectrum.conj()
    products = np.fft.irfft(spectrum)[:, : len(lags)] * _PADDED
    # The energy that a lag leaves uncompared, at the two ends.
    ends = np.zeros_like(products)
    np.cumsum(
        frames[:, : len(lags) - 1] ** 2 + frames[:, : -len(lags) : -1] ** 2, 1, out=ends[:, 1:]
    )
    difference = (2 * (products[:, :1] - products) - ends).clip(0) / (SPAN - lags) + 1e-12
    noise = difference * lags / np.cumsum(difference, axis=1)

    # Every multiple of the period fits too, so take the first dip that is nearly the deepest.
    left, middle, right = (noise[:, SHORTEST_PERIOD + i : LONGEST_PERIOD + i] for i in (-1, 0, 1))
    at = np.nonzero((middle <= left) & (middle < right))
    left, middle, right, dips = left[at], middle[at], right[at], np.ones_like(middle)
    dips[at] = (middle - (left - right) * peak_offset(left, middle, right) / 4).clip(0, 1)
    best = np.argmax(dips <= 1.3 * dips.min(axis=1, keepdims=True) + 0.04, axis=1)
    rows, lag = np.arange(count), best + SHORTEST_PERIOD
    period = lag + peak_offset(*(difference[rows, lag + i] for i in (-1, 0, 1)))
    return np.stack([hertz_to_pitch(RATE / period), dips[rows, best]])
