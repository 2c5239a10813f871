"""Searching with each of many files."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pcsearch import limits, readers
from pcsearch.errors import QueryError, ReadError
from pcsearch.ingest.files.paths import canonical
from pcsearch.ingest.files.walking import walk
from pcsearch.ingest.pipeline.workers import Beat, Pool
from pcsearch.notes import Notes
from pcsearch.query import parse
from pcsearch.query.files import file_to_notes
from pcsearch.results import Results
from pcsearch.runtime.aliases import PathLike
from pcsearch.runtime.threads import thread_count
from pcsearch.search.searcher import Searcher
from pcsearch.store import Store


def identify(
    store: Store, searcher: Searcher, paths: PathLike | Iterable[PathLike], text: str
) -> Iterator[tuple[str, Results | ReadError]]:
    """See `Index.identify`. Workers read the next files while one is searched with."""
    query = parse(text)
    if query.pattern is not None or query.file is not None or query.like is not None:
        raise QueryError("The files are the music. Give only options and filters, such as top=3.")
    found = walk(map(canonical, [paths] if isinstance(paths, str | os.PathLike) else paths))
    yield from ((path, ReadError(why)) for path, why in found.failed)
    files = [path for path, named in found.files.items() if named or readers.is_music(Path(path))]
    threads = max(1, thread_count() // max(1, len(files)))

    def read(path: str) -> tuple[str, Notes | ReadError]:
        try:
            return path, pool.call(_read, lambda _: None, path, threads)
        except ReadError as error:
            return path, error

    # Transcribing a query gives no sign of progress, so long recordings need more patience.
    with Pool(thread_count(), patience=12) as pool:
        for path, notes in pool.run(read, files):
            if isinstance(notes, ReadError):
                yield path, notes
                continue
            try:
                notes = query.excerpt(notes) if query.note_range or query.time_range else notes
            except QueryError as error:
                yield path, ReadError(error.message)
                continue
            with store.read() as snapshot:
                itself = [piece.id for piece in snapshot.find("path", path)]
            whole = dataclasses.replace(query, note_range=None, time_range=None)
            yield path, searcher.search(whole, notes[: limits.QUERY_NOTES], without=itself)


def _read(_beat: Beat, path: str, threads: int) -> Notes:
    return file_to_notes(Path(path), threads)
