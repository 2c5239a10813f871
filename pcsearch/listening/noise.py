"""The steady noise of a room or a microphone: telling it from music, and taking it out."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcsearch.listening.activations import RATE

SPAN, HOP = 1024, 512
_WINDOW = np.sin(np.pi * (np.arange(SPAN) + 0.5) / SPAN).astype(np.float32)
#: Bins from just above the mains' second harmonic to the top of a whistle.
_MUSICAL = slice(150 * SPAN // RATE + 1, 4200 * SPAN // RATE)
_NEIGHBOURS = 21  # bins: a harmonic is narrower, and the colour of noise broader
TONE_FRAMES = 10
#: A tone stands this far above the bins around it. In minutes of noise nothing passes 5.
TONE_POWER = 7.0
OVERSUBTRACTION = 4.0


def _spectra(samples: np.ndarray) -> np.ndarray:
    padded = np.pad(samples, (HOP, SPAN + -len(samples) % HOP))
    return np.fft.rfft(sliding_window_view(padded, SPAN)[::HOP] * _WINDOW, norm="ortho")


def _surroundings(power: np.ndarray) -> np.ndarray:
    """The median of the bins around each."""
    edges = [(0, 0)] * (power.ndim - 1) + [(_NEIGHBOURS // 2,) * 2]
    around = sliding_window_view(np.pad(power, edges, "edge"), _NEIGHBOURS, axis=-1)
    return np.asarray(np.median(around, axis=-1))


def has_tones(samples: np.ndarray) -> bool:
    """Whether anything holds a pitch for a quarter of a second."""
    power = np.abs(_spectra(samples)[:, : _MUSICAL.stop + _NEIGHBOURS]) ** 2
    held = np.add.reduceat(power, np.arange(0, max(1, len(power) - TONE_FRAMES), TONE_FRAMES))
    return bool((held > TONE_POWER * _surroundings(held) + 1e-12)[:, _MUSICAL].any())


def without_noise(samples: np.ndarray) -> np.ndarray:
    """Spectral subtraction. The noise is what the quietest moments of each band hold."""
    spectra = _spectra(samples)
    power = np.abs(spectra) ** 2
    sounding = power[power.any(axis=1)]
    # The power of noise is exponential, so its 20th percentile is 0.22 of its mean.
    floor = _surroundings(np.percentile(sounding, 20, axis=0)) / 0.22
    smooth = (np.roll(power, 1, axis=0) + 2 * power + np.roll(power, -1, axis=0)) / 4
    gain = np.maximum(1 - OVERSUBTRACTION * floor / (smooth + 1e-20), 0.05)
    frames = np.fft.irfft(spectra * gain.astype(np.float32), norm="ortho") * _WINDOW
    return np.asarray(frames[:-1, HOP:] + frames[1:, :HOP]).ravel()[: len(samples)]
