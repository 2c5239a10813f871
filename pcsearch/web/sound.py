"""A piece's recording: the file itself, or decoded for browsers that cannot play its format."""

from __future__ import annotations

import itertools
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from starlette.responses import FileResponse, Response, StreamingResponse

from pcsearch.errors import PieceNotFoundError
from pcsearch.readers import AUDIO_SUFFIXES
from pcsearch.results import Piece

_TYPES = {
    "audio/mpeg": ".mp3",
    "audio/flac": ".flac",
    "audio/wav": ".wav",
    "audio/aac": ".aac",
    "audio/ogg": ".ogg .oga .opus",
    "audio/mp4": ".m4a .m4b .mp4 .m4v",
    "audio/webm": ".webm",
}
_RATE = 44_100
#: Two channels of 16 bits.
_FRAME_BYTES = 4
_HEADER = struct.Struct("<4sI4s4sIHHIIHH4sI")
#: A decoder needs some sound before the place sought, to settle.
_RUN_UP_SECONDS = 1


def recording(piece: Piece) -> Path:
    path = Path(piece.path)
    if path.suffix.lower() not in AUDIO_SUFFIXES:
        raise PieceNotFoundError(f"Piece {piece.id} is not a recording.")
    if not path.is_file():
        raise PieceNotFoundError(f"The recording of piece {piece.id} has gone. Run pcsearch sync.")
    return path


def as_it_is(piece: Piece) -> Response:
    path = recording(piece)
    kinds = (kind for kind, suffixes in _TYPES.items() if path.suffix.lower() in suffixes.split())
    return FileResponse(path, media_type=next(kinds, "application/octet-stream"))


def as_wav(piece: Piece, asked: str) -> Response:
    """A WAV file that is never written: only the bytes of the Range header `asked` are decoded."""
    from pcsearch.readers.audio import duration

    path = recording(piece)
    header_seconds = duration(path)  # also refuses a file that is no longer sound
    seconds = piece.source.get("seconds") or max(header_seconds, piece.seconds)
    # WAV counts its bytes in 32 bits.
    rate = min(_RATE, int((2**32 - 2**10) / _FRAME_BYTES / max(seconds, 1)))
    sound = round(seconds * rate) * _FRAME_BYTES
    size = _HEADER.size + sound
    header = _HEADER.pack(
        *(b"RIFF", size - 8, b"WAVE", b"fmt ", 16, 1, 2),
        *(rate, rate * _FRAME_BYTES, _FRAME_BYTES, 16, b"data", sound),
    )
    part = _byte_range(asked, size)
    start, end = part or (0, size)
    if start >= end:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
    headers = {"Accept-Ranges": "bytes", "Content-Length": str(end - start)}
    if part:
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    blocks = itertools.chain([header[start:]], _samples(path, rate, max(0, start - len(header))))
    return StreamingResponse(_take(blocks, end - start), 206 if part else 200, headers, "audio/wav")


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
    for block in itertools.chain(blocks, itertools.repeat(bytes(2**16))):
        yield block[:count]
        count -= len(block)
        if count <= 0:
            return


def _samples(path: Path, rate: int, offset: int) -> Iterator[bytes]:
    """The stereo samples, from a byte of them on."""
    import av

    from pcsearch.listening.decoding import (
        BLOCK_SAMPLES,
        open_sound,
        packets_to_frames,
        read_packets,
    )

    with open_sound(path) as (container, stream):
        sought = offset / _FRAME_BYTES / rate - _RUN_UP_SECONDS
        skip = offset
        if sought > 0 and stream.time_base:
            # A piece's times count from the first sample that is decoded, whatever its time stamp.
            zero = next((frame.time or 0 for frame in container.decode(stream)), 0)
            container.seek(int((zero + sought) / stream.time_base), stream=stream)
            landed = next(container.decode(stream), None)
            if landed is None or landed.time is None:
                return
            reached = landed.time + landed.samples / landed.sample_rate - zero
            skip -= round(reached * rate) * _FRAME_BYTES
            yield bytes(max(0, -skip))
        resampler = av.AudioResampler("s16", "stereo", rate, BLOCK_SAMPLES)
        for frame in itertools.chain(
            packets_to_frames(stream, read_packets(container, stream)), [None]
        ):
            for block in resampler.resample(frame):
                data = block.to_ndarray().tobytes()
                if skip < len(data):
                    yield data[max(0, skip) :]
                skip -= len(data)
