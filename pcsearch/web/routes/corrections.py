"""The routes that correct a piece's fields, or find names for it that can then be kept."""

from __future__ import annotations

import math
from collections.abc import Callable

import anyio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pcsearch.index import Index
from pcsearch.remote.errors import ParameterError, RequestError
from pcsearch.remote.service import bind
from pcsearch.web.exchange import ForbiddenError, query_parameters, reply
from pcsearch.web.routes.context import Context
from pcsearch.works.tapes.tracks import Track, Tracklist

_REMEMBERED = 20


class Corrections:
    def __init__(self, context: Context) -> None:
        self.context, self.index = context, context.index
        self._writing = anyio.Lock()
        self._tracklists: dict[int, Tracklist] = {}
        #: The piece that was last corrected, and the store's revision just after.
        self._last: tuple[int, int] | None = None

    def routes(self) -> list[Route]:
        return [
            Route("/api/pieces/{id}/tracks", self.tracks),
            Route("/api/pieces/{id}/accept", self.accept, methods=["POST"]),
            Route("/api/pieces/{id}/edit", self.edit, methods=["POST"]),
            Route("/api/pieces/{id}/undo", self.undo, methods=["POST"]),
        ]

    async def tracks(self, request: Request) -> Response:
        piece = self.context.piece_id(request)
        if not isinstance(self.index, Index):
            raise RequestError("A track list is made from one store. Serve this one by itself.")
        found = await self.context.run(request, lambda c: self.index.tracklist(piece, cancel=c))
        self._tracklists = dict(list(self._tracklists.items())[-_REMEMBERED:]) | {piece: found}
        listed = found.to_json()
        for item, track in zip(listed["tracks"], found.tracks, strict=True):
            item["label"] = track.label
        return reply(self.context.hide(request, listed))

    async def accept(self, request: Request) -> Response:
        piece = self._writable_id(request)
        if not isinstance(keep := (await query_parameters(request)).get("keep"), list):
            raise ParameterError("accept needs keep to be a list of the tracks' places, from 0.")
        if (tape := self._tracklists.get(piece)) is None:
            raise ParameterError("Ask for the piece's tracks first.")
        kept = [track for number, track in enumerate(tape.tracks) if number in keep and track.id]

        def review(_: Tracklist, track: Track) -> Track | None:
            """Of a file that is all one piece, only the surest track is asked about."""
            return track if track in kept or (kept and tape.sole_piece) else None

        def write() -> None:
            if not self.index.accept([tape], confidence=math.inf, review=review):
                raise RequestError(
                    "Nothing was changed. Tick a name; or, if the title or the tracks have been "
                    "corrected before, change them among the fields."
                )

        return await self._correct(request, piece, write)

    async def edit(self, request: Request) -> Response:
        piece = self._writable_id(request)
        (fields,) = bind("edit", {"fields": (dict, ...)}, await query_parameters(request))
        return await self._correct(request, piece, lambda: self.index.edit(piece, fields))

    async def undo(self, request: Request) -> Response:
        piece = self._writable_id(request)

        def write(_: object) -> None:
            # `Index.undo` reverses the last change, whoever made it.
            if self._last != (piece, self.index.info()["revision"]):
                raise RequestError("The store has changed since. Correct the fields again instead.")
            self._last = None
            self.index.undo()

        async with self._writing:
            await self.context.service.run(write)
        return reply(await self.context.call(request, "piece", [piece]))

    async def _correct(self, request: Request, piece: int, write: Callable[[], object]) -> Response:
        def work(_: object) -> None:
            before, revision = self.index.piece(piece), self.index.info()["revision"]
            write()
            self._last = (piece, revision + 1) if self.index.piece(piece) != before else None

        async with self._writing:
            await self.context.service.run(work)
        return reply(await self.context.call(request, "piece", [piece]))

    def _writable_id(self, request: Request) -> int:
        if not self.context.site.writable:
            raise ForbiddenError("This server only reads. Start it with --edit, or with a folder.")
        return self.context.piece_id(request)
