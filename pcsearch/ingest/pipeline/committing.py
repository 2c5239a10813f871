"""Writing what has been read, in batches. A file's pieces change together or not at all."""

from __future__ import annotations

import time
from collections.abc import Container

from pcsearch.ingest.fields.entries import lay_on
from pcsearch.ingest.pipeline import memory
from pcsearch.ingest.pipeline.tasks import Outcome
from pcsearch.ingest.pipeline.updating import PieceUpdater
from pcsearch.ingest.pipeline.workers import PassingError
from pcsearch.ingest.report import Report
from pcsearch.ingest.tracking.lineage import share_fields
from pcsearch.ingest.tracking.sync_state import SyncState
from pcsearch.ingest.tracking.versions import refusal
from pcsearch.store import Change
from pcsearch.store.segments import CELLS, cells_of

_PIECES_A_PAGE = 32  # whose look-up keys fill one of LMDB's pages
_CELLS_A_PAGE = 2  # take as much memory as a copy of a page, with the hole beside it in the heap


class Committer:
    """Gathers outcomes until they fill a segment, or have waited for `patience` seconds.

    Every decision is made inside the write transaction, as another process may be adding too.

    A file's two look-up keys fall on any of the store's pages of keys, and LMDB holds a copy of
    each page that it changes. The copies count towards a batch, so that it needs no more memory
    in a large store than in a small one.
    """

    def __init__(self, change: Change, report: Report, placed: Container[int]) -> None:
        """The pieces in `placed` are in the report already."""
        self.change, self.patience = change, 20.0
        self._report, self._placed = report, placed
        with change.read() as snapshot:
            self._first_new = snapshot.state["next_id"]
        self._waiting: list[Outcome] = []
        self._cells, self._since = 0, 0.0
        self._key_pages = 0

    def put(self, outcome: Outcome) -> None:
        cells = sum(cells_of(len(tune.prepared)) for tune in outcome.tunes)
        changed_pages = min(2 * len(self._waiting), self._key_pages)
        if self._cells + cells + _CELLS_A_PAGE * changed_pages > CELLS:
            memory.trim()
            self.commit()
        if not self._waiting:
            self._since = time.monotonic()
            with self.change.read() as snapshot:
                self._key_pages = snapshot.state["pieces"] // _PIECES_A_PAGE
        self._waiting.append(outcome)
        self._cells += cells
        self.commit_if_due()

    def commit_if_due(self) -> None:
        if time.monotonic() - self._since >= self.patience:
            self.commit()

    def commit(self) -> None:
        waiting, self._waiting, self._cells = self._waiting, [], 0
        if not waiting:
            return
        with self.change.write() as writer:
            state = SyncState(writer)
            updater = PieceUpdater(writer, state, self._report, self._placed, self._first_new)
            for outcome in waiting:
                path = outcome.path
                if outcome.error is None:
                    state.unreadable.pop(path, None)
                    (outcome.writer or PieceUpdater.write)(updater, outcome)
                    self._report.notices += [f"{path}: {why}" for why in outcome.faults]
                else:
                    self._report.failed.append((path, str(outcome.error)))
                    if outcome.stamp is not None:
                        passing = isinstance(outcome.error, PassingError)
                        state.unreadable[path] = None if passing else refusal(path, outcome.stamp)
                unfinished = outcome.writer and outcome.hash is None
                if path in state.copied and not (unfinished or outcome.error):
                    share_fields(writer, path, state.copied.pop(path))
                if (
                    path in state.promised
                    and not unfinished
                    and (pieces := writer.find("path", path))
                ):
                    lay_on(writer, pieces, state.promised.pop(path))
            state.save()
