"""Bringing a store up to date with the folders and files that were added to it."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.ingest.changes.adding import find_pairs
from pcsearch.ingest.fields.layers import own_metadata, with_catalogue
from pcsearch.ingest.files.paths import canonical, is_within, spellings
from pcsearch.ingest.files.walking import Presence, walk
from pcsearch.ingest.pipeline.planning import plan
from pcsearch.ingest.pipeline.running import Remote, ingest
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.notes.display import counted
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.store import Store, Writer


def sync(
    store: Store,
    *,
    moved: Mapping[Any, PathLike] | None = None,
    progress: Progress = None,
    remote: Remote = None,
) -> Report:
    """See `Index.sync`. Removals come last, so that a moved file finds its pieces."""
    report = Report()
    with store.write() as writer:
        for old, new in (moved or {}).items():
            _move(writer, spellings(old), canonical(new), report)
        for folder in SyncState(writer).folders:
            if os.path.isdir(folder) and (real := canonical(folder)) != folder:
                _move(writer, [folder], real, report)  # it moved, and left a link behind
    repointed = report.moved
    with store.read() as snapshot:
        followed = SyncState(snapshot)
        folders, unreadable, removed = followed.tables()
        stored = Counter(piece.path for piece in snapshot.pieces() if piece.path)

    found = walk(sorted(filter(os.path.isdir, folders)), removed)
    report.failed += found.failed
    presence = Presence(folders.keys() | found.folders)
    missing = []
    for path in [*stored, *unreadable]:
        if path not in found.files:
            if os.path.isfile(path) and not presence.is_gone(path):
                found.files[path] = True
            elif os.path.isfile(path) and canonical(path) not in stored:
                found.files.setdefault(canonical(path), True)
            if path not in found.files:
                missing.append(path)
    pairs = find_pairs(found.files, folders, report)
    with store.read() as snapshot:
        tasks = plan(snapshot, found.files, pairs, report, syncing=True)
    with contextlib.closing(tasks):
        ingest(store, tasks, presence, report, progress, remote)
    report.unchanged = max(0, report.unchanged - repointed)

    with store.write() as writer:
        followed = SyncState(writer)
        for folder in sorted(found.folders - folders.keys()):
            followed.folders.setdefault(folder, None)
        seen = {presence.home(path) for path in stored if path in found.files} if missing else set()
        _drop(writer, followed, missing, presence, seen, report)
        followed.save()
    return report


def _drop(
    writer: Writer,
    followed: SyncState,
    missing: list[str],
    presence: Presence,
    seen: set[str],
    report: Report,
) -> None:
    """Remove the pieces of deleted files. `seen` has the folders that still hold a known file."""
    kept = Counter[str]()
    for path in dict.fromkeys(missing):
        home, pieces = presence.home(path), writer.find("path", path)
        another_drive = home not in seen and os.path.ismount(home)
        if presence.is_gone(path) and not another_drive:
            followed.unreadable.pop(path, None)
            for piece in pieces:
                writer.remove(piece.id)
            report.removed += len(pieces)
        elif pieces:
            kept[home] += len(pieces)
    report.notices += [
        f"Kept {counted(count, 'piece')} that cannot be reached in {home}. If the folder has "
        "moved, use `pcsearch sync --moved OLD NEW`. If it is gone for good, remove it."
        for home, count in kept.items()
    ]


def _move(writer: Writer, olds: list[str], new: str, report: Report) -> None:
    """Point all that lay at or below the old path at the new."""
    if not os.path.exists(new):
        raise ReadError(f"{new} does not exist. Name the old place first, and then the new.")
    followed, pieces = SyncState(writer), writer.pieces()
    known = [piece.path for piece in pieces] + [path for t in followed.tables() for path in t]
    known += filter(None, followed.folders.values())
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
        path, source = repoint(piece.path), writer.piece(piece.id).source
        listed = source.get("catalogue", {})
        if twin := there.pop((path, source.get("tune")), None):  # the new place was added too
            listed = listed | writer.remove(twin.id).source.get("catalogue", {})
        writer.update(piece.id, path=path, **with_catalogue(own_metadata(piece), source, listed))
    report.moved += len(going)
    for table in followed.tables():
        table.update({repoint(path): table.pop(path) for path in list(table)})
    for folder, midi_folder in followed.folders.items():
        followed.folders[folder] = midi_folder and repoint(midi_folder)
    if os.path.isdir(new) and any(is_within(old, folder) for folder in followed.folders):
        followed.folders.setdefault(new, None)
    followed.save()
