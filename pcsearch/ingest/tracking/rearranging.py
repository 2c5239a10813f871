"""Moving pieces to the files that hold their contents, out of the bin and into it."""

from __future__ import annotations

import os
from collections.abc import Container
from pathlib import Path
from typing import Any

from pcsearch.ingest.fields.layers import GIVEN, joined, layers_of, own_metadata, with_layers
from pcsearch.ingest.files.paths import stamp_of
from pcsearch.ingest.files.walking import Presence
from pcsearch.ingest.report import Report, left_out_notice
from pcsearch.ingest.tracking.lineage import contents_of, disinherited, is_heir
from pcsearch.ingest.tracking.matching import Matches, pair_by_name
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.results import Piece
from pcsearch.store import Bin, Binned, Writer


def rearrange(writer: Writer, matches: Matches, named: Container[str], report: Report) -> set[int]:
    """Returns the pieces that have a new place. They lose their stamps, so that their files are
    read for the tags and names that they have now, even if this command is stopped first."""
    state, placed = SyncState(writer), set()
    for path, pieces in matches.displaced.items():
        for piece in pieces:
            _unpair(state, writer.remove(piece.id))
        report.count("remove", len(pieces), path)
    for path, pieces in matches.moves.items():
        for piece in pieces:
            _unpair(state, piece)
            placed.add(writer.update(piece.id, path=path, source=_unread(piece.source)).id)
        origin = pieces[0].path
        report.count("move", len(pieces), path, origin)
        if Path(origin).stem in Path(path).stem and os.path.isfile(origin):
            state.copied[origin] = [piece.id for piece in pieces if layers_of(piece, GIVEN)]
    traces = {path: state.removed.get(origin, []) for path, origin in matches.removals.items()}
    same_place = {path for path, back in matches.returns.items() if back[0].piece.path == path}
    for path in {*matches.removals.values(), *matches.moves, *matches.returns} - same_place:
        state.removed.pop(path, None)
    for path, known in traces.items():
        if known and path not in named:
            state.removed[path] = [trace | {"stamp": stamp_of(path)} for trace in known]
            if path not in matches.moves and path not in matches.returns:
                report.notices.append(left_out_notice(path))
    for path, versions in matches.returns.items():
        placed |= {_bring_back(writer, binned, path) for binned in versions}
        report.count("restore", len(versions), path, versions[0].piece.path)
    for path in (*matches.moves, *matches.returns):
        state.promised.pop(path, None)
        state.copied.pop(path, None)
        state.unreadable.pop(path, None)
    state.save()
    return placed


def _bring_back(writer: Writer, binned: Binned, path: str) -> int:
    piece, prepared = binned.piece, Bin(writer).prepare(binned)
    holder = writer.piece(piece.id) if writer.has(piece.id) else None
    if holder and (is_heir(piece) or not is_heir(holder)):
        new = disinherited(piece)
        writer.retire(binned)
        return writer.add(prepared, path, new["metadata"], _unread(new["source"])).id
    if holder:
        version = writer.version(holder.id)
        writer.add(writer.prepare([holder.id])[0], holder.path, **disinherited(holder))
    writer.add(prepared, path, piece.metadata, _unread(piece.source), replacing=piece.id)
    if holder and (left := Bin(writer).get(version)):
        writer.retire(left)
    return piece.id


def _unread(source: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in source.items() if key != "former"} | {"stamp": ""}


def _unpair(state: SyncState, piece: Piece) -> None:
    """Until it changes, its transcription must not go to the next recording of that name."""
    midi, stamps = piece.source.get("transcription"), piece.source.get("stamp", "").split(" ")
    if midi and stamps[1:]:
        state.misnamed[midi] = stamps[1]


def remove_files(writer: Writer, paths: list[str], presence: Presence, report: Report) -> None:
    """Bin the pieces of deleted files. One that was first copied has in effect been moved."""
    files = {path: pieces for path in paths if (pieces := writer.find("path", path))}
    alike: dict[tuple[str, str], list[str]] = {}
    for path, pieces in files.items():
        alike.setdefault(contents_of(pieces[0].source), []).append(path)
    for contents, gone in alike.items():
        others: dict[str, list[Piece]] = {}
        for piece in writer.find(*contents):
            if piece.path and piece.path not in files:
                others.setdefault(piece.path, []).append(piece)
        given = any(layers_of(piece, GIVEN) for path in gone for piece in files[path])
        copies = [
            path
            for path, (first, *_) in others.items()
            if (first.source.get("copy") or (given and not layers_of(first, GIVEN)))
            and not presence.is_gone(path)
        ]
        pairs = pair_by_name(gone, copies)
        for path in gone:
            if path in pairs and _move_to_copy(writer, files[path], others[pairs[path]]):
                report.count("move", len(files[path]), pairs[path], path)
            else:
                for piece in files[path]:
                    writer.remove(piece.id)
            report.count("remove", len(files[path]), path)


def _move_to_copy(writer: Writer, pieces: list[Piece], copies: list[Piece]) -> bool:
    """Unless they are older, hold other notes, or were given other values."""
    twins = {(p.source.get("tune"), p.source.get("notes_hash")): p for p in copies}
    pairs = [(p, twins.get((p.source.get("tune"), p.source.get("notes_hash")))) for p in pieces]
    for piece, twin in pairs:
        if twin is None or twin.id < piece.id:
            return False
        ours, theirs = layers_of(piece, GIVEN), layers_of(twin, GIVEN)
        if joined(ours, theirs) != joined(theirs, ours):
            return False
    for piece, twin in pairs:
        assert twin
        source = piece.source | {
            key: twin.source[key] for key in ("hash", "stamp") if key in twin.source
        }
        layers = joined(layers_of(piece), layers_of(twin))
        writer.remove(twin.id)
        new = with_layers(own_metadata(twin), source | {"former": piece.path}, layers)
        writer.update(piece.id, path=twin.path, **new)
    return True
