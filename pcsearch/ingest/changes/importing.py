"""What `add` and `sync` share: from a list of files to the pieces that they hold."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pcsearch.ingest.fields import catalogues
from pcsearch.ingest.files.pairing import pair
from pcsearch.ingest.files.paths import is_audio, is_in
from pcsearch.ingest.files.walking import Presence, walk
from pcsearch.ingest.pipeline.backlog import Backlog
from pcsearch.ingest.pipeline.committing import Committer
from pcsearch.ingest.pipeline.fingerprints import Fingerprints
from pcsearch.ingest.pipeline.planning import plan
from pcsearch.ingest.pipeline.running import Remote, read_and_commit
from pcsearch.ingest.pipeline.tracks import sheet_hash
from pcsearch.ingest.pipeline.workers import Pool
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.matching import Matcher, Matches
from pcsearch.ingest.tracking.rearranging import rearrange
from pcsearch.ingest.tracking.versions import needs_listening, needs_reading
from pcsearch.notes.display import counted, seconds_to_clock
from pcsearch.runtime.aliases import Progress
from pcsearch.runtime.threads import thread_count
from pcsearch.store import Change

#: About how many seconds of sound one core hears in a second.
_LISTENING_SPEED = 50


@dataclass
class Import:
    """`files` says which the user named, and is emptied before the reading starts, to save memory.
    `pairs` gives recordings their transcriptions. `catalogues` wait to be laid on."""

    change: Change
    files: dict[str, bool]
    pairs: dict[str, str]
    presence: Presence
    catalogues: Iterable[str]
    report: Report
    syncing: bool = False
    refresh: bool = False

    def run(self, progress: Progress, remote: Remote) -> None:
        """First pieces go to the files that hold their contents, in one commit. Only then are
        fields given by path, and files read."""
        with contextlib.ExitStack() as stack:
            tasks = stack.enter_context(contextlib.closing(self._plan(self.files, self.report)))
            stale, suspects, placed = tasks.stale, tasks.suspects, set[int]()
            self.files.clear()
            pool = stack.enter_context(remote() if remote and tasks else Pool(thread_count()))
            prints = Fingerprints(self.change, pool, progress)
            if tasks or suspects:
                prints.take(itertools.chain(tasks.paths(), suspects), len(tasks) + len(suspects))
            if prints.paths:
                with self.change.write() as writer:
                    matches = Matcher(writer, prints.held, self.presence, tasks.named).match(
                        prints.paths
                    )
                    placed = rearrange(writer, matches, tasks.named, self.report)
                if matches != Matches():
                    paths = itertools.chain(tasks.paths(), matches.moves, matches.returns)
                    again = self._plan(dict.fromkeys(paths, True), Report())
                    tasks = stack.enter_context(contextlib.closing(again))
                    stale |= tasks.stale
            if self.catalogues:
                with self.change.write() as writer:
                    catalogues.settle(writer, self.catalogues, set(tasks.paths()), self.report)
            if self.report.planned is not None:
                self._foresee(tasks, prints, placed)
            elif tasks:
                committer = Committer(self.change, self.report, placed)
                read_and_commit(tasks, pool, committer, prints, progress)
        if stale and self.syncing and (not self.refresh or self.report.planned is not None):
            self.report.notices.append(_offer(stale))

    def _plan(self, files: dict[str, bool], report: Report) -> Backlog:
        with self.change.read() as snapshot:
            return plan(
                snapshot, files, self.pairs, report, syncing=self.syncing, refresh=self.refresh
            )

    def _foresee(self, tasks: Backlog, prints: Fingerprints, placed: set[int]) -> None:
        """No file is read, so a new one counts as one piece."""
        with self.change.read() as snapshot:
            for task in itertools.chain(tasks.of_notes(), tasks.recordings):
                old = snapshot.find("path", task.path)
                if not old:
                    self.report.count("add", 1, task.path)
                elif old[0].id not in placed:
                    source, paired = old[0].source, bool(task.transcription)
                    seen = prints.recordings.get(task.path)
                    held = (
                        seen[1].source["hash"] if seen else prints.held.get(task.path, ("", ""))[1]
                    )
                    due = needs_reading(source, paired=paired) or (
                        self.refresh and needs_listening(source)
                    )
                    due |= source.get("sheet") != sheet_hash(task.tracks)
                    if held != source.get("hash") or paired or due:
                        self.report.count("update", len(old), task.path)
                    else:
                        self.report.unchanged += len(old)


def find_pairs(
    files: Mapping[str, bool], scopes: Mapping[str, str | None], report: Report
) -> dict[str, str]:
    """Transcriptions for the recordings among `files`, from the folder that their scope names."""
    pairs: dict[str, str] = {}
    for folder in dict.fromkeys(filter(None, scopes.values())):
        ours = {scope for scope, other in scopes.items() if other == folder}
        if recordings := [path for path in files if is_audio(path) and is_in(path, ours)]:
            pairs |= pair(recordings, walk([folder]).files, report.notices)
    return pairs


def _offer(stale: dict[str, float]) -> str:
    seconds = sum(stale.values())
    minutes = max(1, round(seconds / _LISTENING_SPEED / thread_count() / 60))
    cost = counted(minutes, "minute") if minutes < 120 else counted(round(minutes / 60), "hour")
    return (
        f"Older listeners transcribed {counted(len(stale), 'recording')} "
        f"({seconds_to_clock(seconds)} of sound). `pcsearch sync --refresh` listens again, in "
        f"about {cost}, and keeps ids and fields."
    )
