"""Recordings with a label for each frame."""

from __future__ import annotations

import wave
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pcsearch.listening.planes import POOLED
from tools.data.recordings import RATE
from tools.train import clips
from tools.train.cache import hear

#: Labels that are no pitch: there is no tune, or it is not known.
REST, UNKNOWN = -1, -2
#: How many clips of each kind are made.
MADE = {clips.classical: 300, clips.arranged: 200, clips.sung: 360, clips.tuneless: 70}


@dataclass(frozen=True)
class Example:
    """`pitch` is the tune's in each frame, and `starts` marks its notes' first frames. In a real
    recording, which has a `name`, only the pitch class is trusted."""

    kind: str
    planes: np.ndarray
    pitch: np.ndarray
    starts: np.ndarray
    name: str = ""


def tune_to_labels(tune: np.ndarray, frame_seconds: float, count: int) -> tuple[np.ndarray, ...]:
    """From rows of onset, duration and pitch. A note lasts through a short gap after it."""
    pitch, starts = np.full(count + 1, REST), np.zeros(count + 1, bool)
    for onset, duration, note in tune[:, :3]:
        first, last = (min(round(at / frame_seconds), count) for at in (onset, onset + duration))
        pitch[first : last + 4] = note
        starts[first] = True
    return pitch[:count], starts[:count]


def made(data: Path, work: Path) -> list[Example]:
    """The rendered and mixed clips. They are made on the first call, and kept."""
    (work / "made").mkdir(parents=True, exist_ok=True)
    examples = []
    for seed, (make, count) in enumerate(MADE.items()):
        for number in range(count):
            path = work / "made" / f"{make.__name__}-{number}.wav"
            if not path.with_suffix(".npy").exists():
                samples, tune = make(data, np.random.default_rng([seed, number]))
                with wave.open(str(path), "wb") as file:
                    file.setparams((1, 2, RATE, 0, "NONE", ""))
                    file.writeframes((samples * (2**15 - 1)).astype("<i2").tobytes())
                np.save(path.with_suffix(".npy"), tune)
            (recording, *_), planes = hear(work, path, notes=False)
            tune = np.load(path.with_suffix(".npy"))
            labels = tune_to_labels(tune, POOLED * recording.frame_seconds, len(planes))
            if abs(recording.tuning) < 30 or not len(tune):  # else the key is in doubt
                examples.append(Example(make.__name__, planes, *labels))
    return examples
