"""The errors that only a server gives, and how any error crosses the wire."""

from __future__ import annotations

from typing import Any

from pcsearch import errors
from pcsearch.errors import PcsearchError, QueryError


class ServerError(PcsearchError):
    """A server cannot be started or reached, or has failed."""

    exit_code = 20


class AuthenticationError(ServerError):
    """The token is missing or wrong."""

    exit_code = 21


class BusyError(ServerError):
    """The server is overloaded or stopping. The request can be sent again."""

    exit_code = 22


class TimeLimitError(ServerError):
    """A request took longer than is allowed."""

    exit_code = 23


class RequestError(ServerError):
    """A request does not follow the protocol."""


class ParseError(RequestError):
    """A request is not JSON in UTF-8."""


class MethodError(RequestError):
    """There is no such method."""


class ParameterError(RequestError):
    """A parameter is missing, unknown or of the wrong type."""


#: JSON-RPC's own codes, and ours in the range that it leaves to servers.
CODES: dict[type[PcsearchError], int] = {
    ParseError: -32700,
    RequestError: -32600,
    MethodError: -32601,
    ParameterError: -32602,
    QueryError: -32602,
    errors.ReadError: -32602,
    PcsearchError: -32603,
    BusyError: -32000,
    AuthenticationError: -32001,
    TimeLimitError: -32002,
    errors.PieceNotFoundError: -32003,
    errors.StoreError: -32004,
}

_CLASSES = {
    name: kind
    for name, kind in (vars(errors) | globals()).items()
    if isinstance(kind, type) and issubclass(kind, PcsearchError)
}


def error_to_json(error: PcsearchError) -> dict[str, Any]:
    """JSON-RPC's error object. `data` has the class's name, and the place of a query's fault."""
    code = next(CODES[kind] for kind in type(error).__mro__ if kind in CODES)
    data: dict[str, Any] = {"type": type(error).__name__}
    if not isinstance(error, QueryError):
        return {"code": code, "message": str(error), "data": data}
    if error.text:
        data |= {"start": error.start, "end": error.end}
    return {"code": code, "message": error.message, "data": data}


def json_to_error(error: dict[str, Any], query: str = "") -> PcsearchError:
    data = error.get("data") or {}
    kind = _CLASSES.get(data.get("type", ""), ServerError)
    if kind is QueryError and "start" in data:
        return QueryError(error["message"], query, data["start"], data["end"])
    return kind(error["message"])
