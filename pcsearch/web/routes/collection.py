"""The routes that tell what the store holds."""

from __future__ import annotations

from collections.abc import Sequence

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pcsearch import limits
from pcsearch.demo import Example
from pcsearch.web.examples import find_examples
from pcsearch.web.exchange import is_local, number, reply
from pcsearch.web.routes.context import Context
from pcsearch.web.site import Site

SUGGESTIONS = 50
#: The pieces or values in one reply.
PAGE = 50


class Collection:
    def __init__(self, context: Context) -> None:
        self.context = context
        #: By the magnitude of the store's size, so that they are renewed as it fills.
        self._examples: dict[int, Sequence[Example]] = {}

    def routes(self) -> list[Route]:
        return [
            Route("/api/status", self.status),
            Route("/api/info", self.info),
            Route("/api/fields", self.fields),
            Route("/api/values", self.values),
            Route("/api/counts", self.counts),
            Route("/api/browse", self.browse),
        ]

    async def status(self, request: Request) -> Response:
        site, local = self.context.site, is_local(request)
        info = await self.context.call(request, "info")
        server = {
            "run": site.run,
            "writable": site.writable,
            "adding": site.follower and site.follower.to_json(local=local),
            "add_command": site.add_command if local else Site.add_command,
        }
        return reply({name: info[name] for name in ("pieces", "notes", "revision")} | server)

    async def info(self, request: Request) -> Response:
        context = self.context
        info = await context.call(request, "info")
        size = info["pieces"].bit_length()
        if size not in self._examples:
            self._examples[size] = context.site.examples or await context.run(
                request, lambda cancel: find_examples(context.index, cancel)
            )
        page = {
            "fields": await context.call(request, "fields"),
            "examples": context.hide(request, [it._asdict() for it in self._examples[size]]),
            "upload_bytes": limits.UPLOAD_BYTES,
        }
        return reply(info | page)

    async def fields(self, request: Request) -> Response:
        return reply(await self.context.call(request, "fields"))

    async def values(self, request: Request) -> Response:
        found = await self.context.call(request, "field_values", dict(request.query_params))
        return reply(found[:SUGGESTIONS])

    async def counts(self, request: Request) -> Response:
        field, start = request.query_params.get("field"), int(number(request, "start", 0))
        found = await self.context.call(request, "field_counts", [field])
        return reply({"total": len(found), "values": found[start : start + PAGE]})

    async def browse(self, request: Request) -> Response:
        given = request.query_params
        having = {given["field"]: given.get("value", "")} if given.get("field") else {}
        asked = [given.get("q"), having, given.get("sort"), int(number(request, "start", 0)), PAGE]
        return reply(await self.context.call(request, "browse", asked))
