"""One client's lines, and their replies: JSON-RPC 2.0, or a bare line."""

from __future__ import annotations

import asyncio
import codecs
import math
import re
from collections.abc import Awaitable, Callable
from typing import Any

from pcsearch import limits
from pcsearch.errors import PcsearchError
from pcsearch.remote.errors import AuthenticationError, ParseError, RequestError, error_to_json
from pcsearch.remote.plain import TypedLines
from pcsearch.remote.privacy import discreet
from pcsearch.remote.service import Service, bind
from pcsearch.remote.wire import decode, decode_exactly, encode

#: No query starts like this. A chord, `[F A C]`, and a quoted field, `"a":1`, do not.
_MEANT_AS_JSON = re.compile(rb'\{|\[\s*(?:[\[{"]|$)')
#: Up to this, a line is read on the loop, which is quicker than handing it to a thread.
_SMALL_BYTES = 2**16
_BARE = object()


def failure(error: PcsearchError, request_id: Any = None) -> bytes:
    return encode({"jsonrpc": "2.0", "id": request_id, "error": error_to_json(error)})


class Conversation:
    """`refused` turns true after a wrong token, and the connection must then be closed."""

    def __init__(self, service: Service, send: Callable[[bytes], Awaitable[None]]) -> None:
        self._service, self._send = service, send
        self.trusted = not service.needs_token
        self.refused = False
        self._typed = TypedLines(self._call)
        #: Whether the client is known to be on this machine, and so may see its paths.
        self.local = False

    async def answer(self, line: bytes) -> None:
        """Send the line's reply, on one line. Blank lines and notifications have none."""
        line = line.removeprefix(codecs.BOM_UTF8).strip()
        if not line:
            return
        try:
            if len(line) > _SMALL_BYTES:
                message = await self._service.run(lambda _: _read(line))
            else:
                message = _read(line)
            if isinstance(message, list) and not 0 < len(message) <= limits.SERVER_BATCH:
                raise RequestError(f"A batch holds from 1 to {limits.SERVER_BATCH:,} requests.")
        except PcsearchError as error:
            return await self._send(failure(error) + b"\n")
        if message is _BARE:
            async for part in self._typed.replies(line.decode()):
                await self._send(part)
        elif isinstance(message, list):
            await self._batch(message)
        elif reply := await self._request(message):
            await self._send(reply + b"\n")

    async def _batch(self, requests: list[Any]) -> None:
        """Each reply is sent as it is made, so that a batch takes no more memory than a request."""
        before = b"["
        for request in requests:
            if reply := await self._request(request):
                await self._send(before + reply)
                before = b","
            await asyncio.sleep(0)
        if before == b",":
            await self._send(b"]\n")

    async def _request(self, request: Any) -> bytes | None:
        if not isinstance(request, dict) or not _is_id(request_id := request.get("id")):
            return failure(RequestError("A request is an object, whose id is text or a number."))
        if fault := _fault(request):
            return failure(RequestError(fault), request_id)
        try:
            result = await self._call(request["method"], request.get("params"))
        except PcsearchError as error:
            return failure(error, request_id) if "id" in request else None
        if "id" not in request:
            return None
        return encode({"jsonrpc": "2.0", "id": request_id, "result": result})

    async def _call(self, method: str, params: Any) -> Any:
        if method == "authenticate":
            (token,) = bind(method, {"token": (str, ...)}, params)
            # A batch gets one guess, as a connection does.
            self.trusted = not self.refused and self._service.accepts(token)
            self.refused = not self.trusted
            if self.trusted:
                return True
            if token:
                raise AuthenticationError("The token is wrong.")
        if not self.trusted:
            raise AuthenticationError(
                "This server needs a token. Set PCSEARCH_TOKEN, or call authenticate first."
            )
        try:
            return await self._service.call(method, params, local=self.local)
        except PcsearchError as error:
            raise (error if self.local else discreet(error)) from None


def _read(line: bytes) -> Any:
    """A request, a batch, or `_BARE`."""
    if line.startswith((b"{", b"[")):
        try:
            message = decode(line)
        except ParseError:
            if _MEANT_AS_JSON.match(line):
                raise
        else:
            requests = message[: limits.SERVER_BATCH] if isinstance(message, list) else [message]
            rounded = any(isinstance(r, dict) and isinstance(r.get("id"), float) for r in requests)
            return decode_exactly(line) if rounded else message
    try:
        line.decode()
    except UnicodeDecodeError:
        raise ParseError("This line is not UTF-8. Send the query in that encoding.") from None
    return _BARE


def _is_id(value: Any) -> bool:
    return math.isfinite(value) if type(value) is float else type(value) in (str, int, type(None))


def _fault(request: dict[str, Any]) -> str:
    if request.get("jsonrpc") != "2.0":
        return 'A request needs "jsonrpc": "2.0".'
    if not isinstance(request.get("method"), str):
        return 'A request needs the name of a method, as in "method": "search".'
    if not isinstance(request.get("params", []), dict | list):
        return "params must be an object or an array."
    return ""
