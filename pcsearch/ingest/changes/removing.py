"""Removing pieces, so that they stay removed. No file of the user's is touched."""

from __future__ import annotations

import os
from collections.abc import Iterable

from pcsearch.errors import PieceNotFoundError
from pcsearch.ingest.files.paths import ancestors_in, is_within, spellings
from pcsearch.ingest.tracking.sync_state import SyncState, trace
from pcsearch.results import Piece
from pcsearch.runtime.aliases import PathLike
from pcsearch.store import Change, Store, Writer


def remove(store: Store, targets: Iterable[int | PathLike]) -> list[Piece]:
    """See `Index.remove`."""
    with Change(store, "remove").write() as writer:
        state = SyncState(writer)
        pieces: dict[int, Piece] = {}
        folders: set[str] = set()
        for target in targets:
            if isinstance(target, str | os.PathLike):
                found = _at(writer, state, target, folders)
            else:
                found = [writer.piece(target)]
            pieces |= {piece.id: piece for piece in found}
        for piece in pieces.values():
            writer.remove(piece.id)
            if not piece.path or any(ancestors_in(piece.path, folders)):
                continue
            state.unreadable.pop(piece.path, None)
            if "tune" in piece.source or state.folders:  # else `sync` cannot come upon it
                state.removed.setdefault(piece.path, []).append(trace(piece))
        for folder in folders:
            _forget(state, folder)
        state.save()
    return list(pieces.values())


def _at(writer: Writer, state: SyncState, target: PathLike, folders: set[str]) -> list[Piece]:
    """The pieces of a file, or of a folder, which is then put in `folders`."""
    paths = spellings(target)
    for path in paths:
        if found := writer.find("path", path):
            return found
    everything = writer.pieces()
    for path in paths:
        found = [piece for piece in everything if is_within(piece.path, path)]
        if found or path in state.folders or path in state.unreadable:
            folders.add(path)
            return found
    raise PieceNotFoundError(f"No piece comes from {paths[0]}. `pcsearch list` shows the paths.")


def _forget(state: SyncState, folder: str) -> None:
    """A link in another followed folder may still lead here, so the folder is marked."""
    for table in state.tables():
        for path in [path for path in table if is_within(path, folder)]:
            del table[path]
    if state.folders:
        state.removed[folder] = []
