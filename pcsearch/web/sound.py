"""A piece's recording: the file itself, or decoded for browsers that cannot play its format."""

from __future__ import annotations

import itertools
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path

from starlette.responses import Response, StreamingResponse

from pcsearch.results import Piece
from pcsearch.web.recordings import Recording

_TYPES = {
    "audio/mpeg": ".mp3",
    "audio/flac": ".flac",
    "audio/wav": ".wav",
    "audio/aac": ".aac",
    "audio/ogg": ".ogg .oga .opus",
    "audio/mp4": ".m4a .m4b .mp4 .m4v",
    "audio/webm": ".webm",
}
_BLOCK_BYTES = 2**18
_RATE = 44_100
#: Two channels of 16 bits.
_FRAME_BYTES = 4
_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")


#: Answers with a piece's recording, or with the part that a Range header asks for.
Form = Callable[[Piece, Recording, str], Response]


def as_it_is(piece: Piece, recording: Recording, asked: str) -> Response:
    def blocks(start: int) -> Iterator[bytes]:
        with recording.open() as file:
            file.seek(start)
            yield from iter(lambda: file.read(_BLOCK_BYTES), b"")

    suffix = Path(piece.path).suffix.lower()
    kinds = (kind for kind, suffixes in _TYPES.items() if suffix in suffixes.split())
    return _stream(blocks, recording.size, asked, next(kinds, "application/octet-stream"))


def as_wav(piece: Piece, recording: Recording, asked: str) -> Response:
    """A WAV file that is never written: only the bytes of the Range header `asked` are decoded."""
    from pcsearch.listening.decoding import duration

    seconds = piece.source.get("seconds") or max(duration(recording.path), piece.seconds)
    # WAV counts its bytes in 32 bits.
    rate = min(_RATE, int((2**32 - 2**10) / _FRAME_BYTES / max(seconds, 1)))
    sound = round(seconds * rate) * _FRAME_BYTES
    size = _HEADER.size + sound
    header = _HEADER.pack(
        *(b"RIFF", size - 8, b"WAVE", b"fmt ", 16, 1, 2),
        *(rate, rate * _FRAME_BYTES, _FRAME_BYTES, 16, b"data", sound),
    )

    def blocks(start: int) -> Iterator[bytes]:
        yield header[start:]
        yield from _samples(recording, rate, max(0, start - len(header)))

    return _stream(blocks, size, asked, "audio/wav")


def _stream(blocks: Callable[[int], Iterator[bytes]], size: int, asked: str, kind: str) -> Response:
    """`blocks` gives a file of `size` bytes, from one of them on."""
    part = _byte_range(asked, size)
    start, end = part or (0, size)
    if start >= end:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
    headers = {"Accept-Ranges": "bytes", "Content-Length": str(end - start)}
    if part:
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return StreamingResponse(_take(blocks(start), end - start), 206 if part else 200, headers, kind)


def _byte_range(header: str, size: int) -> tuple[int, int] | None:
    """Anything but a single range is ignored, as HTTP allows."""
    found = re.fullmatch(r"bytes=([0-9]{0,20})-([0-9]{0,20})", header)
    if not found or not any(found.groups()):
        return None
    first, last = found.groups()
    start = int(first) if first else max(0, size - int(last))
    end = min(size, int(last) + 1) if first and last else size
    return start, end


def _take(blocks: Iterator[bytes], count: int) -> Iterator[bytes]:
    """Exactly so many bytes. Silence follows the sound."""
    for block in itertools.chain(blocks, itertools.repeat(bytes(_BLOCK_BYTES))):
        yield block[:count]
        count -= len(block)
        if count <= 0:
            return


def _samples(recording: Recording, rate: int, offset: int) -> Iterator[bytes]:
    """The stereo samples, from a byte of them on."""
    from pcsearch.listening.decoding import decode_stereo

    first, skip = divmod(offset, _FRAME_BYTES)
    for block in decode_stereo(recording.path, rate, first / rate):
        recording.open().close()  # refuses a file that was replaced before FFmpeg opened it
        yield (block * 2**15).round().clip(-(2**15), 2**15 - 1).astype("<i2").tobytes()[skip:]
        skip = 0
