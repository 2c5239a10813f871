"""Whether today's readers and listeners would make more of a file than those that read it."""

from __future__ import annotations

from typing import Any

from pcsearch import readers
from pcsearch.ingest.files.paths import is_audio

TAGS = "tags"
#: The listeners of a recording that names none.
_FIRST_LISTENERS = {"basic-pitch": 1, "voice": 1}


def today(*, listeners: bool) -> dict[str, int]:
    """The version of each reader, or of each listener."""
    if not listeners:
        return {TAGS: 1} | readers.VERSIONS
    from pcsearch.readers import audio

    return audio.versions()


def needs_reading(source: dict[str, Any], *, paired: bool) -> bool:
    """The quick work: a file of notes, a recording's tags, or the MIDI file paired with it."""
    versions, heard = today(listeners=False), "sound_hash" in source
    if heard and source.get("tags_version", 1) < versions[TAGS]:
        return True
    return (paired or not heard) and source.get("version", 0) < versions.get(
        source.get("reader", ""), 0
    )


def needs_listening(source: dict[str, Any]) -> bool:
    """The slow work. The user's own transcriptions are never heard again."""
    if "tuning" not in source or "transcription" in source:
        return False
    known = source.get("listeners", _FIRST_LISTENERS)
    newest = today(listeners=True)
    return not source.get("version") or any(known.get(n, 0) < newest[n] for n in newest)


def refusal(path: str, stamp: str) -> str:
    """What is remembered of a refused file. It changes with the file, and with any reader."""
    versions = [*today(listeners=False).values()]
    versions += today(listeners=True).values() if is_audio(path) else ()
    return f"{stamp} v{sum(versions)}"
