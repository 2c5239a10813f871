"""The pitch of one voice, frame by frame, by YIN (de Cheveigné and Kawahara 2002)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcsearch.listening.activations import FRAME_SAMPLES, RATE, SILENCE
from pcsearch.listening.decoding import windows
from pcsearch.listening.tuning import hertz_to_pitch, peak_offset

FRAME_SECONDS = FRAME_SAMPLES / RATE
SHORTEST_PERIOD, LONGEST_PERIOD = 7, 368  # samples: 3,150 to 60 Hz
SPAN = 1024
VOICED_NOISE = 0.3
#: Two seconds, and C3, which is just above twice the frequency of the mains.
HUM_FRAMES, HUM_PITCH = 172, 48


@dataclass(frozen=True)
class Track:
    """For each frame: MIDI pitch, the share of its power that is not periodic, and RMS level."""

    pitch: np.ndarray
    noise: np.ndarray
    level: np.ndarray

    @property
    def loudness(self) -> np.ndarray:
        """The level as a share of the clip's loud notes."""
        periodic = self.level[self.noise < VOICED_NOISE]
        return self.level / max(np.percentile(periodic, 90) if len(periodic) else 0, SILENCE)

    @property
    def voiced(self) -> np.ndarray:
        return (self.noise < VOICED_NOISE) & (self.loudness > 0.06)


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
    parts = [
        _yin(sliding_window_view(samples, SPAN)[:-1:FRAME_SAMPLES].astype(np.float64))
        for samples in windows(blocks, 128 * FRAME_SAMPLES + SPAN, SPAN // 2)
    ]
    return Track(*np.concatenate(parts, axis=1))


def _yin(frames: np.ndarray) -> np.ndarray:
    frames = frames - frames.mean(axis=1, keepdims=True)
    lags = np.arange(LONGEST_PERIOD + 2)
    products = np.fft.irfft(np.abs(np.fft.rfft(frames, 2 * SPAN)) ** 2)[:, lags]
    energy = np.pad(np.cumsum(frames**2, axis=1), [(0, 0), (1, 0)])
    compared = energy[:, SPAN - lags] + energy[:, -1:] - energy[:, lags]
    difference = (compared - 2 * products) / (SPAN - lags) + 1e-12
    noise = difference * lags / np.cumsum(difference, axis=1)

    # Every multiple of the period fits too, so take the first dip that is nearly the deepest.
    left, middle, right = (noise[:, SHORTEST_PERIOD + i : LONGEST_PERIOD + i] for i in (-1, 0, 1))
    depth = middle - (left - right) * peak_offset(left, middle, right) / 4
    dips = np.where((middle <= left) & (middle < right), depth.clip(0, 1), 1)
    best = np.argmax(dips <= 1.3 * dips.min(axis=1, keepdims=True) + 0.04, axis=1)
    rows, lag = np.arange(len(frames)), best + SHORTEST_PERIOD
    period = lag + peak_offset(*(difference[rows, lag + i] for i in (-1, 0, 1)))
    level = frames[:, SPAN // 4 : -SPAN // 4].std(axis=1)
    return np.stack([hertz_to_pitch(RATE / period), dips[rows, best], level])
