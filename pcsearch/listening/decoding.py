"""A file's sound as a stream of mono samples, through FFmpeg."""

from __future__ import annotations

import contextlib
import itertools
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash

from pcsearch import limits
from pcsearch.errors import ReadError

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream, Packet
    from av.container import InputContainer

#: FFmpeg goes by a file's contents, not its name. These demuxers read no file but their own, unlike
#: those for playlists (hls, dash, concat).
DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,matroska,mov,mp3,mpc,mpc8,"
    "mpeg,mpegts,ogg,rm,tak,tta,w64,wav,wv"
)
BLOCK_SAMPLES = 2**15
#: A lower rate is a damaged header, which would make hours of samples from one packet.
LOWEST_RATE = 1000


@contextlib.contextmanager
def open_sound(path: Path) -> Iterator[tuple[InputContainer, AudioStream]]:
    """The file and its main sound stream. FFmpeg's errors inside the block become `ReadError`."""
    import av

    options = {"format_whitelist": DEMUXERS, "protocol_whitelist": "file"}
    # A tag need not be UTF-8. PyAV 19 always escapes its other bytes; earlier ones must be asked.
    older = int(av.__version__.partition(".")[0]) < 19
    escaping: dict[str, Any] = {"metadata_errors": "surrogateescape"} if older else {}
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ReadError("This is not an ordinary file.")
        if not status.st_size:
            raise ReadError("The file is empty.")
        with av.open(
            f"file:{os.path.abspath(path)}", container_options=options, **escaping
        ) as container:
            if not container.streams.audio:
                raise ReadError("The file has no sound stream.")
            stream = container.streams.best("audio") or container.streams.audio[0]
            assert isinstance(stream, av.AudioStream)
            if stream.codec_context is None:
                raise ReadError("The sound is protected or in an unknown codec. Save it as FLAC.")
            check_length(header_seconds(container, stream))
            yield container, stream
    except OSError as error:
        raise ReadError(f"The file cannot be read: {error.strerror}.") from error
    except av.FFmpegError as error:
        raise ReadError("The file is not valid audio. Check that a player can play it.") from error


def check_length(seconds: float) -> None:
    if seconds > limits.AUDIO_SECONDS:
        hours = limits.AUDIO_SECONDS / 3600
        raise ReadError(f"The recording is too long: the limit is {hours:g} hours. Split it.")


def header_seconds(container: InputContainer, stream: AudioStream) -> float:
    if stream.duration and stream.time_base:
        return max(0.0, float(stream.duration * stream.time_base))
    return max(0.0, (container.duration or 0) / 1e6)


def duration(path: Path) -> float:
    """The length in seconds by the header, which may be an estimate. 0 if it gives none."""
    with open_sound(path) as (container, stream):
        return header_seconds(container, stream)


def sound_hash(path: Path) -> str:
    """A hash of the sound's packets, which editing the tags or the cover leaves as it is."""
    with open_sound(path) as (container, stream):
        codec = stream.codec_context
        digest = xxhash.xxh3_128(f"{codec.name} {codec.rate}".encode())
        for packet in read_packets(container, stream):
            digest.update(bytes(packet))
        return digest.hexdigest()


def decode(path: Path, rate: int, *, skim: bool = False) -> Iterator[np.ndarray]:
    """Blocks of mono float32 samples at `rate` a second.

    `skim` decodes the opening, and then only one run of packets in eight.
    """
    import av

    with open_sound(path) as (container, stream):
        packets = read_packets(container, stream)
        if skim:
            packets = (p for n, p in enumerate(packets) if n < 1024 or n // 64 % 8 == 0)
        count = 0
        # Files that were joined end to end can change their rate or channels midway.
        for (*_, own_rate), frames in itertools.groupby(
            packets_to_frames(stream, packets),
            lambda f: (f.format.name, f.layout.name, f.sample_rate),
        ):
            if own_rate < LOWEST_RATE:
                raise ReadError(f"The file is not valid audio: its sample rate is {own_rate} Hz.")
            resampler = av.AudioResampler("flt", "mono", rate, BLOCK_SAMPLES)
            for frame in itertools.chain(frames, [None]):
                for block in resampler.resample(frame):
                    count += block.samples
                    check_length(count / rate)
                    yield np.nan_to_num(block.to_ndarray()[0]).clip(-1e5, 1e5)
        if not count:
            raise ReadError("The file is not valid audio: none of its sound can be decoded.")


def read_packets(container: InputContainer, stream: AudioStream) -> Iterator[Packet]:
    """As in a player, a file that is cut short ends where its sound does."""
    import av

    with contextlib.suppress(av.InvalidDataError, av.EOFError):
        yield from (packet for packet in container.demux(stream) if packet.size)


def packets_to_frames(stream: AudioStream, packets: Iterable[Packet]) -> Iterator[AudioFrame]:
    """As in a player, a damaged packet is passed over."""
    import av

    for packet in itertools.chain(packets, [None]):
        try:
            frames = stream.codec_context.decode(packet)
        except av.FFmpegError:
            continue
        for frame in frames:
            frame.pts = None
            yield frame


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
