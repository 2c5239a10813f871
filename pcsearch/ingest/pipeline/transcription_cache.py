"""Transcriptions that are already made, found by the hash of their sound."""

from __future__ import annotations

import pickle
import tempfile
import threading
from pathlib import Path

from pcsearch.errors import ReadError
from pcsearch.ingest.pipeline.heard import find_heard
from pcsearch.readers import Reading
from pcsearch.results import Piece
from pcsearch.store import Snapshot, Store

_OF_THE_FILE = ("catalogue", "overridden")


class TranscriptionCache:
    """Sees to it that one import transcribes no sound twice, nor any that the store has."""

    def __init__(self, store: Store) -> None:
        self.failures: dict[str, ReadError] = {}
        self._store, self._lock = store, threading.Lock()
        self._claimed: set[str] = set()
        self._displaced: dict[str, Path] = {}
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def find(self, sound: str) -> Reading | None:
        with self._store.read() as snapshot:
            for piece in snapshot.find("sound_hash", sound):
                return _reading(snapshot, piece)
        if sound in self._displaced:
            return pickle.loads(self._displaced[sound].read_bytes())
        return find_heard(self._store, sound)

    def claim(self, sound: str) -> bool:
        """True for the first caller, who is to transcribe it. The others wait for `release`."""
        with self._lock:
            first = sound not in self._claimed
            self._claimed.add(sound)
            return first

    def release(self) -> None:
        """Call when all that was claimed is committed."""
        self._claimed.clear()

    def displace(self, snapshot: Snapshot, piece: Piece) -> None:
        """Keep notes that are being replaced: when tracks are renumbered, another file has them."""
        if sound := piece.source.get("sound_hash"):
            self._folder = self._folder or tempfile.TemporaryDirectory(prefix="pcsearch-")
            file = Path(self._folder.name, str(piece.id))
            file.write_bytes(pickle.dumps(_reading(snapshot, piece)))
            self._displaced[sound] = file

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


def _reading(snapshot: Snapshot, piece: Piece) -> Reading:
    source = {key: value for key, value in piece.source.items() if key not in _OF_THE_FILE}
    return Reading(snapshot.notes(piece.id), {}, source, evidence=snapshot.evidence(piece.id))
