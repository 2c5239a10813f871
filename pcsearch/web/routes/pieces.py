"""The routes that show and play one piece."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pcsearch import limits
from pcsearch.notes import Notes
from pcsearch.notes.track_lines import lines_to_tracks
from pcsearch.remote.wire import notes_to_json
from pcsearch.results import Piece
from pcsearch.web import sound
from pcsearch.web.engraving import svg
from pcsearch.web.engraving.mei import sheet_to_mei
from pcsearch.web.engraving.passage import LEAST_BARS, is_engravable, passage_to_sheet
from pcsearch.web.exchange import number, reply
from pcsearch.web.recordings import Recordings
from pcsearch.web.routes.context import PASSAGE_NOTES, Context

#: A line of a score ends with the bar that brings it to so many chords, or with its sixth bar.
_LINE_CHORDS, _LINE_BARS = 20, 6


class Pieces:
    def __init__(self, context: Context) -> None:
        self.context, self.index = context, context.index
        self.recordings = Recordings()

    def routes(self) -> list[Route]:
        return [
            Route("/api/pieces/{id}", self.piece),
            Route("/api/pieces/{id}/outline", self.outline),
            Route("/api/pieces/{id}/themes", self.themes),
            Route("/api/pieces/{id}/notes", self.notes),
            Route("/api/pieces/{id}/score", self.score),
            Route("/api/pieces/{id}/audio", self.audio),
            Route("/api/pieces/{id}/wav", self.wav),
        ]

    async def piece(self, request: Request) -> Response:
        return reply(await self.context.call(request, "piece", [self.context.piece_id(request)]))

    async def outline(self, request: Request) -> Response:
        piece = self.context.piece_id(request)
        found = await self.context.run(
            request, lambda _: _outline(self.index.piece(piece), self.index.notes(piece))
        )
        return reply(self.context.hide(request, found))

    async def themes(self, request: Request) -> Response:
        return reply(await self.context.call(request, "themes", [self.context.piece_id(request)]))

    async def notes(self, request: Request) -> Response:
        piece, span = self.context.piece_id(request), _span(request)
        run = self.context.run
        return reply(await run(request, lambda _: _passage(self.index.notes(piece), *span)))

    async def score(self, request: Request) -> Response:
        piece, span = self.context.piece_id(request), _span(request)
        focus, least = int(number(request, "note", 0)), int(number(request, "bars", LEAST_BARS))

        def write(_: object) -> str:
            return sheet_to_mei(passage_to_sheet(self.index.notes(piece), *span, focus, least))

        mei = await self.context.run(request, write)
        return Response(await self.context.engrave(mei, svg.BARS), media_type="image/svg+xml")

    async def audio(self, request: Request) -> Response:
        return await self._play(request, sound.as_it_is)

    async def wav(self, request: Request) -> Response:
        return await self._play(request, sound.as_wav)

    async def _play(self, request: Request, form: sound.Form) -> Response:
        piece_id, asked = self.context.piece_id(request), request.headers.get("range", "")

        def work(cancel: Callable[[], bool]) -> Response:
            piece = self.index.piece(piece_id)
            return form(piece, self.recordings.find(piece, cancel), asked)

        return await self.context.run(request, work)


def _span(request: Request) -> tuple[float, float]:
    return number(request, "start", 0), number(request, "end", limits.PIECE_SECONDS + 1)


def _passage(notes: Notes, start: float, end: float) -> dict[str, Any]:
    """The notes that sound from `start` until `end`. If they are too many, `end` comes earlier."""
    later = np.sort(notes.onset[notes.onset > start])
    if len(later) > PASSAGE_NOTES:
        end = min(end, float(later[PASSAGE_NOTES]))
    index = np.flatnonzero((notes.onset < end) & (notes.onset + notes.duration >= start))
    about = {"end": end, "seconds": notes.seconds, "engravable": is_engravable(notes)}
    return notes_to_json(notes[index]) | {"index": index.tolist()} | about


def _outline(piece: Piece, notes: Notes) -> dict[str, Any]:
    """What it takes to lay a piece out before any of its notes are fetched."""
    return {
        "start": piece.start,
        "end": piece.seconds,
        "pitches": [int(notes.pitch.min(initial=127)), int(notes.pitch.max(initial=0))],
        "lines": _lines(notes) if is_engravable(notes) else [],
        "tracks": lines_to_tracks(piece.metadata.get("tracks", [])),
    }


def _lines(notes: Notes) -> list[tuple[float, int]]:
    """The second and the bar at which each line of a score starts."""
    assert notes.bar is not None and notes.beat is not None
    onsets, first = np.unique(notes.onset, return_index=True)
    bar, beat = notes.bar[first], notes.beat[first]
    starts = np.flatnonzero(np.r_[True, (np.diff(bar) != 0) | (np.diff(beat) < 0)])[: len(bar)]
    lines: list[tuple[float, int]] = []
    bars = opening = 0
    for start in starts.tolist():
        if not lines or bars == _LINE_BARS or start - opening >= _LINE_CHORDS:
            lines.append((float(onsets[start]), int(bar[start])))
            bars, opening = 0, start
        bars += 1
    return lines
