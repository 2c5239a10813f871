"""The text of a file's header, as a piece's metadata."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from pcsearch.notes import Notes
from pcsearch.readers.reading import VERSIONS, Reading

_FIELD_CHARACTERS = 1000
#: What notation programs leave in a field that the user never filled in.
_PLACEHOLDER = re.compile(
    r"\[?(untitled( score)?[ -]?\d*|(sub)?title|composer( / arranger)?|lyricist|music21( fragment)?"
    r"|.*\.(xml|musicxml|mxl|midi?|msc[zx]|krn|mus|sib|cpr|cwp|wrk))\]?",
    re.IGNORECASE,
)


def _is_placeholder(text: str) -> bool:
    """Also text that a program could not encode, and wrote mostly as question marks."""
    lost = sum(map(len, re.findall(r"\?{2,}|\ufffd", text)))
    return bool(_PLACEHOLDER.fullmatch(text)) or 0 < lost >= sum(map(str.isalpha, text))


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
        field: value for field, text in header.items() if text and (value := _cleaned(text))
    }
    if year := text_to_year(metadata.pop("year", "")):
        metadata["year"] = year
    metadata["kind"] = "midi" if reader == "midi" else "score"
    return Reading(notes, metadata, {"reader": reader, "version": VERSIONS[reader]})


def join_titles(*titles: str | None) -> str:
    """One title from those of a work and of its movement."""
    return ": ".join(filled(titles))


def join_values(texts: Iterable[str | None]) -> str:
    """One field from several values, such as two composers."""
    return "; ".join(filled(texts))


def title_fields(titles: Iterable[str | None]) -> dict[str, str]:
    """The first is the title."""
    first, *others = filled(titles) or [""]
    return {"title": first, "other_titles": "; ".join(others)}


def filled(texts: Iterable[str | None]) -> list[str]:
    """The texts that say something, each once."""
    return list(dict.fromkeys(filter(None, map(_cleaned, filter(None, texts)))))


def _cleaned(text: str) -> str:
    return _unless_placeholder(text[:_FIELD_CHARACTERS])


@functools.lru_cache(4096)  # a catalogue's records repeat most of their values
def _unless_placeholder(text: str) -> str:
    text = tidy(text)
    return "" if _is_placeholder(text) else text


def label_to_field(label: str) -> str:
    """A name that can be typed as a filter: "Opus No." is opus_no."""
    return re.sub(r"[\s_-]+", "_", tidy(label).lower().strip("\ufeff\"'#*:. "))
