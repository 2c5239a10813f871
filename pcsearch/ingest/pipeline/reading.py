"""What workers do with a file. Each function first takes a `beat`, to call as it progresses."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import xxhash

from pcsearch import readers
from pcsearch.errors import ReadError
from pcsearch.ingest.pipeline.workers import Beat, PassingError
from pcsearch.ingest.tracking import versions
from pcsearch.notes import Notes
from pcsearch.readers import Reading, cue, sections
from pcsearch.readers.files import check_file

_BLOCK = 2**24


@dataclass(frozen=True)
class Inspected:
    """`source` has the file's hashes. A recording has `tags`, and its notes come later."""

    source: dict[str, Any]
    readings: list[Reading] = field(default_factory=list)
    tags: dict[str, Any] = field(default_factory=dict)
    tracks: tuple[cue.Track, ...] = ()  # by a cue sheet among the tags


def notes_hash(notes: Notes) -> str:
    digest = xxhash.xxh3_128(b"notated" if notes.notated else b"")
    for name, column in notes.columns().items():
        digest.update(name.encode() + column.tobytes())
    return digest.hexdigest()


def read_file(beat: Beat, path: str, known_hash: str | None) -> Inspected:
    """A file of notes. It has no readings if its hash is the known one."""
    _check_access(path)
    # Reading comes first where it can, so that a file past a limit is refused at once.
    if known_hash and check_file(Path(path)) < _BLOCK and file_hash(beat, path) == known_hash:
        return Inspected({"hash": known_hash})
    readings = readers.read(Path(path))
    return Inspected({"hash": file_hash(beat, path)}, readings)


def read_section(_beat: Beat, section: sections.Section) -> tuple[list[Reading], list[str]]:
    return sections.read_section(section)


def measure(_beat: Beat, path: str) -> float:
    from pcsearch.readers import audio

    return audio.duration(Path(path))


def inspect_recording(beat: Beat, path: str) -> Inspected:
    from pcsearch.readers import audio
    from pcsearch.readers.tags import embedded_tracks

    _check_access(path)
    tags = audio.read_tags(Path(path))
    source = {"hash": file_hash(beat, path), "sound_hash": audio.sound_hash(Path(path))}
    version = {"tags_version": versions.today(listeners=False)[versions.TAGS]}
    return Inspected(source | version, [], tags, embedded_tracks(Path(path)))


def transcribe(beat: Beat, path: str, threads: int) -> Reading:
    from pcsearch.readers import audio

    try:
        return audio.read(Path(path), beat, threads=threads)[0]
    except audio.ModelError as error:
        raise PassingError(str(error)) from None


def read_transcription(_beat: Beat, path: str) -> Reading:
    from pcsearch.readers import audio

    _check_access(path)
    try:
        first, *others = readers.read(Path(path))
        if others:
            raise ReadError("It holds several pieces. Save it as a MIDI file of type 0 or 1.")
    except ReadError as error:
        raise ReadError(f"Its transcription {path} cannot be used. {error}") from None
    source = first.source | audio.provenance(audio.SUPPLIED.name) | {"transcription": path}
    return dataclasses.replace(first, source=source)


def _check_access(path: str) -> None:
    try:
        if Path(path).is_file():
            with open(path, "rb") as file:
                file.read(1)
    except OSError as error:
        raise _unreadable(error) from None


def file_hash(beat: Beat, path: str) -> str:
    digest = xxhash.xxh3_128()
    try:
        with open(path, "rb") as file:
            while block := file.read(_BLOCK):
                digest.update(block)
                if len(block) == _BLOCK:
                    beat(0.0)
    except OSError as error:
        raise _unreadable(error) from None
    return digest.hexdigest()


def _unreadable(error: OSError) -> PassingError:
    return PassingError(f"The file cannot be opened: {error.strerror}.")
