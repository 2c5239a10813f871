"""Recordings: what the listeners hear in them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from pcsearch.errors import ReadError
from pcsearch.listening.clips import clip_to_notes
from pcsearch.listening.decoding import duration, sound_hash
from pcsearch.listening.listeners import SUPPLIED, Hearing, listen, provenance, versions
from pcsearch.listening.model import ModelError
from pcsearch.notes import Notes
from pcsearch.readers.reading import Reading
from pcsearch.readers.tags import read_tags

__all__ = [
    "SUPPLIED",
    "ModelError",
    "duration",
    "provenance",
    "read",
    "read_query",
    "read_tags",
    "sound_hash",
    "versions",
]

READER = "basic-pitch"
VERSION = 1


def read(
    path: Path, progress: Callable[[float], None] | None = None, *, threads: int = 1
) -> list[Reading]:
    """Transcribe a recording. `progress` is called with the fraction done, from 0 to 1."""
    return [hearing_to_reading(listen(path, progress, threads=threads))]


def hearing_to_reading(hearing: Hearing) -> Reading:
    source = {
        "reader": READER,
        "version": VERSION,
        "listeners": versions(),
        **provenance(hearing.transcriber),
        "tuning": hearing.recording.tuning,
        "seconds": round(hearing.recording.seconds, 3),
    }
    notes, metadata = _require_notes(hearing.notes), read_tags(hearing.recording.path)
    return Reading(notes, metadata, source, evidence=hearing.evidence)


def read_query(path: Path, *, threads: int = 1) -> Notes:
    """The notes of a clip. One voice, sung, hummed or whistled, comes out as a single line."""
    return _require_notes(clip_to_notes(path, threads))


def _require_notes(notes: Notes) -> Notes:
    if not len(notes):
        raise ReadError("No notes can be heard in the recording.")
    return notes
