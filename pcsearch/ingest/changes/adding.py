"""Adding files, folders, exports and notes held in memory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.changes.importing import Import, find_pairs
from pcsearch.ingest.fields import catalogues
from pcsearch.ingest.fields.layers import relayered
from pcsearch.ingest.fields.patterns import (
    compile_pattern,
    fields_by_pattern,
    fields_for,
    path_to_fields,
)
from pcsearch.ingest.files.paths import canonical, is_audio, is_in, suffix_of
from pcsearch.ingest.files.walking import Presence, Walk, walk
from pcsearch.ingest.pipeline.reading import notes_hash
from pcsearch.ingest.pipeline.running import Remote
from pcsearch.ingest.report import Report, left_out_notice
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.ingest.transfer import jsonl
from pcsearch.notes import Notes
from pcsearch.notes.display import counted
from pcsearch.results import Piece
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.store import Change, Store, Writer, prepare


def add(
    store: Store,
    paths: Iterable[PathLike],
    *,
    catalogue: PathLike | None = None,
    transcriptions: PathLike | None = None,
    pattern: str | None = None,
    progress: Progress = None,
    remote: Remote = None,
) -> Report:
    """See `Index.add`."""
    report, named = Report(), list(dict.fromkeys(map(canonical, paths)))
    exports = [p for p in named if suffix_of(p) in jsonl.SUFFIXES and not os.path.isdir(p)]
    named = [path for path in named if path not in exports]
    listed = {} if catalogue is None else catalogues.load(catalogue, named)
    midi_folder = None if transcriptions is None else canonical(transcriptions)
    if midi_folder and not os.path.isdir(midi_folder):
        raise ReadError(f"{midi_folder} is not a folder. Name the folder of the MIDI files.")
    if pattern:
        compile_pattern(pattern)

    change = Change(store, "add")
    with change.read() as snapshot:
        left_out = SyncState(snapshot).removed.keys() - set(named)
    found = walk(named, left_out)
    report.failed += found.failed + found.unused_sheets
    named = list(dict.fromkeys([*named, *filter(found.files.get, found.files)]))  # by cue sheets
    report.notices += map(left_out_notice, found.left_out)
    with change.write() as writer:  # first, so that `sync` too can finish an interrupted import
        state = SyncState(writer)
        _follow(writer, state, named, found, midi_folder)
        state.catalogues.update(listed)
        repatterned = 0 if pattern is None else _set_pattern(writer, state, named, pattern)
        state.save()
        folders = state.folders
    for path in exports:
        jsonl.restore(change, path, report, progress)
    scopes = folders | dict.fromkeys(named if midi_folder else (), midi_folder)
    pairs = find_pairs(found.files, scopes, report)
    if midi_folder and (alone := sum(is_audio(p) and p not in pairs for p in found.files)):
        report.notices.append(f"{midi_folder} has no MIDI file for {counted(alone, 'recording')}.")
    if pattern and (unfit := [p for p in found.files if not path_to_fields(p, pattern)]):
        report.notices.append(
            f"The pattern does not fit {counted(len(unfit), 'file')}, such as {unfit[0]}"
        )
    Import(change, found.files, pairs, Presence(folders), list(listed), report).run(
        progress, remote
    )
    repatterned = min(repatterned, report.unchanged)
    report.updated, report.unchanged = report.updated + repatterned, report.unchanged - repatterned
    report.notices += [
        f"Passed over {counted(count, f'{kind.name} file')}. {kind.advice}"
        for kind, count in found.unread.most_common()
    ]
    if named and report == Report():
        report.notices.append("No music was found there. pcsearch reads MIDI, scores and audio.")
    return report


def _follow(
    writer: Writer, state: SyncState, named: list[str], found: Walk, midi_folder: str | None
) -> None:
    """Note the folders, and let what is named come back if it was removed."""
    for folder in sorted(found.folders):
        state.folders[folder] = midi_folder or state.folders.get(folder)
    for path in named:
        if state.imported and path not in found.folders:
            state.adopted[path] = True
        if state.removed.pop(path, None):
            for piece in writer.find("path", path):  # the tunes that were left: read it again
                writer.update(piece.id, source=piece.source | {"stamp": ""})


def _set_pattern(writer: Writer, state: SyncState, named: list[str], pattern: str) -> int:
    """For the files to come, and the pieces that are there. Returns how many of those change."""
    scopes, changed = set(named), 0
    for path in [path for path in state.patterns if is_in(path, scopes)]:
        del state.patterns[path]
    state.patterns.update(dict.fromkeys(named, pattern))
    for piece in [piece for piece in writer.each_piece() if is_in(piece.path, scopes)]:
        fields = fields_for(piece.source, fields_by_pattern(piece.path, state.patterns))
        new = writer.update(piece.id, **relayered(piece, {"pattern": fields}))
        changed += new.metadata != piece.metadata
    return changed


def add_notes(
    store: Store, notes: Notes, *, title: str, metadata: Mapping[str, Any] | None = None
) -> Piece:
    """See `Index.add_notes`."""
    if not isinstance(notes, Notes):
        raise ReadError("Give the notes as pcsearch.Notes, such as Notes.of([60, 62, 64]).")
    if not len(notes):
        raise ReadError("A piece needs at least one note.")
    notes = Notes.of(**notes.columns(), notated=notes.notated)
    kind = "score" if notes.notated else "midi"
    fields = jsonl.check_plain({"kind": kind, **(metadata or {}), "title": str(title)})
    digest, prepared = notes_hash(notes), prepare(notes)
    source = {"reader": "memory", "version": 1, "hash": digest, "notes_hash": digest}
    source["noisy"] = notes.confidence is not None
    with Change(store, "add").write() as writer:
        return writer.add(prepared, "", fields, source)
