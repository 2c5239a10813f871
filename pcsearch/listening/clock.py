"""When each decoded frame sounds: the sound may start late, and damage leaves holes in it."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pcsearch.errors import ReadError
from pcsearch.listening.container import Link, links

if TYPE_CHECKING:
    from av import AudioFrame, Packet

#: Time stamps are rounded, and codecs have delays. Only a step of more seconds is a hole.
_JITTER = 0.1
#: A decoder needs the packets before the first that is heard.
_RUN_UP_SECONDS = 1.0
#: No MP3 frame has more bytes. FFmpeg hands on what it cannot parse as part of a packet.
_MP3_FRAME_BYTES = 2881
_TAG = re.compile(rb"ID3[\2-\4]\0|APETAGEX")


def timed_frames(
    path: Path, start: float = 0, *, skim: bool = False
) -> Iterator[tuple[float, AudioFrame]]:
    """Each frame, with the second at which its unbroken run of frames starts.

    The first may lie before `start`. A skim is one run, whatever it leaves out.
    """
    run = now = 0.0
    for number, link in enumerate(links(path)):
        container = link.container
        # What the stamps read at second 0, and the last second that one can be right about.
        origin = (container.start_time or 0) / 1e6 - now
        end = now + container.duration / 1e6 + 1 if container.duration else math.inf
        # The header of a chained Ogg may give only its first link's length.
        sought = not number and _RUN_UP_SECONDS < start < end - 1
        if sought:
            origin = _seek(link, origin, start - _RUN_UP_SECONDS)
        packets = link.packets()
        if skim:
            packets = (p for n, p in enumerate(packets) if n < 1024 or n // 64 % 8 == 0)
        for lost, frame in _frames(link, packets):
            origin -= lost
            stamp = now + lost if frame.time is None else frame.time - origin
            if sought:
                run = now = start - _RUN_UP_SECONDS if frame.time is None else stamp
                sought = False
            elif now + _JITTER < stamp <= end and not skim:
                run = now = stamp
            elif (
                stamp < now - 1 or stamp > end
            ):  # the stamps start anew, as where files were joined
                origin += stamp - now
            frame.pts = None
            yield run, frame
            now += frame.samples / max(1, frame.sample_rate)


def _seek(link: Link, origin: float, second: float) -> float:
    """Returns the origin, to the sample."""
    import av

    first = next((frame.time for _, frame in _frames(link, link.packets())), None)
    origin = first if first is not None and first < origin + _JITTER else origin
    try:
        time_base = link.stream.time_base or 1
        link.container.seek(int((origin + second) / time_base), stream=link.stream)
    except av.FFmpegError as error:
        raise ReadError("The recording cannot be played from there.") from error
    return origin


def _frames(link: Link, packets: Iterable[Packet]) -> Iterator[tuple[float, AudioFrame]]:
    """A damaged packet is passed over. MP3 has no stamps of its own, so each frame comes with the
    seconds that the bytes lost before it would have held."""
    import av

    stampless = link.container.format.name == "mp3"
    good_bytes, good_seconds, lost_bytes = 0, 0.0, 0
    for packet in itertools.chain(packets, [None]):
        size = packet.size if packet is not None else 0
        if packet is not None and stampless and size > _MP3_FRAME_BYTES:
            lost_bytes += 0 if _TAG.search(bytes(packet)) else size
            size = 0
        try:
            frames = link.stream.codec_context.decode(packet)
        except av.FFmpegError:
            continue
        for frame in frames:
            lost = lost_bytes * good_seconds / good_bytes if good_bytes else 0
            good_bytes, size, lost_bytes = good_bytes + size, 0, 0
            good_seconds += frame.samples / max(1, frame.sample_rate)
            yield lost, frame
