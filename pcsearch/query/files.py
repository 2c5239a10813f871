"""The music of a query's `file:`."""

from __future__ import annotations

import os
from pathlib import Path

from pcsearch.errors import QueryError, ReadError
from pcsearch.notes import Notes
from pcsearch.query.parser import parse
from pcsearch.query.query import Query
from pcsearch.runtime.threads import thread_count


def music_of(query: str | Query) -> Notes:
    """All the notes of the query's file. The search itself applies `notes=` and `time=`."""
    query = parse(query) if isinstance(query, str) else query
    if query.file is None:
        raise QueryError('The query names no file. Name one with file:"tune.mid".')
    try:
        return file_to_notes(Path(os.path.expanduser(query.file)), thread_count())
    except ReadError as error:
        raise type(error)(f"{query.file}: {error}") from None


def file_to_notes(path: Path, threads: int = 1) -> Notes:
    """A file as a query: a recording of one voice is a single line, and tunes are not mixed."""
    from pcsearch import readers

    if path.suffix.lower() in readers.AUDIO_SUFFIXES:
        from pcsearch.readers.audio import read_query

        return read_query(path, threads=threads)
    readings = readers.read(path)
    if (count := len(readings) + len(readings[0].faults)) > 1:
        raise ReadError(
            f"The file holds {count:,} tunes, and a query is one. Save the tune in a file "
            "of its own, or add this file and search with like: and the tune's id."
        )
    return readings[0].notes
