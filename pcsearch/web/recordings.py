"""Which file a piece may be played from: only one that holds what was indexed.

The path proves nothing. The file may have been replaced by a link, and an import can name any.
"""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import xxhash

from pcsearch.errors import CancelledError, PieceNotFoundError, ReadError
from pcsearch.readers import AUDIO_SUFFIXES
from pcsearch.results import Piece

_BLOCK = 2**22
_REMEMBERED = 1000


@dataclass(frozen=True)
class Recording:
    """One state of a piece's file."""

    piece_id: int
    path: Path
    size: int
    identity: tuple[int, ...]

    def open(self) -> BinaryIO:
        """The file, if it is still in this state."""
        # Without the flag, a pipe put in the file's place would never let go of the thread.
        unblocked = getattr(os, "O_NONBLOCK", 0)
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            file = stack.enter_context(
                open(self.path, "rb", opener=lambda path, flags: os.open(path, flags | unblocked))
            )
            if _identity(os.fstat(file.fileno())) == self.identity:
                stack.pop_all()
                return file
        raise _gone(self.piece_id)


class Recordings:
    """Hashes each state of a file once, as a browser asks for a recording in many parts."""

    def __init__(self) -> None:
        self._verified: set[tuple[Recording, str, str]] = set()

    def find(self, piece: Piece, cancel: Callable[[], bool]) -> Recording:
        path = Path(piece.path)
        if path.suffix.lower() not in AUDIO_SUFFIXES:
            raise PieceNotFoundError(f"Piece {piece.id} is not a recording.")
        hashes = piece.source.get("hash", ""), piece.source.get("sound_hash", "")
        with contextlib.suppress(OSError, RuntimeError, ValueError, ReadError):
            path = path.resolve()  # once, so that a link cannot be turned between the checks
            status = path.stat()
            recording = Recording(piece.id, path, status.st_size, _identity(status))
            key = (recording, *hashes)
            if key in self._verified:
                return recording
            if stat.S_ISREG(status.st_mode) and _holds(recording, *hashes, cancel):
                if len(self._verified) >= _REMEMBERED:
                    self._verified.clear()
                self._verified.add(key)
                return recording
        raise _gone(piece.id)


def _holds(recording: Recording, whole: str, sound: str, cancel: Callable[[], bool]) -> bool:
    """The same bytes; or the same sound, since editing the tags should not silence a piece."""
    from pcsearch.listening.decoding import sound_hash

    digest = xxhash.xxh3_128()
    with recording.open() as file:
        while block := file.read(_BLOCK):
            digest.update(block)
            if cancel():
                raise CancelledError("The request was cancelled.")
    return digest.hexdigest() == whole or sound_hash(recording.path) == sound


def _identity(status: os.stat_result) -> tuple[int, ...]:
    # On Windows st_ctime is no time of change, and `stat` and `fstat` can differ in it.
    changed = 0 if os.name == "nt" else status.st_ctime_ns
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, changed


def _gone(piece_id: int) -> PieceNotFoundError:
    """The same for a missing file as for another, so it tells nothing of what lies at a path."""
    return PieceNotFoundError(
        f"The recording of piece {piece_id} has gone or changed. Run pcsearch sync."
    )
