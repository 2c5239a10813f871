"""Reversing the last change, and looking after the bin."""

from __future__ import annotations

import time
from typing import Any

from pcsearch.errors import PcsearchError
from pcsearch.ingest.fields.layers import own_metadata, with_layers
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.store import Bin, Binned, Store, Writer, records
from pcsearch.store.journal import Recorded, last_change


def undo(store: Store) -> Report:
    """See `Index.undo`."""
    report = Report()
    with store.write() as writer:
        change = last_change(writer)
        if change is None:
            raise PcsearchError("There is no change to undo.")
        _revert_pieces(writer, change, report)
        for name, entries in change.settings.items():
            kept = {k: value for k, value in writer.setting(name, {}).items() if k not in entries}
            writer.set_setting(name, kept | {k: old[0] for k, old in entries.items() if old})
        state = SyncState(writer)
        state.catalogues.clear()  # or the next sync would lay them on again
        state.save()
        for prefix in (records.CHANGE, records.UNDO):
            writer.delete_keys(records.numbered(prefix, change.number))
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(change.time))
    report.notices.append(f"Undid the {change.name} of {when}.")
    return report


def binned(store: Store) -> list[Binned]:
    """See `Index.bin`."""
    with store.read() as snapshot:
        return sorted(Bin(snapshot), key=lambda it: (it.time, it.piece.id))


def empty_bin(store: Store) -> int:
    """See `Index.empty_bin`."""
    with store.write() as writer:
        count = sum(1 for _ in writer.keys(records.BINNED + records.PIECE))
        writer.empty_bin()
    return count


def _revert_pieces(writer: Writer, change: Recorded, report: Report) -> None:
    """A piece's entry comes just before those of its versions in the bin."""
    bin_, taken_out = Bin(writer), None
    for subject, before in change.entries(writer):
        piece_id = records.number_of(subject[:8])
        if subject[8:]:
            if taken_out and taken_out.piece.id == piece_id and taken_out.version != subject:
                writer.retire(taken_out)  # it came from the bin, and was then read anew
            if before and bin_.get(subject):
                bin_.label(subject, before)
        elif before:
            _put_back(writer, piece_id, before, report)
        elif writer.has(piece_id):
            # Its file may be added again, and must not then get the fields that are being undone.
            piece, version = writer.piece(piece_id), writer.version(piece_id)
            writer.update(piece_id, **with_layers(own_metadata(piece), piece.source, {}))
            writer.remove(piece_id)
            taken_out = bin_.get(version)
            report.removed += 1


def _put_back(writer: Writer, piece_id: int, record: dict[str, Any], report: Report) -> None:
    old, version = records.record_to_piece(piece_id, record), records.version_of(piece_id, record)
    now = writer.piece(piece_id) if writer.has(piece_id) else None
    if now and writer.version(piece_id) == version:
        writer.update(piece_id, path=old.path, metadata=old.metadata, source=old.source)
    elif found := Bin(writer).get(version):
        writer.add(Bin(writer).prepare(found), old.path, old.metadata, old.source, replacing=old.id)
    else:
        report.failed.append((old.path, f"The earlier notes of piece {piece_id} are gone."))
        return
    if now is None:
        report.added += 1
        report.restored += 1
    elif now.path != old.path:
        report.moved += 1
    else:
        report.updated += 1
