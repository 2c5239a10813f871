"""Music that is named by a piece's id or a file's path, or is given as notes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pcsearch import readers
from pcsearch.errors import ReadError
from pcsearch.ingest.files.paths import canonical
from pcsearch.ingest.pipeline.heard import hear, stored_reading
from pcsearch.notes import Notes
from pcsearch.query.files import file_to_notes
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.runtime.threads import thread_count
from pcsearch.store import Store

Source = int | PathLike | Notes


@dataclass(frozen=True)
class Music:
    """`seconds` includes any silence at the end. `ids` are the pieces that are this very file.

    `loudness` is that listener's evidence, where there is any.
    """

    notes: Notes
    seconds: float
    path: str = ""
    ids: tuple[int, ...] = ()
    loudness: np.ndarray | None = None

    @classmethod
    def of(cls, found: readers.Reading, path: str, ids: tuple[int, ...]) -> Music:
        seconds = found.source.get("seconds", found.notes.seconds)
        return cls(found.notes, seconds, path, ids, found.evidence.get("loudness"))


def load(store: Store | None, source: Source, progress: Progress = None) -> Music:
    """A recording is transcribed only if the store has not heard it before."""
    if isinstance(source, Notes):
        return Music(source, source.seconds)
    if isinstance(source, int | np.integer):
        assert store is not None
        with store.read() as snapshot:
            piece = snapshot.piece(int(source))
            return Music.of(stored_reading(snapshot, piece), piece.path, (piece.id,))
    path = canonical(source)
    try:
        found = _read(store, Path(path), progress)
    except ReadError as error:
        raise type(error)(f"{source}: {error}") from None
    return Music.of(found, path, () if store is None else ids_of(store, path))


def ids_of(store: Store, path: str) -> tuple[int, ...]:
    with store.read() as snapshot:
        return tuple(piece.id for piece in snapshot.find("path", path))


def is_recording(path: Path) -> bool:
    return path.suffix.lower() in readers.AUDIO_SUFFIXES


def _read(store: Store | None, path: Path, progress: Progress) -> readers.Reading:
    if not is_recording(path):
        return readers.Reading(file_to_notes(path))
    from pcsearch.readers import audio

    def beat(done: float) -> None:
        if progress:
            progress(done, 1.0, str(path))

    def transcribe() -> readers.Reading:
        return audio.read(path, beat, threads=thread_count())[0]

    return transcribe() if store is None else hear(store, path, transcribe)
