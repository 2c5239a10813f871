"""Which files need reading. Only their stamps are looked at."""

from __future__ import annotations

import itertools
import os
from collections import Counter
from pathlib import Path
from typing import Any

from pcsearch import readers
from pcsearch.ingest.files.cue_sheets import CueSheets
from pcsearch.ingest.files.paths import is_audio, stamp_of
from pcsearch.ingest.pipeline.backlog import Backlog
from pcsearch.ingest.pipeline.tasks import ReadTask
from pcsearch.ingest.pipeline.tracks import sheet_hash
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking import versions
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.notes.display import counted
from pcsearch.store import Bin, Snapshot


def plan(
    snapshot: Snapshot,
    files: dict[str, bool],
    pairs: dict[str, str],
    report: Report,
    *,
    syncing: bool,
    refresh: bool = False,
) -> Backlog:
    """`files` says which the user named. `pairs` gives recordings their transcriptions."""
    state, tasks, sheets = SyncState(snapshot), Backlog(), CueSheets()
    transcriptions, removed, unreadable = set(pairs.values()), 0, 0
    for path, named in files.items():
        pieces = snapshot.each_found("path", path)  # a file may have a million
        old = next(pieces, None)
        if not old:
            if path in transcriptions:
                continue
            if path in state.removed or (not named and state.in_removed_folder(path)):
                removed += 1
                if _is_suspect(snapshot, path, state.removed.get(path)):
                    tasks.suspects.append(path)
                continue
        source = old.source if old else {}
        midi = _transcription(pairs.get(path), source, state)
        outdated = bool(old) and versions.needs_reading(source, paired=bool(midi))
        stale = not midi and versions.needs_listening(source)
        if stale and old:
            tasks.stale[source.get("sound_hash", path)] = source.get("seconds", old.seconds)
        known_hash = source.get("hash") if source.get("stamp") and not outdated else None
        tracks = sheets.tracks(path) if is_audio(path) else ()
        task = ReadTask(path, known_hash, midi, named and not syncing, refresh, tracks)
        due = outdated or (stale and refresh) or source.get("sheet") != sheet_hash(tracks)
        stamp = task.stamp()
        stamps = Counter(
            p.source.get("stamp") for p in itertools.chain([old] if old else (), pieces)
        )
        if old and stamp and not due and all(_fits(known, stamp, task) for known in stamps):
            report.unchanged += stamps.total()
        elif (
            syncing
            and stamp
            and path in state.unreadable
            and state.unreadable[path] == versions.refusal(path, stamp)
        ):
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


def _transcription(midi: str | None, source: dict[str, Any], state: SyncState) -> str | None:
    """A paired recording has two stamps. A copy of it has the notes, but is not itself paired."""
    own = source.get("transcription")
    if midi and midi != own and midi in state.misnamed and state.misnamed[midi] == stamp_of(midi):
        midi = None
    return midi or (
        own if own and " " in (source.get("stamp") or "") and os.path.isfile(own) else None
    )


def _is_suspect(snapshot: Snapshot, path: str, traces: list[dict[str, Any]] | None) -> bool:
    """Whether a removed file has changed, or is a book with other tunes in the bin."""
    if not traces:
        return False
    if (known := traces[-1].get("stamp")) and known.split(" ")[0] != stamp_of(path):
        return True
    out = {trace["notes_hash"] for trace in traces}
    sources = (binned.piece.source for binned in Bin(snapshot).find("path", path))
    return any("tune" in source and source.get("notes_hash") not in out for source in sources)
