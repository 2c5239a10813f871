"""A file's sound as a stream of samples, on the clock that a player shows."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.listening.clock import timed_frames
from pcsearch.listening.container import check_length, duration, sound_hash

if TYPE_CHECKING:
    from av import AudioFrame

__all__ = ["decode", "decode_stereo", "duration", "sound_hash", "windows"]

BLOCK_SAMPLES = 2**15
#: A lower rate is a damaged header, which would make hours of samples from one packet.
LOWEST_RATE = 1000
#: A channel that correlates with the loudest by less than this was wired the wrong way round.
_INVERTED = -0.5


def decode(path: Path, rate: int, *, skim: bool = False) -> Iterator[np.ndarray]:
    """Blocks of mono float32 samples at `rate` a second.

    `skim` decodes the opening, and then only one run of packets in eight.
    """
    for block in _decode(timed_frames(path, skim=skim), rate, 1, 0):
        yield block[:, 0]


def decode_stereo(path: Path, rate: int, start: float) -> Iterator[np.ndarray]:
    """For playing: blocks of float32 rows of two samples, from a second on."""
    return _decode(timed_frames(path, start), rate, 2, round(start * rate))


def _decode(
    frames: Iterable[tuple[float, AudioFrame]], rate: int, channels: int, first: int
) -> Iterator[np.ndarray]:
    """Silence stands where the file has no sound. `first` is the first sample wanted."""
    done, run_start, at = first, None, 0
    # Files that were joined end to end can change their rate or channels midway.
    for (start, *_, own_rate), run in itertools.groupby(
        frames,
        lambda pair: (pair[0], pair[1].format.name, pair[1].layout.name, pair[1].sample_rate),
    ):
        if own_rate < LOWEST_RATE:
            raise ReadError(f"The file is not valid audio: its sample rate is {own_rate} Hz.")
        if start != run_start:
            check_length(start)
            run_start, at = start, round(start * rate)
        for silent in range(done, at, BLOCK_SAMPLES):
            yield np.zeros((min(BLOCK_SAMPLES, at - silent), channels), np.float32)
        done = max(done, at)
        for block in _convert((frame for _, frame in run), own_rate, rate, channels):
            at += len(block)
            check_length(at / rate)
            if at > done:
                yield block[done - at :]
                done = at
    if run_start is None and not first:
        raise ReadError("The file is not valid audio: none of its sound can be decoded.")


def _convert(
    frames: Iterable[AudioFrame], own_rate: int, rate: int, channels: int
) -> Iterator[np.ndarray]:
    """FFmpeg's own mix knows only some layouts, and drops some channels of those."""
    import av

    layout = "mono" if channels == 1 else "stereo"
    to_floats = av.AudioResampler("flt", frame_size=BLOCK_SAMPLES)
    to_rate = av.AudioResampler("flt", layout, rate, BLOCK_SAMPLES)

    def mixed() -> Iterator[AudioFrame]:
        products: np.ndarray | float = 0.0
        for frame in itertools.chain(frames, [None]):
            for block in to_floats.resample(frame):
                rows: np.ndarray = block.to_ndarray().reshape(block.samples, -1)
                if not np.abs(rows).max(initial=0) <= 1e5:
                    rows = np.nan_to_num(rows).clip(-1e5, 1e5)
                if rows.shape[1] != channels:
                    products = products + (rows.T @ rows).astype(np.float64)
                    rows = np.repeat(rows @ _weights(products), channels)
                result = av.AudioFrame.from_ndarray(rows.reshape(1, -1), "flt", layout)
                result.sample_rate = own_rate
                yield result

    try:
        for frame in itertools.chain(mixed(), [None]):
            for block in to_rate.resample(frame):
                yield block.to_ndarray().reshape(-1, channels)
    except av.FFmpegError as error:
        raise ReadError("The sound's channels or rate are not valid. Save it as FLAC.") from error


def _weights(products: np.ndarray) -> np.ndarray:
    """Each channel's share of the mix, from the sums of the products of their samples so far."""
    power = products.diagonal()
    loudest = power.argmax()
    inverted = products[loudest] < _INVERTED * np.sqrt(power * power[loudest])
    return (np.where(inverted, -1, 1) / np.sqrt(len(power))).astype(np.float32)


def windows(blocks: Iterable[np.ndarray], length: int, margin: int) -> Iterator[np.ndarray]:
    """Cut a stream, along its first axis, into overlapping windows of `length` rows.

    Less `margin` rows at each end, the windows tile the stream. Zeros lie before and after it.
    """
    held = None
    hop = length - 2 * margin
    for block in blocks:
        if held is None:
            held = np.zeros((margin, *block.shape[1:]), block.dtype)
        held = np.concatenate([held, block])
        while len(held) >= length:
            yield held[:length]
            held = held[hop:]
    while held is not None and len(held) > margin:
        yield np.pad(held, [(0, length - len(held))] + [(0, 0)] * (held.ndim - 1))
        held = held[hop:]
