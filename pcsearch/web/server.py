"""The application, and the server that runs it."""

from __future__ import annotations

import mimetypes
import socket

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from pcsearch import limits
from pcsearch.errors import PcsearchError
from pcsearch.remote import event_loop
from pcsearch.remote.address import HOST
from pcsearch.remote.service import Service
from pcsearch.web.exchange import error_reply
from pcsearch.web.guard import STATIC, Guard
from pcsearch.web.routes import api_routes
from pcsearch.web.site import Site

#: Windows takes these from its registry, where other programs may have changed them.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(service: Service, *, host: str = HOST, site: Site | None = None) -> ASGIApp:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    routes = [
        Route("/", lambda _: FileResponse(STATIC / "index.html", media_type="text/html")),
        Mount("/static", StaticFiles(directory=STATIC)),
        *api_routes(service, site or Site()),
    ]
    handled = dict.fromkeys((PcsearchError, HTTPException, ClientDisconnect), error_reply)
    return Guard(Starlette(routes=routes, exception_handlers=handled), service, host)


class _Server(uvicorn.Server):
    def run(self, sockets: list[socket.socket] | None = None) -> None:
        event_loop.run(self.serve(sockets))


def create_server(app: ASGIApp) -> uvicorn.Server:
    """Start it with `.run([socket])`. Requests are not logged, since they hold the queries."""
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        lifespan="off",
        limit_concurrency=limits.SERVER_CONNECTIONS,
        timeout_keep_alive=limits.SERVER_SECONDS,
        timeout_graceful_shutdown=1,
    )
    return _Server(config)
