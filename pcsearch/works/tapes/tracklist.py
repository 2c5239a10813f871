"""From a tape to its tracks."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Sequence

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.harmony.scan import Scan
from pcsearch.ingest.files.paths import canonical
from pcsearch.ingest.files.walking import walk
from pcsearch.notes import Notes
from pcsearch.notes.bars import bars_between
from pcsearch.query import Pattern, Query
from pcsearch.runtime.aliases import PathLike, Progress
from pcsearch.runtime.threads import Cancel
from pcsearch.search.request import Request
from pcsearch.search.results import answer
from pcsearch.search.searcher import Searcher
from pcsearch.store import Store
from pcsearch.works.sources import Music, ids_of, load
from pcsearch.works.tapes.activity import SHORTEST, music_runs, sounds
from pcsearch.works.tapes.bounds import Stretch, stretches
from pcsearch.works.tapes.spotting import Spot, spot_pieces
from pcsearch.works.tapes.tracks import Track, Tracklist

#: Unknown music of up to so many seconds is searched for whole, and named if a hit is this sure.
EXCERPT, EXCERPT_CONFIDENCE = 45, 0.8
LOST = 4.0  # seconds that a match may lack at each end of a piece that is played whole


def tracklist(
    searcher: Searcher,
    music: Music,
    query: Query,
    progress: Progress = None,
    cancel: Cancel = None,
    without: Sequence[int] = (),
) -> Tracklist:
    """See `Index.tracklist`."""
    if query.note_range or query.time_range:
        raise QueryError("A tracklist is of the whole file, so it takes no notes= or time=.")
    if not len(music.notes):
        raise QueryError("There are no notes to search with.")
    notes, runs = music.notes, music_runs(music.notes)

    def report(second: float, _: list[Spot]) -> None:
        if progress:
            progress(second, music.seconds, music.path)

    tracks: list[Track] = []
    with searcher.request(query, notes[:1], without=[*music.ids, *without]) as (_, request):
        assert request is not None
        scan = Scan(request.corpus, request.allowed, request.shifts, cancel=cancel)
        spots = spot_pieces(scan, notes, runs, report) if len(request.rows) else []
        heard = [
            _track(request, stretch) if stretch.spots else _excerpt(request, notes, stretch, cancel)
            for stretch in stretches(notes, runs, spots)
        ]
    starts = [*(track.start for track in heard), music.seconds]
    for number, (end, start) in enumerate(zip([0, *(t.end for t in heard)], starts, strict=True)):
        if start - end >= SHORTEST or not heard:
            tracks += [Track(*part) for part in sounds(music.loudness, end, start)]
        tracks += heard[number : number + 1]
    rounded = (
        dataclasses.replace(t, start=round(t.start, 2), end=round(min(t.end, music.seconds), 2))
        for t in tracks
    )
    own = music.ids[0] if len(music.ids) == 1 else None
    return Tracklist(music.path, music.seconds, tuple(rounded), own)


def tracklists(
    store: Store, searcher: Searcher, paths: Iterable[PathLike], query: Query, progress: Progress
) -> list[Tracklist]:
    """See `Index.tracklists`."""
    files = walk(map(canonical, paths)).files
    ids, found = [piece_id for path in files for piece_id in ids_of(store, path)], []
    for done, piece_id in enumerate(ids, 1):
        found.append(tracklist(searcher, load(store, piece_id), query, without=ids))
        if progress:
            progress(done, len(ids), found[-1].path)
    return found


def _excerpt(request: Request, notes: Notes, stretch: Stretch, cancel: Cancel) -> Track:
    """A few bars have too few chords to be named by, but may be found note for note."""
    own = notes[slice(*np.searchsorted(notes.onset, [stretch.start, stretch.end]))]
    if len(own) and stretch.end - stretch.start <= EXCERPT:
        query = dataclasses.replace(request.query, top=1, rank="passage")
        pattern = Pattern.from_notes(own)
        asked = Request(
            request.snapshot, request.corpus, query, pattern, request.allowed, cancel, True
        )
        for hit in answer(asked):
            if hit.confidence >= EXCERPT_CONFIDENCE:
                place = hit.start, hit.end
                return _named(request, stretch, hit.id, hit.confidence, hit.shift, place)
    return Track(stretch.start, stretch.end, "unknown")


def _track(request: Request, stretch: Stretch) -> Track:
    best = max(stretch.spots, key=lambda spot: spot.odds)
    times = [path.times[:, 1] for spot in stretch.spots for path in spot.paths]
    place = float(min(t[0] for t in times)), float(max(t[-1] for t in times))
    confidence = 1 / (1 + math.exp(-best.odds))
    return _named(request, stretch, int(request.corpus.id[best.row]), confidence, best.shift, place)


def _named(
    request: Request,
    stretch: Stretch,
    piece_id: int,
    confidence: float,
    shift: int,
    place: tuple[float, float],
) -> Track:
    piece = request.snapshot.piece(piece_id)
    first = place[0] if place[0] > LOST else 0.0
    last = place[1] if place[1] < piece.seconds - LOST else piece.seconds
    return Track(
        *(stretch.start, stretch.end, "piece", piece.id, piece.path, piece.title),
        confidence=min(round(confidence, 4), 0.9999),
        shift=shift,
        bars=bars_between(request.snapshot.notes(piece_id), first, last),
        place=(round(first, 2), round(last, 2)),
        metadata=piece.metadata,
    )
