"""Paths as they arrive at a prompt: typed, pasted in quotes, or dragged into the window."""

from __future__ import annotations

import contextlib
import os
import shlex
from pathlib import Path


def typed_path(text: str) -> Path:
    """One path. Spaces need no quotes, and what exists as it was typed is taken as it is."""
    if not os.path.exists(os.path.expanduser(text)):
        if len(text) > 1 and text[0] == text[-1] == '"':
            text = text[1:-1]
        elif text.startswith("'") or ("\\" in text and os.name != "nt"):
            with contextlib.suppress(ValueError):
                (text,) = shlex.split(text)
    return Path(os.path.expanduser(text))
