"""A large file of incipits, which is read and written section by section.

Unlike other files, it does not change all at once. Until its last section is written, its first
piece has no stamp, so an import that was stopped is taken up again.
"""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pcsearch import readers
from pcsearch.errors import ReadError
from pcsearch.ingest.fields.layers import own_metadata
from pcsearch.ingest.files.paths import suffix_of
from pcsearch.ingest.pipeline import reading
from pcsearch.ingest.pipeline.tasks import KEPT_CHANGING, Outcome, ReadTask, Tune
from pcsearch.ingest.pipeline.updating import PieceUpdater
from pcsearch.ingest.pipeline.workers import PassingError, Pool, no_beat
from pcsearch.readers import sections
from pcsearch.readers.files import path_to_title
from pcsearch.readers.reading import Reading, faults_to_notices, with_faults, with_title
from pcsearch.results import Piece
from pcsearch.store import Change, Writer

#: By suffix, the bytes from which a file is streamed.
_LARGE = dict.fromkeys((".pae", ".txt", ".xml", ".marcxml"), 2**18) | {".gz": 2**14}


def is_streamed(task: ReadTask) -> bool:
    least = _LARGE.get(suffix_of(task.path))
    if least is None or task.size() < least:
        return False
    try:
        return readers.reader_of(Path(task.path)) in sections.SECTION_CHARACTERS
    except ReadError:
        return False


def read_sections(
    task: ReadTask, change: Change, pool: Pool, idle: Callable[[], object]
) -> Iterator[tuple[Outcome, int]]:
    """Outcomes to commit in order, each with the characters that it covers."""
    path, stamp = task.path, task.stamp()
    try:
        source = {"hash": reading.file_hash(no_beat, path)}
        if task.hash == source["hash"] and _is_whole(change, path, task.hash):
            yield Outcome(path, stamp, hash=task.hash), 0
            return
        reader, name = readers.reader_of(Path(path)), path_to_title(Path(path))
        stream, count, faults = Stream(path), 0, []
        work = functools.partial(_read_section, pool)
        for size, found, failed in pool.run(work, sections.sections(Path(path), reader), idle=idle):
            tunes = tuple(
                Tune.of(with_title(one, name, number), source | {"tune": number})
                for number, one in enumerate(found, count + 1)
            )
            count += len(tunes)
            faults += failed
            yield Outcome(path, stamp, tunes, writer=stream.write), size
        if not count:
            with_faults([], faults or [sections.NO_INCIPITS[reader]])
        if task.stamp() != stamp:
            raise PassingError(KEPT_CHANGING)
        notices = faults_to_notices(faults)
        yield Outcome(path, stamp, (), source["hash"], faults=notices, writer=stream.finish), 0
    except ReadError as error:
        yield Outcome(path, stamp, error=error.with_traceback(None)), 0


def _read_section(pool: Pool, section: sections.Section) -> tuple[int, list[Reading], list[str]]:
    return len(section.text), *pool.call(reading.read_section, no_beat, section)


def _is_whole(change: Change, path: str, file_hash: str | None) -> bool:
    with change.read() as snapshot:
        sources = (piece.source for piece in snapshot.each_found("path", path))
        return all(source.get("stamp") and source.get("hash") == file_hash for source in sources)


class Stream:
    """Gives the incipits the ids that they had, and at the end removes those that are gone."""

    def __init__(self, path: str) -> None:
        self._path = path
        #: The ids of the file's pieces that no incipit has claimed yet, last first, by identity.
        self._unclaimed: dict[int, list[int]] = {}
        self._seen = self._first = 0
        self._removed: Counter[str] = Counter()
        self._binned: dict[str, Any] | None = None

    def write(self, updater: PieceUpdater, outcome: Outcome) -> None:
        writer, path = updater.writer, self._path
        if self._binned is None:
            self._binned = updater.binned_tunes(path)
            self._removed.update(t["notes_hash"] for t in updater.state.removed.get(path, ()))
        self._look(writer)
        named = updater.named_fields(path)
        for tune in outcome.tunes:
            source: dict[str, Any] = tune.source | {"stamp": outcome.stamp if self._first else ""}
            if old := self._claim(writer, _identity(tune.metadata, source)):
                updater.renew(old, tune, source, named)
                self._first = self._first or old.id
            elif self._removed[source["notes_hash"]]:
                self._removed[source["notes_hash"]] -= 1
            else:
                new = updater.add(path, tune, source, named, self._binned)
                self._first = self._first or new.id
        self._seen = writer.state["next_id"] - 1

    def finish(self, updater: PieceUpdater, outcome: Outcome) -> None:
        writer = updater.writer
        for identity in list(self._unclaimed):
            while gone := self._claim(writer, identity):
                updater.remove(gone)
        if writer.has(self._first):
            source = writer.piece(self._first).source
            writer.update(self._first, source=source | {"stamp": outcome.stamp})

    def _look(self, writer: Writer) -> None:
        """At first all the file's pieces, and later any that another process has added."""
        found: dict[int, list[int]] = {}
        for piece in writer.each_found("path", self._path, after=self._seen):
            found.setdefault(_identity(own_metadata(piece), piece.source), []).append(piece.id)
        while found:
            identity, ids = found.popitem()
            self._unclaimed[identity] = ids[::-1] + self._unclaimed.get(identity, [])

    def _claim(self, writer: Writer, identity: int) -> Piece | None:
        ids = self._unclaimed.get(identity, ())
        while ids:
            piece_id = self._unclaimed[identity].pop()
            if writer.has(piece_id) and (piece := writer.piece(piece_id)).path == self._path:
                return piece
        return None


def _identity(metadata: dict[str, Any], source: dict[str, Any]) -> int:
    """A record's incipit is known by its number, and one with none by its notes."""
    record = metadata.get("record")
    return hash((record, (record and metadata.get("incipit")) or source.get("notes_hash")))
