"""The listener that says which pitch carries the tune. `notes/evidence.py` has its format."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from pcsearch.listening import network
from pcsearch.listening.activations import Block
from pcsearch.listening.decoding import windows
from pcsearch.listening.listener import Heard, Listener, Recording
from pcsearch.listening.planes import POOLED, blocks_to_planes
from pcsearch.notes import Notes, evidence

WEIGHTS = Path(__file__).with_name("melody.npz")
_WINDOW_FRAMES = 384


@functools.cache
def load_weights(path: Path = WEIGHTS) -> network.Weights:
    with np.load(path) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


def _chances(weights: network.Weights, planes: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Blocks of shape (frames, 3, 12). For each pitch class: how likely the tune is to be on it,
    and to start a note on it; and the pitch that it would be."""
    inside = slice(network.REACH, -network.REACH)
    for window in windows(planes, _WINDOW_FRAMES + 2 * network.REACH, network.REACH):
        held, starts, octaves = network.run(weights, network.planes_to_inputs(window))
        held = np.exp(held - held.max(axis=1, keepdims=True))
        held = held[:, :12] / held.sum(axis=1, keepdims=True)
        pitch = network.LOW + 12 * octaves.argmax(axis=1) + np.arange(12)
        chances = np.stack([held, (1 + np.tanh(starts / 2)) / 2, pitch], axis=1, dtype=np.float32)
        chances[~window.any(axis=(1, 2)), :2] = 0  # silence
        yield chances[inside]


def planes_to_chances(weights: network.Weights, planes: np.ndarray) -> np.ndarray:
    """As `_chances`, for a whole recording."""
    return np.concatenate(list(_chances(weights, [planes])))[: len(planes)]


def _pack(chances: np.ndarray) -> np.ndarray:
    held, starts, pitches = chances.transpose(1, 0, 2)
    return evidence.pack(held, starts, pitches[np.arange(len(held)), held.argmax(axis=1)])


def planes_to_evidence(
    weights: network.Weights, planes: np.ndarray, recording: Recording
) -> np.ndarray:
    return _in_true_time(_pack(planes_to_chances(weights, planes)), recording)


def _in_true_time(packed: np.ndarray, recording: Recording) -> np.ndarray:
    """The length of our frames depends on the tuning, and that of the evidence's does not."""
    pace = 1 / (evidence.FRAMES_A_SECOND * POOLED * recording.frame_seconds)
    frames = np.arange(max(int(recording.seconds * evidence.FRAMES_A_SECOND), 1))
    parts = []
    for part in np.split(frames, frames[4096::4096]):
        early, late = np.divmod(part[:, None] * pace, 1)
        both = np.minimum(early.astype(int) + np.arange(2), len(packed) - 1)
        first, second = (evidence.unpack(packed[at]) for at in both.T)
        held, starts = ((1 - late) * first[n] + late * second[n] for n in (0, 1))
        pitch = np.where(late[:, 0] < 0.5, first[2], second[2])
        parts.append(evidence.pack(held, pace * starts, pitch))
    return np.concatenate(parts)


def _follow(blocks: Iterator[Block]) -> Iterator[np.ndarray]:
    return map(_pack, _chances(load_weights(), blocks_to_planes(blocks)))


def _conclude(recording: Recording, parts: list[np.ndarray], _: Notes) -> Heard:
    return Heard(evidence={evidence.MELODY: _in_true_time(np.concatenate(parts), recording)})


LISTENER = Listener("melody", 1, _conclude, _follow)
