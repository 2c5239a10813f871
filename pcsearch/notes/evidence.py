"""The evidence of where a recording's tune is: frames by 13 bytes.

Each of the first twelve is a pitch class. Its high four bits say how likely the tune is to be on
that class, and its low four how likely a note of the tune is to start there. What the twelve leave
is the chance that there is no tune. The last byte is the likeliest MIDI pitch.
"""

from __future__ import annotations

import numpy as np

MELODY = "melody"
FRAMES_A_SECOND = 20
COLUMNS, PITCH = 13, 12
#: The probability that four bits stand for.
CHANCES = (np.arange(16, dtype=np.float32) / 15) ** 2


def pack(held: np.ndarray, starts: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    """From two arrays of probabilities, frames by pitch classes, and a pitch for each frame."""
    high, low = (np.rint(15 * np.sqrt(np.clip(p, 0, 1))).astype(np.uint8) for p in (held, starts))
    return np.column_stack([high << 4 | low, pitch.astype(np.uint8)])


def unpack(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return CHANCES[frames[:, :PITCH] >> 4], CHANCES[frames[:, :PITCH] & 15], frames[:, PITCH]
