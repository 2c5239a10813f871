"""What a store remembers about the user's files, beside the pieces themselves."""

from __future__ import annotations

import bisect
from typing import TYPE_CHECKING, Any

from pcsearch.ingest.fields.layers import own_metadata
from pcsearch.ingest.files.paths import ancestors_in, is_in
from pcsearch.results import Piece
from pcsearch.store import Snapshot, Writer

#: Each setting that is a map by path, and whether it is a mere note of what is left to do.
_BY_PATH = {
    "folders": False,
    "removed": False,
    "patterns": False,
    "promised": False,
    "adopted": False,
    "unreadable": True,
    "misnamed": True,
    "copied": True,
}
_MINOR = _BY_PATH | {"catalogues": True, "imported": True}


class SyncState:
    """The store's settings, each loaded when first used.

    A file that was added alone is not among the `folders`: its pieces say where it is.
    """

    #: The folders that `sync` follows, each with its folder of transcriptions, if any.
    folders: dict[str, str | None]
    #: Files, with a `trace` of each piece that the user removed; and folders, with none.
    removed: dict[str, list[dict[str, Any]]]
    #: Folders and files, with the pattern that takes fields from their names.
    patterns: dict[str, str]
    #: Files that are yet to be read, with what a catalogue says of them.
    promised: dict[str, dict[str, Any]]
    #: Files that were refused, each with its `versions.refusal`. Those with None are tried again.
    unreadable: dict[str, str | None]
    #: Transcriptions, with their stamps, whose recordings no longer have their names.
    misnamed: dict[str, str]
    #: Files that are yet to be read, with the pieces that left them for a copy under a like name.
    copied: dict[str, list[int]]
    #: Catalogues whose `add` has not yet matched their rows with files.
    catalogues: dict[str, dict[str, Any]]
    #: The first and last id of each run of pieces that came from an export. Anyone may have
    #: written its paths, so their files are not followed until the user adds them.
    imported: dict[int, int]
    #: The files of such pieces that the user has since added by name.
    adopted: dict[str, bool]

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._firsts: list[int] = []

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> dict[str, Any]:
            if name not in _MINOR:
                raise AttributeError(name)
            return vars(self).setdefault(name, self._snapshot.setting(name, {}))

    def removed_by_contents(self) -> dict[str, set[str]]:
        """The paths in `removed`, by the hash of their sound, or else of their file."""
        paths: dict[str, set[str]] = {}
        for path, traces in self.removed.items():
            for known in traces[-1:]:
                paths.setdefault(known["sound_hash"] or known["hash"], set()).add(path)
        return paths

    def follows(self, piece: Piece) -> bool:
        """Whether `sync` looks after the piece's file."""
        if not self.imported or piece.path in self.adopted or is_in(piece.path, self.folders):
            return True
        self._firsts = self._firsts or sorted(self.imported)
        run = bisect.bisect_right(self._firsts, piece.id)
        return not run or piece.id > self.imported[self._firsts[run - 1]]

    def tables(self) -> list[dict[str, Any]]:
        return [getattr(self, name) for name in _BY_PATH]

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
        for name, minor in _MINOR.items():
            if name in vars(self) and vars(self)[name] != self._snapshot.setting(name, {}):
                self._snapshot.set_setting(name, vars(self)[name], minor=minor)


def trace(piece: Piece) -> dict[str, Any]:
    """Enough to know a piece again when its file is edited or moved."""
    kept = {key: piece.source.get(key) for key in ("hash", "sound_hash", "notes_hash", "stamp")}
    return kept | {"title": own_metadata(piece).get("title")}
