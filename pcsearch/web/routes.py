"""The HTTP API. Whatever reads the store goes through the socket server's `Service`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import anyio
import anyio.to_process
import numpy as np
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.query import parse
from pcsearch.remote.service import Service, bind
from pcsearch.remote.wire import notes_to_json
from pcsearch.web import sound
from pcsearch.web.engraving import svg
from pcsearch.web.engraving.mei import sheet_to_mei
from pcsearch.web.engraving.passage import is_engravable, passage_to_sheet
from pcsearch.web.engraving.tune import query_to_sheet
from pcsearch.web.exchange import (
    RestartedError,
    is_local,
    number,
    query_parameters,
    reply,
    while_connected,
)
from pcsearch.web.recordings import Recordings
from pcsearch.web.shorten import without_last_note
from pcsearch.web.site import Site
from pcsearch.web.strip_music import without_music
from pcsearch.web.uploads import read_upload

#: The most notes in one reply, beyond the chord that it ends with.
PASSAGE_NOTES = 4000
SUGGESTIONS = 50


class Api:
    def __init__(self, service: Service, site: Site) -> None:
        self.service, self.index, self.site = service, service.index, site
        self.uploads = anyio.Semaphore(limits.UPLOADS)
        self.recordings = Recordings()
        self.engraver = anyio.CapacityLimiter(1)

    def routes(self) -> list[Route]:
        return [
            Route("/api/search", self.search, methods=["GET", "POST"]),
            Route("/api/preview", self.preview, methods=["GET", "POST"]),
            Route("/api/filters", self.filters, methods=["GET", "POST"]),
            Route("/api/shorten", self.shorten, methods=["GET", "POST"]),
            Route("/api/status", self.status),
            Route("/api/read", self.read, methods=["POST"]),
            Route("/api/info", self.info),
            Route("/api/values", self.values),
            Route("/api/pieces/{id}", self.piece),
            Route("/api/pieces/{id}/notes", self.notes),
            Route("/api/pieces/{id}/score", self.score),
            Route("/api/pieces/{id}/audio", self.audio),
            Route("/api/pieces/{id}/wav", self.wav),
        ]

    async def search(self, request: Request) -> Response:
        parameters = await query_parameters(request)
        return reply(await while_connected(request, self._call(request, "search", parameters)))

    async def preview(self, request: Request) -> Response:
        (text,) = bind("preview", {"query": (str, ...)}, await query_parameters(request))
        query = await self._run(request, lambda: parse(text))
        if (like := query.like) is None:
            notation = query.readings[0].notation if query.readings else ""
            mei = await self._run(request, lambda: sheet_to_mei(query_to_sheet(query)))
            return reply({"svg": await self._engrave(mei, svg.TUNE), "notation": notation})

        def liked() -> dict[str, Any]:
            notes = query.excerpt(self.index.notes(like))[:PASSAGE_NOTES]
            return {"title": self.index.piece(like).title, "notes": notes_to_json(notes)}

        return reply(await self._run(request, liked))

    async def filters(self, request: Request) -> Response:
        (text,) = bind("filters", {"query": (str, ...)}, await query_parameters(request))
        return reply({"query": await self._run(request, lambda: without_music(text))})

    async def shorten(self, request: Request) -> Response:
        (text,) = bind("shorten", {"query": (str, ...)}, await query_parameters(request))
        return reply({"query": await self._run(request, lambda: without_last_note(text))})

    async def status(self, request: Request) -> Response:
        info = await self._call(request, "info")
        counts = {name: info[name] for name in ("pieces", "notes")}
        version = " ".join(str(info[name]) for name in ("pieces", "notes", "seconds"))
        command = self.site.add_command if is_local(request) else Site.add_command
        return reply(counts | {"run": self.site.run, "version": version, "add_command": command})

    async def read(self, request: Request) -> Response:
        return reply(notes_to_json(await read_upload(request, self.uploads)))

    async def info(self, request: Request) -> Response:
        page = {
            "fields": await self._call(request, "fields"),
            "examples": [example._asdict() for example in self.site.examples],
            "upload_bytes": limits.UPLOAD_BYTES,
        }
        return reply(await self._call(request, "info") | page)

    async def values(self, request: Request) -> Response:
        found = await self._call(request, "field_values", dict(request.query_params))
        return reply(found[:SUGGESTIONS])

    async def piece(self, request: Request) -> Response:
        return reply(await self._call(request, "piece", [self._id(request)]))

    async def notes(self, request: Request) -> Response:
        piece, span = self._id(request), _span(request)
        return reply(await self._run(request, lambda: _passage(self.index.notes(piece), *span)))

    async def score(self, request: Request) -> Response:
        piece, span, focus = self._id(request), _span(request), int(number(request, "note", 0))
        mei = await self._run(
            request, lambda: sheet_to_mei(passage_to_sheet(self.index.notes(piece), *span, focus))
        )
        return Response(await self._engrave(mei, svg.BARS), media_type="image/svg+xml")

    async def audio(self, request: Request) -> Response:
        return await self._play(request, sound.as_it_is)

    async def wav(self, request: Request) -> Response:
        return await self._play(request, sound.as_wav)

    async def _play(self, request: Request, form: sound.Form) -> Response:
        piece_id, asked = self._id(request), request.headers.get("range", "")

        def work(cancel: Callable[[], bool]) -> Response:
            piece = self.index.piece(piece_id)
            return form(piece, self.recordings.find(piece, cancel), asked)

        return await while_connected(request, self.service.run(work))

    async def _call(self, request: Request, method: str, parameters: Any = None) -> Any:
        return await self.service.call(method, parameters, local=is_local(request))

    async def _run(self, request: Request, work: Callable[[], Any]) -> Any:
        return await while_connected(request, self.service.run(lambda _: work()))

    async def _engrave(self, mei: str, layout: dict[str, float]) -> str:
        try:
            with anyio.fail_after(self.service.scheduler.seconds):
                return await anyio.to_process.run_sync(
                    svg.mei_to_svg, mei, layout, cancellable=True, limiter=self.engraver
                )
        except (anyio.BrokenWorkerProcess, TimeoutError):
            raise ReadError("These notes cannot be engraved.") from None

    def _id(self, request: Request) -> int:
        if request.query_params.get("run", self.site.run) != self.site.run:
            raise RestartedError("The server has restarted, perhaps with other music. Try again.")
        text = request.path_params["id"]
        given = int(text) if text.isdecimal() and len(text) < 20 else text
        return bind("A piece", {"id": (int, ...)}, [given])[0]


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
