"""Run Basic Pitch over a stream of samples."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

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
OUTPUTS = ["StatefulPartitionedCall:1", "StatefulPartitionedCall:2"]  # sounding, starting

#: The model scales each window to full level, so it would hear notes in dither.
SILENCE = 2e-4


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


def samples_to_activations(
    blocks: Iterable[np.ndarray], model: Path, threads: int = 1
) -> Iterator[np.ndarray]:
    """Blocks of shape (frames, 2, PITCHES): how likely a pitch is to be sounding, and starting.

    Frame n of the stream is centred on sample n * FRAME_SAMPLES.
    """
    session = _session(model, threads, os.getpid())
    margin = MARGIN_FRAMES * FRAME_SAMPLES
    length = KEPT_FRAMES * FRAME_SAMPLES + 2 * margin
    for window in windows(blocks, length, margin):
        if np.ptp(window) < 2 * SILENCE:
            yield np.zeros((KEPT_FRAMES, 2, PITCHES), np.float32)
            continue
        padded = np.pad(window, (0, WINDOW_SAMPLES - length), "reflect")
        outputs = session.run(OUTPUTS, {INPUT: padded[None, :, None]})
        yield np.stack(outputs, axis=2)[0, MARGIN_FRAMES : MARGIN_FRAMES + KEPT_FRAMES]
