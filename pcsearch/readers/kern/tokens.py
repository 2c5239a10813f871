"""One token of a **kern spine: a note, a chord or a rest."""

from __future__ import annotations

import functools
import re

from pcsearch.readers.notation import Join, letter_to_pitch

#: R marks an unpitched note, except after an ornament, where it is the closing turn.
_UNPITCHED = re.compile(r"^[^TtMmWwS$O]*R")
_DURATION = re.compile(r"(\d{1,9})(?:%(\d{1,9}))?")
_PITCH = re.compile(r"([a-gA-G])\1*")


@functools.lru_cache(4096)
def parse_token(token: str) -> tuple[float, tuple[tuple[float, int, bool, Join], ...]]:
    """A token's length, which is that of its first note, and its notes."""
    lengths: list[float] = []
    notes = []
    for text in token.split():
        length = lengths[0] if lengths else 1.0
        if "q" in text or "Q" in text:
            length = 0
        elif found := _DURATION.search(text):
            value = int(found[1])
            length = 4 * int(found[2] or 1) / value if value else 4 * 2 ** len(found[1])
            length *= 2 - 0.5 ** text.count(".")
        elif "r" not in text and not _PITCH.search(text):
            continue
        lengths.append(length)
        if "r" not in text and not _UNPITCHED.match(text) and (letters := _PITCH.search(text)):
            count = len(letters[0])
            pitch = letter_to_pitch(
                letters[1].upper(), 3 + count if letters[1] > "G" else 4 - count
            )
            pitch += text.count("#") - text.count("-")
            join = Join.MARKED if "]" in text or "_" in text else Join.NEVER
            notes.append((length, pitch, "[" in text or "_" in text, join))
    return (lengths[0] if lengths else 0), tuple(notes)
