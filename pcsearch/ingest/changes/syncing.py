"""Bringing a store up to date with the folders and files that were added to it."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Container, Mapping
from typing import Any

from pcsearch.ingest.changes.importing import Import, find_pairs
from pcsearch.ingest.changes.moving import move_folder
from pcsearch.ingest.files.paths import canonical, spellings
from pcsearch.ingest.files.walking import Presence, walk
from pcsearch.ingest.pipeline.running import Remote
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.rearranging import remove_files
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.notes.display import counted
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.store import Change, Snapshot, Store, Writer
from pcsearch.store.store import rehearsal


def sync(
    store: Store,
    *,
    moved: Mapping[Any, PathLike] | None = None,
    refresh: bool = False,
    dry_run: bool = False,
    progress: Progress = None,
    remote: Remote = None,
) -> Report:
    """See `Index.sync`. Removals come last, so that a moved file finds its pieces."""
    report = Report(planned=[] if dry_run else None)
    with rehearsal(store) if dry_run else contextlib.nullcontext(Change(store, "sync")) as change:
        with change.write() as writer:
            for old, new in (moved or {}).items():
                move_folder(writer, spellings(old), canonical(new), report)
            for folder in SyncState(writer).folders:
                if os.path.isdir(folder) and (real := canonical(folder)) != folder:
                    move_folder(writer, [folder], real, report)  # it left a link behind
        repointed = report.moved
        with change.read() as snapshot:
            state = SyncState(snapshot)
            folders, removed, catalogues = state.folders, state.removed, list(state.catalogues)
            stored, unfollowed = _stored_paths(snapshot, state)
            awaited = [*state.unreadable, *state.promised]

        found = walk(sorted(filter(os.path.isdir, folders)), removed)
        report.failed += found.failed
        presence = Presence(folders.keys() | found.folders)
        report.unchanged += sum(n for path, n in unfollowed.items() if path not in found.files)
        missing = _look_for([*stored, *awaited], stored, found.files, presence)
        seen = {presence.home(path) for path in stored if path in found.files} if missing else set()
        pairs = find_pairs(found.files, folders, report)
        work = Import(
            change, found.files, pairs, presence, catalogues, report, syncing=True, refresh=refresh
        )
        work.run(progress, remote)
        report.unchanged = max(0, report.unchanged - repointed)

        with change.write() as writer:
            state = SyncState(writer)
            for folder in sorted(found.folders - folders.keys()):
                state.folders.setdefault(folder, None)
            _drop(writer, state, missing, presence, seen, report)
            state.save()
    return report


def _stored_paths(snapshot: Snapshot, state: SyncState) -> tuple[Counter[str], Counter[str]]:
    """The number of pieces of each file that is followed, and of each that is not."""
    followed, others = Counter[str](), Counter[str]()
    for piece in snapshot.each_piece():
        if piece.path:
            (followed if state.follows(piece) else others)[piece.path] += 1
    return followed, others


def _look_for(
    paths: list[str], stored: Container[str], files: dict[str, bool], presence: Presence
) -> list[str]:
    """Put among `files` those that no walk came upon, but that are there. Returns the others."""
    for path in paths:
        if path not in files and os.path.isfile(path):
            if not presence.is_gone(path):
                files[path] = True
            elif canonical(path) not in stored:
                files.setdefault(canonical(path), True)
    return [path for path in dict.fromkeys(paths) if path not in files]


def _drop(
    writer: Writer,
    state: SyncState,
    missing: list[str],
    presence: Presence,
    seen: set[str],
    report: Report,
) -> None:
    """Remove the pieces of deleted files. `seen` has the folders that still hold a known file."""
    kept, gone = Counter[str](), []
    for path in missing:
        home = presence.home(path)
        another_drive = home not in seen and os.path.ismount(home)
        if presence.is_gone(path) and not another_drive:
            state.unreadable.pop(path, None)
            state.promised.pop(path, None)
            gone.append(path)
        elif pieces := writer.find("path", path):
            kept[home] += len(pieces)
    remove_files(writer, gone, presence, report)
    report.notices += [
        f"Kept {counted(count, 'piece')} that cannot be reached in {home}. If the folder has "
        "moved, use `pcsearch sync --moved OLD NEW`. If it is gone for good, remove it."
        for home, count in kept.items()
    ]
