"""What a store remembers about the user's files, beside the pieces themselves."""

from __future__ import annotations

import functools
from typing import Any

from pcsearch.ingest.fields.layers import own_metadata
from pcsearch.ingest.files.paths import ancestors_in
from pcsearch.results import Piece
from pcsearch.store import Snapshot, Writer

_NAMES = ("folders", "unreadable", "removed")


class SyncState:
    """Three settings, each a dict by path, and each loaded when first used.

    A file that was added alone is in none of them: its pieces say where it is.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @functools.cached_property
    def folders(self) -> dict[str, str | None]:
        """The folders that `sync` follows, each with its folder of transcriptions, if any."""
        return self._snapshot.setting("folders", {})

    @functools.cached_property
    def unreadable(self) -> dict[str, str | None]:
        """Files that failed, with their stamps. Those with None are worth trying again."""
        return self._snapshot.setting("unreadable", {})

    @functools.cached_property
    def removed(self) -> dict[str, list[dict[str, Any]]]:
        """Files, with a `trace` of each piece that the user removed; and folders, with none."""
        return self._snapshot.setting("removed", {})

    @functools.cached_property
    def removed_by_hash(self) -> dict[str, set[str]]:
        """The paths in `removed`, by the hash of their sound, or else of their file."""
        paths: dict[str, set[str]] = {}
        for path, traces in self.removed.items():
            for known in traces[:1]:
                paths.setdefault(known["sound_hash"] or known["hash"], set()).add(path)
        return paths

    def tables(self) -> list[dict[str, Any]]:
        return [getattr(self, name) for name in _NAMES]

    def in_removed_folder(self, path: str) -> bool:
        """A followed folder inside a removed one was added later, so the nearest counts."""
        if not self.removed:
            return False
        removed = next(ancestors_in(path, self.removed), None)
        return removed is not None and len(removed) > len(
            next(ancestors_in(path, self.folders), "")
        )

    def save(self) -> None:
        """Writes only what has changed."""
        assert isinstance(self._snapshot, Writer)
        for name in _NAMES:
            if name in vars(self) and vars(self)[name] != self._snapshot.setting(name, {}):
                self._snapshot.set_setting(name, vars(self)[name])


def trace(piece: Piece) -> dict[str, Any]:
    """Enough to know a piece again when its file is edited or moved."""
    kept = {key: piece.source.get(key) for key in ("hash", "sound_hash", "notes_hash")}
    return kept | {"title": own_metadata(piece).get("title")}
