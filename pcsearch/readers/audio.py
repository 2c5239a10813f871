"""Recordings: decode, correct the tuning, run Basic Pitch, and pick the notes."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.listening.activations import FRAME_SAMPLES, RATE, SILENCE, samples_to_activations
from pcsearch.listening.candidates import activations_to_candidates
from pcsearch.listening.decoding import decode, duration, sound_hash
from pcsearch.listening.model import ModelError, model_path
from pcsearch.listening.picking import candidates_to_notes
from pcsearch.listening.tracking import track_pitch, without_hum
from pcsearch.listening.tuning import estimate_tuning, tuned_rate
from pcsearch.listening.voice import is_one_voice, is_passagework, track_to_notes, wavers
from pcsearch.notes import Notes
from pcsearch.readers.reading import Reading
from pcsearch.readers.tags import read_tags

__all__ = ["ModelError", "duration", "read", "read_query", "read_tags", "sound_hash"]

READER = "basic-pitch"
VERSION = 1
#: A voice is tracked whole, so a longer recording is not tested for being one.
SUNG_SECONDS = 900


def read(
    path: Path, progress: Callable[[float], None] | None = None, *, threads: int = 1
) -> list[Reading]:
    """Transcribe a recording. `progress` is called with the fraction done, from 0 to 1."""
    reading = _transcribe(path, progress, threads)
    notes = _as_sung(path, reading) if wavers(reading.notes) else reading.notes
    return [dataclasses.replace(reading, notes=_require_notes(notes))]


def read_query(path: Path, *, threads: int = 1) -> Notes:
    """The notes of a clip. One voice, sung, hummed or whistled, comes out as a single line."""
    return _require_notes(_as_sung(path, _transcribe(path, None, threads), query=True))


def _as_sung(path: Path, reading: Reading, *, query: bool = False) -> Notes:
    """The line that is sung, if the recording is of one voice, and else the reading's notes."""
    if reading.source["seconds"] <= SUNG_SECONDS:
        track = track_pitch(decode(path, RATE))
        track = without_hum(track) if query else track
        if is_one_voice(track, reading.notes, reading.source["tuning"]):
            line = track_to_notes(track)
            if not is_passagework(line, reading.notes):
                return line
    return reading.notes


def _require_notes(notes: Notes) -> Notes:
    if not len(notes):
        raise ReadError("No notes can be heard in the recording.")
    return notes


def _transcribe(path: Path, progress: Callable[[float], None] | None, threads: int) -> Reading:
    metadata, expected = read_tags(path), duration(path)
    model = model_path()
    cents = estimate_tuning(decode(path, RATE, skim=True), RATE)
    rate = tuned_rate(RATE, cents)
    seconds = peak = 0.0

    def samples() -> Iterator[np.ndarray]:
        nonlocal seconds, peak
        for block in decode(path, rate):
            if progress and expected:
                progress(min(seconds / expected, 0.99))
            seconds += len(block) / rate
            peak = max(peak, float(np.ptp(block)) / 2)
            yield block

    candidates = activations_to_candidates(samples_to_activations(samples(), model, threads))
    notes = candidates_to_notes(candidates, FRAME_SAMPLES / rate)
    if peak < SILENCE:
        raise ReadError("The recording is silent.")
    if progress:
        progress(1.0)
    source = {"reader": READER, "version": VERSION, "tuning": cents, "seconds": round(seconds, 3)}
    return Reading(notes[notes.onset < seconds], metadata, source)
