"""What every route shares: parameters, capped bodies, JSON replies and errors."""

from __future__ import annotations

import asyncio
import math
import re
from collections.abc import AsyncIterator, Awaitable
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from pcsearch import errors, limits
from pcsearch.remote import errors as remote
from pcsearch.remote.address import is_loopback
from pcsearch.remote.privacy import discreet
from pcsearch.remote.wire import decode, encode

T = TypeVar("T")

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-real-ip")


class ForbiddenError(remote.RequestError):
    """A request comes by way of another site, or would write where the server only reads."""


class TooLargeError(remote.RequestError):
    """A body is past its limit."""


class RestartedError(remote.RequestError):
    """A request names a piece by an id that an earlier run of the server gave."""


_STATUS: dict[type, int] = {
    errors.QueryError: 400,
    remote.RequestError: 400,
    remote.AuthenticationError: 401,
    ForbiddenError: 403,
    errors.PieceNotFoundError: 404,
    RestartedError: 409,
    TooLargeError: 413,
    errors.ReadError: 422,
    errors.PcsearchError: 500,
    remote.BusyError: 503,
    remote.TimeLimitError: 504,
}


def reply(data: Any, status: int = 200) -> Response:
    return Response(encode(data), status, media_type="application/json")


def host_name(request: Request) -> str:
    return re.sub(r":\d+$", "", request.headers.get("host", "").lower()).strip("[]")


def is_local(request: Request) -> bool:
    """Whether the client is on this machine. A proxy here stands for clients that are not."""
    proxied = any(name in request.headers for name in _PROXY_HEADERS)
    peer = request.client.host if request.client else ""
    return is_loopback(peer) and is_loopback(host_name(request)) and not proxied


def error_reply(request: Request, error: Exception) -> Response:
    """The socket's error object, under the HTTP status that fits."""
    if isinstance(error, errors.PcsearchError):
        status = next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS)
        told = error if is_local(request) else discreet(error)
        return reply({"error": remote.error_to_json(told)}, status)
    refusal = error if isinstance(error, HTTPException) else HTTPException(400, "No request came")
    fault = remote.RequestError(f"{refusal.detail}.")
    response = reply({"error": remote.error_to_json(fault)}, refusal.status_code)
    response.headers.update(refusal.headers or {})
    return response


def number(request: Request, name: str, default: float) -> float:
    try:
        value = float(request.query_params.get(name, default))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise remote.ParameterError(f"{name} must be a number from 0 up.")
    return value


async def body_chunks(request: Request, most: int) -> AsyncIterator[bytes]:
    refusal = TooLargeError(f"The server takes up to {most / 2**20:g} MB. Send a shorter part.")
    if int(request.headers.get("content-length", 0)) > most:
        raise refusal
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > most:
            raise refusal
        yield chunk


async def query_parameters(request: Request) -> dict[str, Any]:
    """A POST's JSON object, or a GET's `q` as `query`."""
    if request.method != "POST":
        if "q" not in request.query_params:
            raise remote.ParameterError("Give the query as q, as in ?q=C+D+E.")
        return {"query": request.query_params["q"]}
    body = decode(b"".join([chunk async for chunk in body_chunks(request, limits.REQUEST_BYTES)]))
    if not isinstance(body, dict):
        raise remote.ParameterError('Send a JSON object, as in {"query": "C D E"}.')
    return body


async def while_connected(request: Request, work: Awaitable[T]) -> T:
    """Cancel the work if the client goes away. The body must have been read."""

    async def gone() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    task, watch = asyncio.ensure_future(work), asyncio.ensure_future(gone())
    try:
        await asyncio.wait([task, watch], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watch.cancel()
        task.cancel()
        await asyncio.wait([task])
    if task.cancelled():
        raise ClientDisconnect
    return task.result()
