"""Run Basic Pitch over a stream of samples."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pcsearch.listening.decoding import windows

RATE = 22_050
FRAME_SAMPLES = 256
LOWEST_PITCH = 21
PITCHES = 88

#: The model takes this many samples, and is unsure of the frames near their ends.
WINDOW_SAMPLES = 43_844
MARGIN_FRAMES = 15
KEPT_FRAMES = 141
INPUT = "serving_default_input_2:0"
OUTPUTS = [f"StatefulPartitionedCall:{n}" for n in (1, 2, 0)]  # sounding, starting, contour

#: The model scales each window to full level, so it would hear notes in dither.
SILENCE = 2e-4


class Block(NamedTuple):
    """KEPT_FRAMES frames of a recording. Frame n of the stream is centred on its first sample.

    samples      (frames, FRAME_SAMPLES)
    activations  (frames, 2, PITCHES): how likely a pitch is to be sounding, and starting
    contour      (frames, 3 * PITCHES): the same as sounding, in thirds of a semitone
    """

    samples: np.ndarray
    activations: np.ndarray
    contour: np.ndarray


@functools.lru_cache(maxsize=2)
def _session(model: Path, threads: int, _process: int) -> Any:
    """Keyed by process, as threads do not survive a fork."""
    # The variable must be set before the import. The call covers Windows builds that ignore it.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model.read_bytes(), options, ["CPUExecutionProvider"])


def samples_to_blocks(
    stream: Iterable[np.ndarray], model: Path, threads: int = 1
) -> Iterator[Block]:
    session = _session(model, threads, os.getpid())
    margin = MARGIN_FRAMES * FRAME_SAMPLES
    length = KEPT_FRAMES * FRAME_SAMPLES + 2 * margin
    for window in windows(stream, length, margin):
        if np.ptp(window) < 2 * SILENCE:
            heard = [np.zeros((KEPT_FRAMES, n * PITCHES), np.float32) for n in (1, 1, 3)]
        else:
            padded = np.pad(window, (0, WINDOW_SAMPLES - length), "reflect")
            outputs = session.run(OUTPUTS, {INPUT: padded[None, :, None]})
            heard = [output[0, MARGIN_FRAMES : MARGIN_FRAMES + KEPT_FRAMES] for output in outputs]
        samples = window[margin:-margin].reshape(KEPT_FRAMES, FRAME_SAMPLES)
        yield Block(samples, np.stack(heard[:2], axis=1), heard[2])
