"""What stays of a typed query when its music is replaced by playing, singing or a file."""

from __future__ import annotations

from pcsearch.query import tokens
from pcsearch.query.options import RANGE_OPTIONS


def without_music(text: str) -> str:
    """The words, filters and options as they were typed, but for those that are unfinished."""
    kept: dict[int, str] = {}
    opening = None
    for kind, start, end in tokens(text):
        if kind == "word":
            kept[start] = text[start - (f" {text}"[: start + 1].endswith(" -")) : end]
        elif kind != "value":
            name = text[start : end - 1].strip().lower()
            stays = kind == "field" or (kind == "option" and name not in RANGE_OPTIONS)
            opening = start if stays else None
        elif opening is not None:
            kept[opening] = text[opening:end]
    return " ".join(kept.values())
