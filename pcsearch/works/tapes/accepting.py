"""Writing the names that were found into the fields of the tapes' own pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from pcsearch import ingest
from pcsearch.errors import PieceNotFoundError
from pcsearch.notes.track_lines import track_to_line
from pcsearch.results import Piece
from pcsearch.store import Store
from pcsearch.works.tapes.tracks import Track, Tracklist

SURE = 0.9
#: The fields that describe the music, and so hold for every performance of it.
WORK_FIELDS = ("title", "composer", "work", "movement", "opus", "catalogue")

Review = Callable[[Tracklist, Track], Track | None]


def accept(
    store: Store, tapes: Iterable[Tracklist], least: float, review: Review | None
) -> list[Piece]:
    """See `Index.accept`."""
    edits = {}
    for tape in tapes:
        if tape.id is None:
            raise PieceNotFoundError(
                f"{tape.path or 'The music'} is not one piece of the store, so it has no fields "
                "to hold names. Add it, and make its tracklist again."
            )
        with store.read() as snapshot:
            piece = snapshot.piece(tape.id)
        corrected = piece.source.get("edits", {})
        if "title" not in corrected and "tracks" not in corrected:
            fields = _fields(tape, least, review)
            if fields := {name: value for name, value in fields.items() if name not in corrected}:
                edits[piece.id] = fields
    return ingest.edit(store, edits) if edits else []


def _fields(tape: Tracklist, least: float, review: Review | None) -> dict[str, Any]:
    sole = tape.sole_piece
    judged = (
        track if track.id and track.confidence >= least else review and review(tape, track)
        for track in ([sole] if sole else tape.music)
    )
    kept = [track for track in judged if isinstance(track, Track)]
    if not kept:
        return {}
    if sole or len(tape.music) == 1:
        own = kept[0].metadata | {"title": kept[0].name}
        return {name: own[name] for name in WORK_FIELDS if name in own}
    return {"tracks": [track_to_line(t.start, t.end, t.credit) for t in kept]}
