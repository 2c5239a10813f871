"""What stays of a typed query when its music is replaced by playing, singing or a file."""

from __future__ import annotations

from pcsearch.query import tokens

_RANGES = ("notes", "time")  # of the music that goes


def without_music(text: str) -> str:
    """The filters and options as they were typed, but for those that are unfinished."""
    kept: dict[int, str] = {}
    opening = None
    for kind, start, end in tokens(text):
        if kind != "value":
            is_option = kind == "option" and text[start : end - 1].strip().lower() not in _RANGES
            opening = start if kind == "field" or is_option else None
        elif opening is not None:
            kept[opening] = text[opening:end]
    return " ".join(kept.values())
