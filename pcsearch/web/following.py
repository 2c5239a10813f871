"""Adds some folders on a thread, and then keeps the store abreast of them."""

from __future__ import annotations

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pcsearch.errors import CancelledError, PcsearchError
from pcsearch.index import Index
from pcsearch.ingest import Report
from pcsearch.ingest.files.paths import canonical
from pcsearch.ingest.files.walking import walk

#: The least time between two looks at the folders.
PAUSE_SECONDS = 3.0
#: Large folders are looked at so seldom that looking takes this share of the time.
_LOOKING_SHARE = 0.02
_TOLD = 100
_FAILED_BEFORE = "could not be read before"


class Follower:
    """Use it in a `with` block. What has been read is kept when the block ends."""

    def __init__(self, index: Index, folders: Sequence[Path]) -> None:
        self._index, self._folders = index, list(map(canonical, folders))
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="pcsearch-follow")
        self._progress: dict[str, Any] = {"busy": True, "share": None, "file": ""}
        self._problems: list[str] = []
        self._failed: dict[tuple[str, int, int], str] = {}

    def __enter__(self) -> Follower:
        self._thread.start()
        threading.Thread(target=self._warm_up, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def to_json(self, *, local: bool) -> dict[str, Any]:
        """Problems name paths, so only a `local` client is told more than their number."""
        problems = self._problems
        told = {"problem_count": len(problems), "problems": problems[:_TOLD] if local else []}
        return self._progress | told

    def _follow(self) -> None:
        index, show = self._index, self._show
        done = seen = self._look()
        self._run(lambda: index.add(*self._folders, progress=show), self._sync)
        pause = PAUSE_SECONDS
        while not self._stop.wait(pause):
            began, before, seen = time.monotonic(), seen, self._look()
            pause = max(PAUSE_SECONDS, (time.monotonic() - began) / _LOOKING_SHARE)
            if done != seen == before:  # a file that is being copied has come to rest
                done = seen
                self._run(self._sync)

    def _warm_up(self) -> None:
        """That takes some music, and must not keep the page waiting."""
        with contextlib.suppress(PcsearchError):
            while not len(self._index):
                if self._stop.wait(0.5):
                    return
            self._index.browse(limit=0)
            self._index.warm_up()

    def _sync(self) -> Report:
        return self._index.sync(progress=self._show)

    def _look(self) -> int:
        """A number that is another whenever a file of music comes, goes or changes."""
        return hash(frozenset(map(_stamp, walk(filter(os.path.exists, self._folders)).files)))

    def _run(self, *steps: Callable[[], Report]) -> None:
        self._progress = {"busy": True, "share": None, "file": ""}
        problems: list[str] = []
        # A file that failed is not tried again until it changes, so its cause is remembered.
        self._failed = {file: why for file, why in self._failed.items() if file == _stamp(file[0])}
        try:
            for step in steps:
                report = step()
                self._failed |= {_stamp(path): why for path, why in report.failed}
                problems += [notice for notice in report.notices if _FAILED_BEFORE not in notice]
        except CancelledError:
            return
        except (PcsearchError, OSError) as error:
            problems.insert(0, str(error))
        except Exception:
            logging.getLogger("pcsearch").exception("Adding failed.")
            problems.insert(0, "Adding failed. The server's log has the cause.")
        self._problems = [
            *dict.fromkeys(problems),
            *(f"{f[0]}: {why}" for f, why in self._failed.items()),
        ]
        self._progress = {"busy": False, "share": None, "file": ""}

    def _show(self, done: float, total: float, path: str) -> None:
        if self._stop.is_set():
            raise CancelledError("The server has stopped.")
        share = done / total if total else None
        self._progress = {"busy": True, "share": share, "file": os.path.basename(path)}


def _stamp(path: str) -> tuple[str, int, int]:
    try:
        status = os.stat(path)
    except OSError:
        return path, -1, -1
    return path, status.st_size, status.st_mtime_ns
