"""Who may ask, and what a browser may do with the answer."""

from __future__ import annotations

import hmac
import secrets
from pathlib import Path
from urllib.parse import parse_qs

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pcsearch import limits
from pcsearch.errors import PcsearchError
from pcsearch.remote.address import is_loopback
from pcsearch.remote.errors import AuthenticationError
from pcsearch.remote.service import Service
from pcsearch.web.exchange import ForbiddenError, body_chunks, error_reply, host_name

STATIC = Path(__file__).with_name("static")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; media-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Guard:
    """Middleware. `host` is the name that the server was told to listen on."""

    def __init__(self, app: ASGIApp, service: Service, host: str) -> None:
        self.app, self.service, self.host = app, service, host.lower()
        # Browsers send a cookie to every port of a host, so it must not be the token itself.
        self.pass_ = secrets.token_urlsafe()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer: ASGIApp = self.app
        if scope["type"] == "http":
            request = Request(scope, receive)
            try:
                self._check_site(request)
                if not self._admits(request):
                    answer = await self._ask_for_token(request)
                elif request.method == "POST" and scope["path"] == "/":  # the form, sent again
                    answer = _to_page(request)
            except (PcsearchError, ClientDisconnect) as error:
                answer = error_reply(request, error)
        await answer(scope, receive, send_with_headers)

    def _check_site(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        # A site can point its own name at this machine. It does not get the token that way.
        name = host_name(request)
        if not (self.service.needs_token or name == self.host or is_loopback(name)):
            raise ForbiddenError("Without a token, this server answers only as localhost.")
        origin = request.headers.get("origin")
        foreign = origin is not None and origin.lower().partition("://")[2] != host
        linked = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if foreign or (linked and request.scope["path"] != "/"):
            raise ForbiddenError("Pages of other sites may not use this server.")

    def _admits(self, request: Request) -> bool:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        cookie = request.cookies.get(_cookie_name(request), "")
        return (
            self.service.accepts(token if scheme.lower() == "bearer" else None)
            or hmac.compare_digest(cookie.encode(), self.pass_.encode())
            or request.scope["path"].startswith("/static/")
        )

    async def _ask_for_token(self, request: Request) -> Response:
        if request.scope["path"] != "/":
            refusal = "This server needs its token. Load the page again, or send it as a Bearer."
            response = error_reply(request, AuthenticationError(refusal))
        else:
            page = (STATIC / "token.html").read_text("utf-8")
            if request.method == "POST":
                body = [chunk async for chunk in body_chunks(request, limits.STRANGER_BYTES)]
                form = parse_qs(b"".join(body).decode(errors="replace"))
                if self.service.accepts(form.get("token", [""])[0]):
                    return self._welcome(request)
                page = page.replace('role="alert" hidden', 'role="alert"')
            response = HTMLResponse(page, 401)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def _welcome(self, request: Request) -> Response:
        response = _to_page(request)
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(_cookie_name(request), self.pass_, httponly=True, secure=secure)
        return response


def _to_page(request: Request) -> Response:
    return RedirectResponse(f"/?{request.query_params}", 303)


def _cookie_name(request: Request) -> str:
    return f"pcsearch-{request.scope['server'][1]}"
