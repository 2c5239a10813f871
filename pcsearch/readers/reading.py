"""What a reader returns for each piece of a file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from pcsearch.notes import Notes


@dataclass(frozen=True)
class Reading:
    """`metadata` and `source` are as in `Piece`. `source` has the `reader` and its `version`."""

    notes: Notes
    metadata: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)
