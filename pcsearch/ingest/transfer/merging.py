"""Copying the pieces of other stores into a store. No file of music is read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pcsearch.errors import StoreError
from pcsearch.ingest.fields.layers import joined, layers_of, relayered
from pcsearch.ingest.files.paths import ancestors_in
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.notes.display import counted
from pcsearch.results import Piece
from pcsearch.runtime.aliases import Progress
from pcsearch.runtime.batching import batches
from pcsearch.store import Change, Snapshot, Store, Writer
from pcsearch.store.segments import CELLS, cells_of


def merge(store: Store, others: Sequence[Store], progress: Progress = None) -> Report:
    """See `Index.merge`."""
    if any(other.path.samefile(store.path) for other in others):
        raise StoreError(f"{store.path} cannot be merged into itself. Name only the other stores.")
    change = Change(store, "merge")
    report, done, total = Report(), 0, 0
    for other in others:
        with other.read() as source:
            total += source.state["notes"]
    for other in others:
        with other.read() as source:
            copier = _Copier(source, report)
            for files in _batches(source):
                with change.write() as writer:
                    copier.copy(writer, files)
                done += sum(piece.note_count for pieces in files for piece in pieces)
                if progress:
                    progress(min(done, total), total, str(other.path))
        if copier.left_out:
            report.notices.append(
                f"Left out {counted(copier.left_out, 'piece')} of {other.path} that you removed."
            )
    with change.write() as writer:  # last, so that no store's removal hides another's piece
        ours = SyncState(writer)
        for other in others:
            with other.read() as source:
                _follow(writer, ours, SyncState(source))
        ours.save()
    return report


def _batches(source: Snapshot) -> Iterator[list[list[Piece]]]:
    """About a segment's worth of files at a time. A piece with no path counts as a file."""
    files: dict[str | int, list[int]] = {}
    for piece in source.each_piece():
        files.setdefault(piece.path or piece.id, []).append(piece.id)
    return batches(
        (list(map(source.piece, ids)) for ids in files.values()),
        lambda pieces: sum(cells_of(piece.note_count) for piece in pieces),
        CELLS,
    )


class _Copier:
    """Copies from one store."""

    def __init__(self, source: Snapshot, report: Report) -> None:
        self._source, self._report = source, report
        self._claimed: set[int] = set()  # a piece with no path stands for one of theirs at most
        self.left_out = 0

    def copy(self, writer: Writer, files: list[list[Piece]]) -> None:
        followed, new = SyncState(writer), []
        for pieces in files:
            if pieces[0].path:
                new += self._new_of_file(writer, followed, pieces)
            elif not self._has_loose(writer, pieces[0]):
                new += pieces
        for piece, prepared in zip(new, self._source.prepare(p.id for p in new), strict=True):
            added = writer.add(prepared, piece.path, piece.metadata, piece.source)
            if not piece.path:
                self._claimed.add(added.id)
        self._report.added += len(new)

    def _has_loose(self, writer: Writer, piece: Piece) -> bool:
        for ours in writer.find("hash", piece.source.get("hash", "")):
            if not ours.path and ours.metadata == piece.metadata and ours.id not in self._claimed:
                self._claimed.add(ours.id)
                self._report.unchanged += 1
                return True
        return False

    def _new_of_file(self, writer: Writer, followed: SyncState, pieces: list[Piece]) -> list[Piece]:
        path = pieces[0].path
        old = {_identity(piece): piece for piece in writer.find("path", path)}
        removed = {known["notes_hash"] for known in followed.removed.get(path, ())}
        in_removed_folder, new = not old and followed.in_removed_folder(path), []
        for piece in pieces:
            if ours := old.get(_identity(piece)):
                self._add_fields(writer, ours, piece)
            elif in_removed_folder or piece.source.get("notes_hash") in removed:
                self.left_out += 1
            else:
                new.append(piece)
        theirs = {tune for tune, _ in map(_identity, new)}
        if any(tune in theirs for tune, _ in old) or (
            new and any(p.source.get("hash") != new[0].source.get("hash") for p in old.values())
        ):
            why = (
                f"{self._source.path} has other notes for this path, and the store keeps its own. "
                "If they are two files, give one another path with `pcsearch sync --moved`."
            )
            self._report.failed.append((path, why))
            return []
        return new

    def _add_fields(self, writer: Writer, ours: Piece, theirs: Piece) -> None:
        """The fields that they were given, where ours have none."""
        layers = joined(layers_of(theirs), layers_of(ours))
        if layers == layers_of(ours):
            self._report.unchanged += 1
        else:
            writer.update(ours.id, **relayered(ours, layers))
            self._report.updated += 1


def _identity(piece: Piece) -> tuple[str, Any]:
    return str(piece.source.get("tune")), piece.source.get("notes_hash")


def _follow(writer: Writer, ours: SyncState, theirs: SyncState) -> None:
    """Take over their folders, and those of their failures and removals that we do not hold."""
    for folder, midi_folder in theirs.folders.items():
        if folder in ours.folders or folder not in ours.removed:
            ours.folders[folder] = ours.folders.get(folder) or midi_folder
    ours.patterns.update(theirs.patterns | ours.patterns)
    for path, stamp in theirs.unreadable.items():
        if not writer.find("path", path):
            ours.unreadable.setdefault(path, stamp)
    folders = {path for path, traces in theirs.removed.items() if not traces} - ours.folders.keys()
    for piece in writer.each_piece() if folders else ():
        folders -= {piece.path, *ancestors_in(piece.path, folders)}
    for folder in sorted(folders):
        ours.removed.setdefault(folder, [])
    for path, traces in theirs.removed.items():
        known = [piece.source for piece in writer.find("path", path)] + ours.removed.get(path, [])
        held = {facts.get("notes_hash") for facts in known}
        if gone := [trace for trace in traces if trace["notes_hash"] not in held]:
            ours.removed.setdefault(path, []).extend(gone)
