"""The listener that keeps a recording's loudness, which tells talk from applause and silence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pcsearch.listening.activations import Block
from pcsearch.listening.listener import Heard, Listener, Recording
from pcsearch.notes import Notes

#: The evidence has one column, at this many frames a second: decibels above `FLOOR`.
EVIDENCE, RATE, FLOOR = "loudness", 20, -120


def _follow(blocks: Iterator[Block]) -> Iterator[np.ndarray]:
    return (block.samples.var(axis=1) for block in blocks)


def _conclude(recording: Recording, powers: list[Any], _: Notes) -> Heard:
    power = np.concatenate(powers)
    frame = (np.arange(len(power)) * recording.frame_seconds * RATE).astype(np.int64)
    mean = (np.bincount(frame, power) / np.bincount(frame))[: int(recording.seconds * RATE) + 1]
    decibels = np.clip(10 * np.log10(mean + 1e-20) - FLOOR, 0, 255)
    return Heard(evidence={EVIDENCE: np.rint(decibels).astype(np.uint8)[:, None]})


LISTENER = Listener("loudness", 1, _conclude, _follow)
