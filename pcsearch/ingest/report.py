"""What `add` and `sync` say about their work."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Report:
    """Counts of pieces, each file that `failed` with why, and `notices` for the user to read."""

    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    failed: list[tuple[str, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"failed": [{"path": path, "why": why} for path, why in self.failed]}


def left_out_notice(path: str) -> str:
    return f"Left out {path}, which you removed. Add it by name to get it back."
