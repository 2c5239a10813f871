"""`salvage`: the sound pieces of a damaged store, into a new one."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pcsearch.errors import StoreDamagedError
from pcsearch.results import Piece
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.runtime.batching import batches
from pcsearch.runtime.threads import run_all
from pcsearch.store import folder, records, segments
from pcsearch.store.bin import ENTRY, Bin, Binned
from pcsearch.store.failures import translated
from pcsearch.store.pages import PageError
from pcsearch.store.snapshot import IDS, segment_key
from pcsearch.store.store import Store
from pcsearch.store.upkeep.copying import new_store
from pcsearch.store.upkeep.page_scan import PageScan
from pcsearch.store.write_lock import WriteLock
from pcsearch.store.writer import Writer


@dataclass
class Salvaged:
    """`lost` has the id and, where known, the path of each piece known to be lost. The pieces in
    `doubtful` were saved from loose pages, and may have been removed or changed since."""

    pieces: int = 0
    lost: list[tuple[int, str]] = field(default_factory=list)
    doubtful: list[int] = field(default_factory=list)
    lost_evidence: list[int] = field(default_factory=list)
    lost_settings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def salvage(path: PathLike, destination: PathLike, *, progress: Progress = None) -> Salvaged:
    """Pieces keep their ids. The damaged store's data file is only read."""
    source = folder.absolute(path)
    with contextlib.ExitStack() as stack:
        with translated(source):
            folder.require_store(source)
            with contextlib.suppress(PageError):
                folder.identify(source)
            if os.access(
                source / folder.WRITE_LOCK, os.W_OK
            ):  # no writer may reuse a page meanwhile
                stack.enter_context(WriteLock.of(source).take())
            file = stack.enter_context(open(source / folder.DATA, "rb", buffering=0))
            scan = PageScan(file)
        draft = stack.enter_context(new_store(destination))
        store = stack.enter_context(contextlib.closing(Store(draft, create=True)))
        return _fill(store, scan, source, progress)


def _fill(store: Store, scan: PageScan, source: Path, progress: Progress) -> Salvaged:
    states = [records.empty_state() | state for state in scan.records(records.STATE)]
    state = max(states or [records.empty_state()], key=lambda state: state["revision"])
    live, outcome = _live_ids(scan, state) if states else None, Salvaged()
    found = _pieces(scan, state, live, outcome)
    done, total = 0, sum(piece.note_count for piece, _ in found)
    for batch in batches(found, lambda item: segments.cells_of(item[0].note_count), segments.CELLS):
        if progress:
            progress(done, total, batch[0][0].path)
        done += sum(piece.note_count for piece, _ in batch)
        whole = []
        for piece, record in batch:
            notes, evidence = _contents(scan, piece.id, record)
            if not notes:
                outcome.lost.append((piece.id, piece.path))
                continue
            if evidence is None:  # the notes are still worth having, and `sync --refresh` mends it
                outcome.lost_evidence.append(piece.id)
                piece = dataclasses.replace(piece, source=piece.source | {"version": 0})
            whole.append((piece, (notes, evidence or {})))
        ready = run_all(lambda item: segments.prepare_stored(*item[1]), whole)
        with store.write() as writer:
            for (piece, _), prepared in zip(whole, ready, strict=True):
                writer.set_state(next_id=piece.id)
                writer.add(prepared, piece.path, piece.metadata, piece.source)
        outcome.pieces += len(whole)
    if not outcome.pieces and (outcome.lost or not states or state["pieces"] or scan.loose):
        raise StoreDamagedError(f"No whole piece is left in {source}. Restore it from a backup.")
    lost = dict(outcome.lost)
    outcome.lost, outcome.doubtful = sorted(lost.items()), sorted({*outcome.doubtful} - {*lost})
    with store.write() as writer:
        names = {k[len(records.SETTING) :] for k in scan.keys(records.SETTING)}
        for name in sorted({n.decode(errors="replace") for n in names} | {*state["settings"]}):
            if values := scan.records(records.SETTING + name.encode()):
                writer.set_setting(name, values[-1])
            else:
                outcome.lost_settings.append(name)
        _fill_bin(writer, scan)
        used = [binned.piece.id + 1 for binned in Bin(writer)]
        used += [piece.id + 1 for piece, _ in found] + scan.records(records.NEXT_ID)
        writer.set_state(next_id=max([state["next_id"], *used]))
    return outcome


def _fill_bin(writer: Writer, scan: PageScan) -> None:
    """What is whole of the bin is saved. The record of changes is not, as it may have gaps."""
    for key in scan.keys(ENTRY):
        for record in scan.records(key)[-1:]:
            binned = Binned.of(key[len(ENTRY) :], record)
            values = [
                next((value for value in scan.values(at) if records.is_sound(seal, value)), b"")
                for at, seal in binned.content_keys()
            ]
            live = writer.has(binned.piece.id) and writer.version(binned.piece.id) == binned.version
            if all(values) and not live:
                Bin(writer).copy(binned, values)


def _contents(scan: PageScan, piece_id: int, record: dict[str, Any]) -> list[Any]:
    """The records of a piece's notes and evidence. One that is lost is None."""
    return [
        scan.sealed(records.numbered(prefix, piece_id), record[name]) if name in record else {}
        for name, prefix in records.CONTENTS.items()
    ]


def _pieces(
    scan: PageScan, state: dict[str, Any], live: set[int] | None, outcome: Salvaged
) -> list[tuple[Piece, dict[str, Any]]]:
    """Each piece's newest sound record, in order of id."""
    found = []
    keys = scan.keys(records.PIECE) + scan.keys(records.NOTES)
    listed = {records.number_of(key) for key in keys if key not in scan.loose}
    for piece_id in sorted({*map(records.number_of, keys), *(live or ())}):
        key = records.numbered(records.PIECE, piece_id)
        removed = live is not None and piece_id < state["next_id"] and piece_id not in live
        if removed and piece_id not in listed:
            continue
        if versions := scan.records(key):
            record = max(versions, key=lambda record: record.get("revision", 0))
            found.append((records.record_to_piece(piece_id, record), record))
            if key in scan.loose:
                outcome.doubtful.append(piece_id)
        elif live is None or piece_id in live:
            outcome.lost.append((piece_id, ""))
    return found


def _live_ids(scan: PageScan, state: dict[str, Any]) -> set[int] | None:
    """The pieces of a state, if its segments can still say."""
    live: set[int] = set()
    for segment in state["segments"]:
        for value in scan.values(segment_key(segment, IDS)):
            if records.checksum(value) == segment["checksums"].get(IDS):
                live |= set(np.frombuffer(value, "<i8").tolist()) - set(segment["dead"])
    return live if len(live) == state["pieces"] else None
