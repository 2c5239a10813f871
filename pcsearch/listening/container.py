"""Opening a recording through FFmpeg, and reading its packets."""

from __future__ import annotations

import contextlib
import mmap
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import xxhash

from pcsearch import limits
from pcsearch.errors import ReadError

if TYPE_CHECKING:
    from av import AudioStream, Packet
    from av.container import InputContainer

#: FFmpeg goes by a file's contents, not its name. These demuxers read no file but their own, unlike
#: those for playlists (hls, dash, concat).
DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,iff,matroska,mov,mp3,mpc,mpc8,"
    "mpeg,mpegts,ogg,rm,tak,tta,w64,wav,wv"
)
#: The first page of an Ogg stream.
_OGG_START = b"OggS\0\2"
#: Reading gives up after so many errors with no packet between them.
_RETRIES = 1000
_INVALID = "The file is not valid audio. Check that a player can play it."


@contextlib.contextmanager
def open_sound(path: Path, offset: int = 0) -> Iterator[tuple[InputContainer, AudioStream]]:
    """The file and its main sound stream. FFmpeg's errors inside the block become `ReadError`.

    `offset` is the byte at which a link of a chained Ogg starts.
    """
    import av

    options = {"format_whitelist": DEMUXERS, "protocol_whitelist": "file"}
    options["skip_initial_bytes"] = str(offset)
    # A tag need not be UTF-8. PyAV 19 always escapes its other bytes; earlier ones must be asked.
    older = int(av.__version__.partition(".")[0]) < 19
    escaping: dict[str, Any] = {"metadata_errors": "surrogateescape"} if older else {}
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise ReadError("This is not an ordinary file.")
        if not status.st_size:
            raise ReadError("The file is empty.")
        with open(path, "rb") as file:
            if file.read(8).endswith(b"ftyp"):
                options["export_all"] = "1"  # MP4's rarer tags, such as the work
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
        raise ReadError(_INVALID) from error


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
    """A hash of the sound's packets, which editing the tags or the cover leaves as it is.

    Stores hold it, so it must never change: it ends at the first damage.
    """
    digest = xxhash.xxh3_128()
    for link in links(path):
        codec = link.stream.codec_context
        digest.update(f"{codec.name} {codec.rate}".encode())
        for packet in link.packets(retries=0):
            digest.update(bytes(packet))
        if link.damaged:
            break
    return digest.hexdigest()


@dataclass
class Link:
    """As much of a file as FFmpeg reads in one go."""

    container: InputContainer
    stream: AudioStream
    #: The byte of the last packet, and why the packets ended early, if they did.
    position: int
    damaged: bool = False
    unfollowed: bool = False

    def packets(self, retries: int = _RETRIES) -> Iterator[Packet]:
        """As in a player, damage is passed over, and a file that is cut short ends there."""
        import av

        errors = 0
        while errors <= retries:
            try:
                for packet in self.container.demux(self.stream):
                    if packet.size:
                        self.position, errors = max(self.position, packet.pos or 0), 0
                        yield packet
                return
            except (av.InvalidDataError, av.EOFError):
                self.damaged, errors = True, errors + 1
            except OSError as error:
                raise ReadError(f"The file cannot be read: {error.strerror}.") from error
            except av.FFmpegError:
                if self.container.format.name != "ogg":
                    raise ReadError(_INVALID) from None
                self.unfollowed = True
                return


def links(path: Path) -> Iterator[Link]:
    """One link, or more for Ogg files that were joined and differ in rate, channels or codec."""
    offset = 0
    while offset >= 0:
        with open_sound(path, offset) as (container, stream):
            link = Link(container, stream, offset)
            yield link
            if not link.unfollowed:
                return
            with (
                open(path, "rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                offset = data.find(_OGG_START, link.position + 1)
