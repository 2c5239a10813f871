"""How far a recording lies from the semitones of A = 440 Hz."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from pcsearch.listening.decoding import windows

WINDOW = 4096
LOW_HERTZ, HIGH_HERTZ = 130, 2600


def hertz_to_pitch(hertz: np.ndarray) -> np.ndarray:
    """MIDI pitch, with a fraction."""
    return 69 + 12 * np.log2(hertz / 440)


def peak_offset(left: np.ndarray, top: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Where the parabola through three neighbouring values turns, in steps from the middle one."""
    bend = left - 2 * top + right
    offset = np.divide(left - right, 2 * bend, out=np.zeros_like(bend), where=bend != 0)
    return offset.clip(-0.5, 0.5)


def estimate_tuning(blocks: Iterable[np.ndarray], rate: int) -> float:
    """Cents from -50 to 50: the mean, round the circle of one semitone, of the spectral peaks."""
    taper = np.hanning(WINDOW).astype(np.float32)
    low, high = LOW_HERTZ * WINDOW // rate, HIGH_HERTZ * WINDOW // rate
    total = 0j
    for samples in windows(blocks, 16 * WINDOW, 0):
        spectra = np.abs(np.fft.rfft(samples.reshape(-1, WINDOW) * taper)[:, low:high])
        level = np.log(spectra + 1e-9)
        left, top, right = level[:, :-2], level[:, 1:-1], level[:, 2:]
        floor = np.maximum(level.max(axis=1) - 3.5, level.mean(axis=1) + 1.5)
        peaks = (top > left) & (top >= right) & (top > floor[:, None])
        bins = low + 1 + np.nonzero(peaks)[1] + peak_offset(left[peaks], top[peaks], right[peaks])
        pitch = hertz_to_pitch(bins * rate / WINDOW)
        total += np.sum(np.exp(top[peaks] / 2 + 2j * np.pi * pitch))
    return round(float(np.angle(total)) / (2 * np.pi) * 100, 1)


def tuned_rate(rate: int, cents: float) -> int:
    """Sound that is `cents` sharp, sampled at the result and played at `rate`, is in tune."""
    return round(rate * 2 ** (cents / 1200))
