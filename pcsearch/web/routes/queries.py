"""The routes that take a query or a file."""

from __future__ import annotations

from typing import Any

import anyio
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pcsearch import limits
from pcsearch.query import parse
from pcsearch.remote.service import bind
from pcsearch.remote.wire import notes_to_json
from pcsearch.web.engraving import svg
from pcsearch.web.engraving.mei import sheet_to_mei
from pcsearch.web.engraving.tune import query_to_sheet
from pcsearch.web.exchange import query_parameters, reply, while_connected
from pcsearch.web.routes.context import PASSAGE_NOTES, Context
from pcsearch.web.shorten import without_last_note
from pcsearch.web.strip_music import without_music
from pcsearch.web.uploads import read_upload


class Queries:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.uploads = anyio.Semaphore(limits.UPLOADS)

    def routes(self) -> list[Route]:
        return [
            Route("/api/search", self.search, methods=["GET", "POST"]),
            Route("/api/preview", self.preview, methods=["GET", "POST"]),
            Route("/api/filters", self.filters, methods=["GET", "POST"]),
            Route("/api/shorten", self.shorten, methods=["GET", "POST"]),
            Route("/api/read", self.read, methods=["POST"]),
        ]

    async def search(self, request: Request) -> Response:
        searching = self.context.call(request, "search", await query_parameters(request))
        return reply(await while_connected(request, searching))

    async def preview(self, request: Request) -> Response:
        run, index, text = self.context.run, self.context.index, await _text(request, "preview")
        query = await run(request, lambda _: parse(text))
        if (like := query.like) is None:
            notation = query.readings[0].notation if query.readings else ""
            mei = await run(request, lambda _: sheet_to_mei(query_to_sheet(query)))
            return reply({"svg": await self.context.engrave(mei, svg.TUNE), "notation": notation})

        def liked(_: object) -> dict[str, Any]:
            notes = query.excerpt(index.notes(like))[:PASSAGE_NOTES]
            return {"title": index.piece(like).title, "notes": notes_to_json(notes)}

        return reply(await run(request, liked))

    async def filters(self, request: Request) -> Response:
        text = await _text(request, "filters")
        return reply({"query": await self.context.run(request, lambda _: without_music(text))})

    async def shorten(self, request: Request) -> Response:
        text = await _text(request, "shorten")
        return reply({"query": await self.context.run(request, lambda _: without_last_note(text))})

    async def read(self, request: Request) -> Response:
        return reply(notes_to_json(await read_upload(request, self.uploads)))


async def _text(request: Request, route: str) -> str:
    return bind(route, {"query": (str, ...)}, await query_parameters(request))[0]
