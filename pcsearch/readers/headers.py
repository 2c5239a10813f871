"""The text of a file's header, as a piece's metadata."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from pcsearch.notes import Notes
from pcsearch.readers.files import bytes_to_text
from pcsearch.readers.reading import VERSIONS, Reading

_FIELD_CHARACTERS = 1000
#: What notation programs leave in a field that the user never filled in.
_PLACEHOLDER = re.compile(
    r"\[?(untitled( score)?[ -]?\d*|title|composer( / arranger)?|lyricist|music21( fragment)?"
    r"|.*\.(xml|musicxml|mxl|midi?|mscz|krn))\]?",
    re.IGNORECASE,
)
#: What Shift JIS, GBK, Big5, EUC or Cyrillic look like when they are read as Windows-1252: signs
#: that titles do not use, and accented letters side by side, as only in "ção" or "größe" otherwise.
_FOREIGN = re.compile(
    r"\x1b[$(]|[^\0-\x7fÀ-ÖØ-öø-ÿŒœŠšŽž‘’“”–—…©®°º«»¡¿´\xa0]|[^\0-\x7f]{3}"
    r"|(?!ç[ãõ]|[äöüé]{2}|[öü]ß|[“«][À-Ý]|[à-ÿ][”»’…])[^\0-\x7f]{2}"
)


def legible(raw: bytes) -> str:
    """Text that names no encoding is left out, unless it is UTF-8 or plainly Western."""
    text = bytes_to_text(raw)
    if text.encode(errors="replace") in raw and "\x1b" not in text:
        return text
    accented, plain = len(re.findall(r"[^\0-\x7f]", text)), len(re.findall("[A-Za-z]", text))
    return "" if _FOREIGN.search(text) or accented >= plain else text


def tidy(text: str) -> str:
    """One line, with no control characters or colour codes."""
    text = re.sub(r"(?:\x1b\[[\d;]*m|[\x00-\x20\x7f-\xa0])+", " ", text[:_FIELD_CHARACTERS])
    return unicodedata.normalize("NFC", text).strip()


def text_to_year(text: str) -> int | None:
    """The first year in a date or in words such as "c. 1720-25"."""
    found = re.search(r"(?<!\d)(1\d|20)\d\d(?!\d)", text)
    return int(found[0]) if found else None


def to_reading(notes: Notes, reader: str, header: dict[str, str]) -> Reading:
    """Empty fields are dropped, and `year` becomes a number."""
    metadata: dict[str, Any] = {
        field: value
        for field, text in header.items()
        if (value := tidy(text)) and not _PLACEHOLDER.fullmatch(value)
    }
    if year := text_to_year(metadata.pop("year", "")):
        metadata["year"] = year
    metadata["kind"] = "midi" if reader == "midi" else "score"
    return Reading(notes, metadata, {"reader": reader, "version": VERSIONS[reader]})


def join_titles(*titles: str | None) -> str:
    """One title from those of a work and of its movement."""
    tidied = dict.fromkeys(tidy(title or "") for title in titles)
    return ": ".join(title for title in tidied if title and not _PLACEHOLDER.fullmatch(title))
