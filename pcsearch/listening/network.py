"""The melody network: from planes to how likely each pitch class is to carry the tune.

It treats all pitches alike, but for an input that tells their height. Each block looks a few
frames either way and across all pitches. The first blocks work on five octaves, and the later ones
on pitch classes. `xp` is numpy, or `jax.numpy` for training.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from pcsearch.listening.activations import LOWEST_PITCH
from pcsearch.listening.planes import SPECTRUM

LOW, OCTAVES = 36, 5
#: Semitones from a pitch to the places where the spectrum is read for it.
OVERTONES = (-12, 0, 12, 19, 24, 28)
#: The frames between each block's taps: on pitches, and on pitch classes.
PITCH_STEPS, CLASS_STEPS = (1, 1, 3), (1, 2, 6, 14)
#: No output depends on a frame further away.
REACH = sum(PITCH_STEPS + CLASS_STEPS)

Weights = Mapping[str, Any]


def planes_to_inputs(planes: np.ndarray, shift: int = 0) -> np.ndarray:
    """Channels by frames by pitches, as if the sound were `shift` semitones higher."""
    wide = np.pad(planes.transpose(1, 0, 2), [(0, 0), (0, 0), (12, 12)], "edge")

    def at(which: slice, semitones: int) -> np.ndarray:
        first = 12 + LOW - LOWEST_PITCH + semitones - shift
        return wide[which, :, first : first + 12 * OCTAVES]

    heard = at(slice(SPECTRUM.start), 0)
    height = np.broadcast_to(np.arange(12 * OCTAVES, dtype=np.uint8) * 3, heard[:1].shape)
    return np.concatenate([heard, *(at(SPECTRUM, step) for step in OVERTONES), height])


def _dense(weights: Weights, name: str, x: Any) -> Any:
    y = weights[name] @ x.reshape(len(x), -1) + weights[f"{name} bias"][:, None]
    return y.reshape(-1, *x.shape[1:])


def _block(weights: Weights, name: str, x: Any, step: int, xp: Any) -> Any:
    frames, pitches = x.shape[1:]
    kernel = weights[f"{name} across"][:, 0]
    intervals = (np.arange(pitches)[:, None] - np.arange(pitches)) % kernel.shape[1]
    wide = xp.pad(x, [(0, 0), (step, step), (0, 0)])
    seen = xp.concatenate([wide[:, :frames], x, wide[:, 2 * step :], x @ kernel[:, intervals]])
    return x + _dense(weights, f"{name} out", xp.maximum(_dense(weights, f"{name} in", seen), 0))


def run(weights: Weights, inputs: Any, xp: Any = np) -> tuple[Any, Any, Any]:
    """Logits, frames first: that the tune is on each pitch class, or (last) that there is none;
    that a note of it starts on each pitch class; and of each octave, for each pitch class."""
    x = xp.maximum(_dense(weights, "first", inputs.astype(xp.float32) / 64 - 0.75), 0)
    for n, step in enumerate(PITCH_STEPS):
        x = _block(weights, f"pitch {n}", x, step, xp)
    x = _dense(weights, "fold", x).reshape(-1, x.shape[1], OCTAVES, 12)
    octaves, x = x[0], xp.maximum(x, 0).sum(axis=2)
    for n, step in enumerate(CLASS_STEPS):
        x = _block(weights, f"class {n}", x, step, xp)
    held, rest, starts = _dense(weights, "last", x)
    return xp.concatenate([held, rest.mean(axis=1, keepdims=True)], axis=1), starts, octaves
