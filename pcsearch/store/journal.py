"""What each change found before it, so that it can be undone.

A change is one command, of any number of commits. `change/` number has its name and what it
altered in the settings. `undo/` number id has a piece's earlier record, or nothing for a piece that
was not there; the notes that such a record names are in the store or in the bin. With a version in
place of the id, it has the earlier record of a piece in the bin.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pcsearch.store import records
from pcsearch.store.snapshot import Snapshot

_PAGE = 1000  # entries that are read at a time


class Journal:
    """Records one change. It takes a number at its first entry, so an idle one leaves no trace."""

    def __init__(self, name: str) -> None:
        self.name, self.number = name, 0

    def note(self, writer: Snapshot, subject: bytes, before: dict[str, Any] | None) -> None:
        """`subject` is an id or a version. Only what the change first found counts."""
        if not self._is_open(writer):
            self._put_heading(writer, {})
        key = records.numbered(records.UNDO, self.number) + subject
        writer.transaction.put(key, records.seal(key, before), overwrite=False)

    def note_setting(self, writer: Snapshot, name: str, old: Any, new: Any, *, minor: bool) -> None:
        """Settings are maps. A `minor` one is no reason to record a change."""
        if self._is_open(writer):
            settings = writer.load(records.numbered(records.CHANGE, self.number), _WHAT)["settings"]
        elif minor:
            return
        else:
            settings = {}
        for key in old.keys() | new.keys():
            if key not in old or key not in new or old[key] != new[key]:
                settings.setdefault(name, {}).setdefault(key, [old[key]] if key in old else [])
        self._put_heading(writer, settings)

    def _is_open(self, writer: Snapshot) -> bool:
        return writer.transaction.get(records.numbered(records.CHANGE, self.number)) is not None

    def _put_heading(self, writer: Snapshot, settings: dict[str, Any]) -> None:
        self.number = self.number or max(writer.state["revision"], _last_number(writer)) + 1
        key = records.numbered(records.CHANGE, self.number)
        heading = {"name": self.name, "time": time.time(), "settings": settings}
        writer.transaction.put(key, records.seal(key, heading))


_WHAT = "the record of a change"


@dataclass(frozen=True)
class Recorded:
    """`settings` has each altered key's earlier value in a list, which is empty if it had none."""

    number: int
    name: str
    time: float
    settings: dict[str, dict[str, list[Any]]]

    def entries(self, snapshot: Snapshot) -> Iterator[tuple[bytes, dict[str, Any] | None]]:
        """Each subject and its earlier record. The store may be changed along the way."""
        prefix = records.numbered(records.UNDO, self.number)
        start = prefix
        while page := [k for _, k in zip(range(_PAGE), snapshot.keys(prefix, start), strict=False)]:
            for key in page:
                yield key[len(prefix) :], snapshot.load(key, _WHAT)
            start = page[-1] + b"\0"


def last_change(snapshot: Snapshot) -> Recorded | None:
    if not (number := _last_number(snapshot)):
        return None
    return Recorded(number, **snapshot.load(records.numbered(records.CHANGE, number), _WHAT))


def _last_number(snapshot: Snapshot) -> int:
    cursor = snapshot.transaction.cursor()
    found = cursor.set_range(records.CHANGE + b"\xff") and cursor.prev()
    key = bytes(cursor.key()) if found else b""
    return records.number_of(key) if key.startswith(records.CHANGE) else 0
