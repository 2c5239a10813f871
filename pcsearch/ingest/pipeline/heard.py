"""Transcriptions of recordings that are not pieces yet, kept so that none is heard twice.

Each is a file in the store's folder `heard`, named by the hash of its sound. They are a cache: one
that is missing, damaged or from other listeners is made again.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from pcsearch.ingest.pipeline.tracks import first_whole, stored_sounds
from pcsearch.readers import Reading
from pcsearch.results import Piece
from pcsearch.store import Snapshot, Store, records

FOLDER = "heard"


def find_heard(store: Store, sound: str) -> Reading | None:
    from pcsearch.readers import audio

    try:
        kept = records.unseal(sound.encode(), (store.path / FOLDER / sound).read_bytes())
    except (OSError, records.ChecksumError):
        return None
    if kept["source"].get("listeners") != audio.versions():
        return None
    notes, evidence = records.record_to_notes(kept["notes"]), kept["evidence"]
    return Reading(notes, {}, kept["source"], evidence=records.record_to_evidence(evidence))


def stored_reading(snapshot: Snapshot, piece: Piece) -> Reading:
    return Reading(snapshot.notes(piece.id), {}, piece.source, evidence=snapshot.evidence(piece.id))


def hear(store: Store, path: Path, transcribe: Callable[[], Reading]) -> Reading:
    """The notes and source of a recording: a piece's with that sound, those kept, or new ones."""
    from pcsearch.readers import audio

    sound = audio.sound_hash(path)
    file = store.path / FOLDER / sound
    with store.read() as snapshot:
        pieces = snapshot.find("sound_hash", sound)
        if pieces and (found := first_whole(stored_sounds(snapshot, pieces, sound))):
            with contextlib.suppress(OSError):
                file.unlink()
            return found
    if found := find_heard(store, sound):
        return found
    found = transcribe()
    record = {
        "notes": records.notes_to_record(found.notes),
        "evidence": records.evidence_to_record(found.evidence),
        "source": found.source,
    }
    with contextlib.suppress(OSError):  # a store that is read-only or full still answers
        file.parent.mkdir(exist_ok=True)
        unfinished = file.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(records.seal(sound.encode(), record))
        unfinished.replace(file)
    return found
