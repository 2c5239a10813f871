"""The text of a file's header, as a piece's metadata."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from pcsearch.notes import Notes
from pcsearch.readers.reading import Reading

#: Stored with each piece. Raise it when a reader gives other notes for the same file.
VERSION = 1
_FIELD_CHARACTERS = 1000
#: What notation programs leave in a field that the user never filled in.
_PLACEHOLDER = re.compile(
    r"\[?(untitled( score)?[ -]?\d*|title|composer( / arranger)?|lyricist|music21( fragment)?"
    r"|.*\.(xml|musicxml|mxl|midi?|mscz|krn))\]?",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    """One line, with no control characters."""
    text = re.sub(r"[\x00-\x20\x7f-\xa0]+", " ", text[:_FIELD_CHARACTERS])
    return unicodedata.normalize("NFC", text).strip()


def to_reading(notes: Notes, reader: str, header: dict[str, str]) -> Reading:
    """Empty fields are dropped, and `year` becomes the first year that its text names."""
    metadata: dict[str, Any] = {
        field: value
        for field, text in header.items()
        if (value := tidy(text)) and not _PLACEHOLDER.fullmatch(value)
    }
    if year := re.search(r"(?<!\d)(1\d|20)\d\d(?!\d)", metadata.pop("year", "")):
        metadata["year"] = int(year[0])
    metadata["kind"] = "midi" if reader == "midi" else "score"
    return Reading(notes, metadata, {"reader": reader, "version": VERSION})
