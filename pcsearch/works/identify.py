"""Searching with each of many files."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pcsearch import limits, readers
from pcsearch.errors import QueryError, ReadError
from pcsearch.ingest.files.paths import canonical
from pcsearch.ingest.files.walking import walk
from pcsearch.ingest.pipeline.heard import hear
from pcsearch.ingest.pipeline.reading import transcribe
from pcsearch.ingest.pipeline.workers import Beat, Pool, no_beat
from pcsearch.notes import Notes
from pcsearch.query import Query, parse
from pcsearch.query.files import file_to_notes
from pcsearch.results import Hit, Results
from pcsearch.runtime.aliases import PathLike
from pcsearch.runtime.threads import thread_count
from pcsearch.search.searcher import Searcher
from pcsearch.store import Store
from pcsearch.works.sources import Music, ids_of, is_recording
from pcsearch.works.tapes.tracks import Track, Tracklist

#: A shorter recording may be a hum, which is heard again as a query. A longer may be a tape.
CLIP_SECONDS, TAPE_SECONDS = 30, 120


@dataclass(frozen=True)
class Identified(Results):
    """`times` has each hit's start and end in the file's own seconds.

    If the file is a tape of several pieces, it has a `tracklist`, and a hit for each named track.
    """

    times: tuple[tuple[float, float], ...] = ()
    tracklist: Tracklist | None = None

    def to_json(self) -> dict[str, Any]:
        data = {key: value for key, value in super().to_json().items() if key != "tracklist"}
        return data | ({"tracks": self.tracklist.to_json()["tracks"]} if self.tracklist else {})


def options_only(text: str) -> Query:
    query = parse(text)
    if query.pattern is not None or query.file is not None or query.like is not None:
        raise QueryError("The files are the music. Give only options and filters, such as top=3.")
    return query


def identify(
    store: Store, searcher: Searcher, paths: PathLike | Iterable[PathLike], text: str
) -> Iterator[tuple[str, Identified | ReadError]]:
    """See `Index.identify`. Workers read the next files while one is searched with."""
    query = options_only(text)
    found = walk(map(canonical, [paths] if isinstance(paths, str | os.PathLike) else paths))
    yield from ((path, ReadError(why)) for path, why in found.failed)
    files = [path for path, named in found.files.items() if named or readers.is_music(Path(path))]
    threads = max(1, thread_count() // max(1, len(files)))

    def read(path: str) -> tuple[str, Music | ReadError]:
        try:
            return path, _music(store, pool, path, threads)
        except ReadError as error:
            return path, error

    with Pool(thread_count()) as pool:
        for path, music in pool.run(read, files):
            yield path, music if isinstance(music, ReadError) else _answer(searcher, music, query)


def _music(store: Store, pool: Pool, path: str, threads: int) -> Music:
    own = ids_of(store, path)
    if is_recording(Path(path)):
        found = hear(store, Path(path), lambda: pool.call(transcribe, no_beat, path, threads))
        if (music := Music.of(found, path, own)).seconds > CLIP_SECONDS:
            return music
    notes = pool.call(_read, no_beat, path, threads)
    return Music(notes, notes.seconds, path, own)


def _read(_beat: Beat, path: str, threads: int) -> Notes:
    return file_to_notes(Path(path), threads)


def _answer(searcher: Searcher, music: Music, query: Query) -> Identified | ReadError:
    notes = music.notes
    if query.note_range or query.time_range:
        try:
            notes = query.excerpt(notes)
        except QueryError as error:
            return ReadError(error.message)
    elif music.seconds > TAPE_SECONDS and not notes.notated and query.rank == "auto":
        from pcsearch.works.tapes.tracklist import tracklist

        tape = tracklist(searcher, music, query)
        if tape.named and tape.sole_piece is None:
            hits = tuple(map(_track_to_hit, tape.named))
            times = tuple((track.start, track.end) for track in tape.named)
            return Identified(hits, "tracklist", True, 1, "match", times=times, tracklist=tape)
    whole = dataclasses.replace(query, note_range=None, time_range=None)
    results = searcher.search(whole, notes[: limits.QUERY_NOTES], without=music.ids)
    return Identified(**vars(results), times=tuple(_times(hit, notes) for hit in results))


def _times(hit: Hit, notes: Notes) -> tuple[float, float]:
    which = [ours for ours, _ in hit.matches if ours < len(notes)]
    matched = notes[np.array(which)] if which else notes
    return float(matched.onset.min()), round(matched.seconds, 3)


def _track_to_hit(track: Track) -> Hit:
    assert track.id and track.place and track.shift is not None
    odds = math.log(track.confidence / max(1 - track.confidence, 1e-4))
    return Hit(
        *(track.id, track.path or "", track.name, odds, track.confidence, track.shift),
        start=track.place[0],
        end=track.place[1],
        bar=track.bars[0] if track.bars else None,
        metadata=track.metadata,
        channel="harmony",
    )
