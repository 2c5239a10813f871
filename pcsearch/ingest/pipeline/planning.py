"""Which files need reading. Only their stamps are looked at."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from pcsearch import readers
from pcsearch.ingest.pipeline.backlog import Backlog
from pcsearch.ingest.pipeline.tasks import ReadTask
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.notes.display import counted
from pcsearch.store import Snapshot


def plan(
    snapshot: Snapshot,
    files: dict[str, bool],
    pairs: dict[str, str],
    report: Report,
    *,
    syncing: bool,
) -> Backlog:
    """`files` says which the user named. `pairs` gives recordings their transcriptions."""
    followed, tasks = SyncState(snapshot), Backlog()
    transcriptions, removed, unreadable = set(pairs.values()), 0, 0
    for path, named in files.items():
        old = snapshot.find("path", path)
        if not old:
            if path in transcriptions:
                continue
            if path in followed.removed or (not named and followed.in_removed_folder(path)):
                removed += 1
                continue
        source = old[0].source if old else {}
        known_hash = source.get("hash") if source.get("stamp") else None
        task = ReadTask(
            path, known_hash, pairs.get(path) or _earlier_pair(source), named and not syncing
        )
        stamp = task.stamp()
        if old and stamp and all(_fits(piece.source.get("stamp"), stamp, task) for piece in old):
            report.unchanged += len(old)
        elif syncing and stamp and followed.unreadable.get(path) == stamp:
            unreadable += 1
        elif named or old or readers.is_music(Path(path)):
            tasks.append(task)
    if removed and not syncing:
        report.notices.append(
            f"Left out {counted(removed, 'file')} that you removed. Add one by name to get it back."
        )
    if unreadable:
        report.notices.append(
            f"Passed over {counted(unreadable, 'file')} that could not be read before. "
            "`pcsearch add` tries again, and says why."
        )
    return tasks


def _fits(known: str | None, stamp: str, task: ReadTask) -> bool:
    """A recording keeps its notes when its transcription is taken away."""
    return known == stamp or (not task.transcription and (known or "").split(" ")[0] == stamp)


def _earlier_pair(source: dict[str, Any]) -> str | None:
    """A paired recording has two stamps. A copy of it has the notes, but is not itself paired."""
    midi = source.get("transcription")
    return midi if midi and " " in (source.get("stamp") or "") and os.path.isfile(midi) else None
