"""Transcriptions that are already made, found by the hash of their sound."""

from __future__ import annotations

import dataclasses
import threading
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.pipeline.heard import find_heard
from pcsearch.ingest.pipeline.tracks import first_whole, stored_sounds
from pcsearch.ingest.tracking.lineage import OF_THE_PIECE
from pcsearch.ingest.tracking.versions import needs_listening
from pcsearch.readers import Reading
from pcsearch.store import Change


class TranscriptionCache:
    """Sees to it that one import transcribes no sound twice, nor any in the store or its bin."""

    def __init__(self, change: Change) -> None:
        self.failures: dict[str, ReadError] = {}
        self._change, self._lock = change, threading.Lock()
        self._claimed: set[str] = set()

    def find(self, path: str, hashes: dict[str, Any], *, fresh: bool) -> Reading | None:
        """The file's own notes, or else those of its sound. `fresh` ones are today's listeners'."""
        with self._change.read() as snapshot:
            pieces = (
                piece
                for field in ("sound_hash", "hash")
                for piece in sorted(
                    snapshot.find(field, hashes[field]), key=lambda p: p.path != path
                )
            )
            found = first_whole(
                (piece, load)
                for piece, load in stored_sounds(snapshot, pieces, hashes["sound_hash"])
                if not (fresh and needs_listening(piece.source))
            )
        if found:
            return dataclasses.replace(found, source=_heard(found.source))
        return find_heard(self._change.store, hashes["sound_hash"])

    def claim(self, sound: str) -> bool:
        """True for the first caller, who is to transcribe it. The others wait for `release`."""
        with self._lock:
            first = sound not in self._claimed
            self._claimed.add(sound)
            return first

    def release(self) -> None:
        """Call when all that was claimed is committed."""
        self._claimed.clear()


def _heard(source: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in source.items() if key not in OF_THE_PIECE}
