"""The names that a user may give to fields."""

from __future__ import annotations

import re

#: Filters know these, but they are not metadata.
OURS = ("id", "path")


def text_to_field(text: str) -> str:
    """A name that can be typed as a filter: "Opus No" is opus_no."""
    return re.sub(r"[\s_-]+", "_", text.strip().lower())
