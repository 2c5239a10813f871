"""The routes for exact patterns."""

from __future__ import annotations

import functools

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pcsearch.web.exchange import number, query_parameters, reply, while_connected
from pcsearch.web.routes.context import Context


class Patterns:
    def __init__(self, context: Context) -> None:
        self.context = context

    def routes(self) -> list[Route]:
        return [
            Route(f"/api/{method}", functools.partial(self.page, method), methods=["GET", "POST"])
            for method in ("find", "count")
        ]

    async def page(self, method: str, request: Request) -> Response:
        parameters, given = await query_parameters(request), request.query_params
        for name in {"first", "skip", "limit"} & given.keys():
            parameters[name] = int(number(request, name, 0))
        if "chance" in given:
            parameters["chance"] = {"true": True, "false": False}.get(given["chance"], "")
        return reply(await while_connected(request, self.context.call(request, method, parameters)))
