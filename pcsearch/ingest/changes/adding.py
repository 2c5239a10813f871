"""Adding files, folders, exports and notes held in memory."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Mapping
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.fields import catalogues
from pcsearch.ingest.files.pairing import pair
from pcsearch.ingest.files.paths import ancestors_in, canonical, is_audio, suffix_of
from pcsearch.ingest.files.walking import Presence, Walk, walk
from pcsearch.ingest.pipeline.backlog import Backlog
from pcsearch.ingest.pipeline.planning import plan
from pcsearch.ingest.pipeline.reading import notes_hash
from pcsearch.ingest.pipeline.running import Remote, ingest
from pcsearch.ingest.report import Report, left_out_notice
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.ingest.transfer import jsonl
from pcsearch.notes import Notes
from pcsearch.notes.display import counted
from pcsearch.results import Piece
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.store import Store, Writer, prepare


def add(
    store: Store,
    paths: Iterable[PathLike],
    *,
    catalogue: PathLike | None = None,
    transcriptions: PathLike | None = None,
    progress: Progress = None,
    remote: Remote = None,
) -> Report:
    """See `Index.add`."""
    report, named = Report(), list(dict.fromkeys(map(canonical, paths)))
    listed = None if catalogue is None else catalogues.load(catalogue)
    midi_folder = None if transcriptions is None else canonical(transcriptions)
    if midi_folder and not os.path.isdir(midi_folder):
        raise ReadError(f"{midi_folder} is not a folder. Name the folder of the MIDI files.")
    exports = [p for p in named if suffix_of(p) in jsonl.SUFFIXES and not os.path.isdir(p)]
    named = [path for path in named if path not in exports]

    tasks, presence = _survey(store, named, midi_folder, report)
    with contextlib.closing(tasks):
        ingest(store, tasks, presence, report, progress, remote)
        written = tasks.paths() if listed else set()
    for path in exports:
        jsonl.restore(store, path, report, progress)
    if listed:
        catalogues.apply(store, listed, set(named), report, written)
    if named and report == Report():
        report.notices.append("No music was found there. pcsearch reads MIDI, scores and audio.")
    return report


def _survey(
    store: Store, named: list[str], midi_folder: str | None, report: Report
) -> tuple[Backlog, Presence]:
    """What there is to read. The list of all files is let go before the reading starts."""
    with store.read() as snapshot:
        left_out = SyncState(snapshot).removed.keys() - set(named)
    found = walk(named, left_out)
    report.failed += found.failed
    report.notices += map(left_out_notice, found.left_out)
    with store.write() as writer:  # first, so that `sync` too can finish an interrupted import
        folders = _follow(writer, named, found, midi_folder)
    pairs = find_pairs(
        found.files, folders | dict.fromkeys(named if midi_folder else (), midi_folder), report
    )
    if midi_folder and (alone := sum(is_audio(p) and p not in pairs for p in found.files)):
        report.notices.append(f"{midi_folder} has no MIDI file for {counted(alone, 'recording')}.")
    with store.read() as snapshot:
        return plan(snapshot, found.files, pairs, report, syncing=False), Presence(folders)


def find_pairs(
    files: Mapping[str, bool], scopes: Mapping[str, str | None], report: Report
) -> dict[str, str]:
    """Transcriptions for the recordings among `files`, from the folder that their scope names."""
    pairs: dict[str, str] = {}
    for folder in dict.fromkeys(filter(None, scopes.values())):
        ours = {scope for scope, other in scopes.items() if other == folder}
        recordings = [p for p in files if is_audio(p) and (p in ours or any(ancestors_in(p, ours)))]
        if recordings:
            pairs |= pair(recordings, walk([folder]).files, report.notices)
    return pairs


def _follow(
    writer: Writer, named: list[str], found: Walk, midi_folder: str | None
) -> dict[str, str | None]:
    """Note the folders, and let what is named come back if it was removed."""
    followed = SyncState(writer)
    for folder in sorted(found.folders):
        followed.folders[folder] = midi_folder or followed.folders.get(folder)
    for path in named:
        if followed.removed.pop(path, None):
            for piece in writer.find("path", path):  # the tunes that were left: read it again
                writer.update(piece.id, source=piece.source | {"stamp": ""})
    followed.save()
    return followed.folders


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
    with store.write() as writer:
        return writer.add(prepared, "", fields, source)
