"""What `add` and `sync` say about their work."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

_COUNTS = {
    "add": ["added"],
    "restore": ["added", "restored"],
    "update": ["updated"],
    "move": ["moved"],
    "remove": ["removed"],
}


@dataclass
class Report:
    """Counts of pieces, each file that `failed` with why, and `notices` for the user to read.

    `restored` is how many of those added came back from the bin. A dry run lists what it `planned`:
    the action, the file's path, and the path that it had before.
    """

    added: int = 0
    updated: int = 0
    moved: int = 0
    removed: int = 0
    unchanged: int = 0
    failed: list[tuple[str, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    restored: int = field(default=0, compare=False)
    planned: list[tuple[str, str, str]] | None = field(default=None, compare=False)

    def count(self, action: str, pieces: int, path: str, before: str = "") -> None:
        """Count the pieces of one file under one of `_COUNTS`."""
        for name in _COUNTS[action]:
            setattr(self, name, getattr(self, name) + pieces)
        if self.planned is not None and pieces:
            self.planned.append((action, path, "" if before == path else before))

    def to_json(self) -> dict[str, Any]:
        data = vars(self) | {"failed": [{"path": path, "why": why} for path, why in self.failed]}
        if (planned := data.pop("planned")) is not None:
            data["planned"] = [{"action": a, "path": p, "from": old} for a, p, old in planned]
        return data


def left_out_notice(path: str) -> str:
    return f"Left out {path}, which you removed. Add it by name to get it back."
