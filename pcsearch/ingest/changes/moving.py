"""Pointing a store at the new place of a whole folder."""

from __future__ import annotations

import os
from pathlib import PurePosixPath, PureWindowsPath

from pcsearch.errors import ReadError
from pcsearch.ingest.fields.layers import joined, layers_of, relayered
from pcsearch.ingest.files.paths import is_within
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.store import Writer


def move_folder(writer: Writer, olds: list[str], new: str, report: Report) -> None:
    """Point all that lay at or below the old path at the new."""
    if not os.path.exists(new):
        raise ReadError(f"{new} does not exist. Name the old place first, and then the new.")
    state, pieces = SyncState(writer), writer.pieces()
    known = [piece.path for piece in pieces] + [path for t in state.tables() for path in t]
    known += filter(None, state.folders.values())
    old = next((old for old in olds if any(is_within(path, old) for path in known)), None)
    if old is None:
        if any(is_within(path, new) for path in known):  # this move was made before
            report.notices.append(f"The store has nothing in {olds[0]}, so nothing was moved.")
            return
        raise ReadError(f"The store has nothing in {olds[0]}. `pcsearch info` lists its folders.")

    def repoint(path: str) -> str:
        if not is_within(path, old) or (is_within(new, old) and is_within(path, new)):
            return path
        below = PurePosixPath if old.startswith("/") else PureWindowsPath  # as the store has it
        return os.path.join(new, *below(path).relative_to(old).parts)

    going = [piece for piece in pieces if piece.path and repoint(piece.path) != piece.path]
    if going and not any(os.path.exists(repoint(piece.path)) for piece in going):
        raise ReadError(
            f"None of the files of {old} is in {new}. {going[0].path}, for one, "
            f"should be {repoint(going[0].path)}."
        )
    there = {(p.path, p.source.get("tune")): p for p in pieces if repoint(p.path) == p.path}
    for piece in pieces:
        if (midi := piece.source.get("transcription")) and repoint(midi) != midi:
            writer.update(piece.id, source=piece.source | {"transcription": repoint(midi)})
    for piece in going:
        path, layers = repoint(piece.path), layers_of(piece)
        if twin := there.pop((path, piece.source.get("tune")), None):  # the new place was added too
            layers = joined(layers, layers_of(writer.remove(twin.id)))
        writer.update(piece.id, path=path, **relayered(writer.piece(piece.id), layers))
        report.count("move", 1, path, piece.path)
    for table in state.tables():
        table.update({repoint(path): table.pop(path) for path in list(table)})
    for folder, midi_folder in state.folders.items():
        state.folders[folder] = midi_folder and repoint(midi_folder)
    if os.path.isdir(new) and any(is_within(old, folder) for folder in state.folders):
        state.folders.setdefault(new, None)
    state.save()
