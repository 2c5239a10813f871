"""What a server does, whatever carries the requests. The socket and HTTP both build on it."""

from __future__ import annotations

import dataclasses
import hmac
import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pcsearch import limits
from pcsearch.errors import PcsearchError, QueryError
from pcsearch.query import parse
from pcsearch.query.syntax import shown
from pcsearch.remote import patterns
from pcsearch.remote.errors import MethodError, ParameterError, ServerError
from pcsearch.remote.privacy import Paths
from pcsearch.remote.scheduler import Scheduler
from pcsearch.remote.wire import json_to_notes, notes_to_json
from pcsearch.runtime.threads import Cancel

if TYPE_CHECKING:
    from pcsearch.index import Index

#: Each parameter's type and default, in positional order. One whose default is `...` is needed.
Parameters = dict[str, tuple[type, Any]]

_EXPECTED = {str: "text", int: "a whole number from 0 up", dict: "an object", bool: "true or false"}


class Service:
    """The read-only methods of an index, with the limits that keep a server well.

    `call` returns plain data, ready for JSON, and raises only `PcsearchError`. Cancelling the
    task that awaits it cancels the search. Use a service from one event loop at a time.
    """

    def __init__(
        self, index: Index, *, token: str | None = None, seconds: float = limits.SERVER_SECONDS
    ) -> None:
        if not seconds > 0:
            raise ServerError("The time limit must be more than 0 seconds.")
        self.index, self._token = index, (token or "").strip()
        self.scheduler = Scheduler(seconds)

    @property
    def needs_token(self) -> bool:
        return bool(self._token)

    def accepts(self, token: str | None) -> bool:
        """Whether a client may call. The time taken tells nothing of the token's content."""
        ours, theirs = (
            t.strip().encode(errors="surrogatepass") for t in (self._token, token or "")
        )
        return not self.needs_token or hmac.compare_digest(theirs, ours)

    async def call(
        self, method: str, params: dict[str, Any] | list[Any] | None = None, *, local: bool
    ) -> Any:
        """Only a `local` client gets absolute paths. Pass the others' errors through `discreet`."""
        if method not in METHODS:
            raise MethodError(f"There is no method {shown(method)}. Try {', '.join(METHODS)}.")
        parameters, function = METHODS[method]
        values = bind(method, parameters, params)

        def work(cancel: Cancel) -> Any:
            result = function(self.index, cancel, *values)
            return result if local else Paths(lambda: self.index.info()["folders"]).hide(result)

        return await self.run(work)

    async def run(self, work: Callable[[Callable[[], bool]], Any]) -> Any:
        """Run any `work(cancel)` off the loop, under the same limits as the methods."""
        try:
            return await self.scheduler.run(work)
        except PcsearchError:
            raise
        except Exception as error:
            logging.getLogger("pcsearch").exception("A request failed.")
            raise ServerError(
                "The server failed on this request. Its log has the cause."
            ) from error

    def close(self) -> None:
        """Cancel what still runs, and wait for it. The index stays open."""
        self.scheduler.close()


def bind(
    method: str, parameters: Parameters, params: dict[str, Any] | list[Any] | None
) -> list[Any]:
    """The checked values, in order, of parameters given by name or position. Null is left out."""
    given = (
        dict(zip(parameters, params, strict=False)) if isinstance(params, list) else params or {}
    )
    if len(params or ()) > len(parameters) or not given.keys() <= parameters.keys():
        takes = f"only {' and '.join(parameters)}" if parameters else "no parameters"
        raise ParameterError(f"{method} takes {takes}.")
    values = []
    for name, (kind, default) in parameters.items():
        value = given.get(name)
        if value is None and default is not ...:
            value = default
        elif type(value) is not kind or (isinstance(value, int) and not 0 <= value < 2**63):
            raise ParameterError(f"{method} needs {name} to be {_EXPECTED[kind]}.")
        values.append(value)
    return values


def _search(index: Index, cancel: Cancel, text: str | None, sent: dict[str, Any] | None) -> Any:
    if text is None and sent is None:
        raise ParameterError('search needs a query, as in {"query": "C D E"}.')
    query = parse(text or "")
    if query.file is not None and sent is None:
        raise QueryError(patterns.NO_FILES)
    if query.top > limits.SERVER_TOP:
        raise QueryError(f"A server gives up to top={limits.SERVER_TOP} hits, not {query.top}.")
    notes = None if sent is None else json_to_notes(sent)
    # The index is never shown a path, whatever it would do with one.
    return index.search(dataclasses.replace(query, file=None), notes=notes, cancel=cancel).to_json()


def _pieces(index: Index, _: Cancel, after: int, limit: int) -> Any:
    if limit > limits.SERVER_PAGE:
        raise ParameterError(f"limit can be up to {limits.SERVER_PAGE}. Page on with after.")
    return [vars(piece) | {"title": piece.title} for piece in index.pieces(after, limit)]


def _browse(
    index: Index, _: Cancel, query: str, having: dict[str, Any], sort: str, start: int, limit: int
) -> Any:
    if limit > limits.SERVER_PAGE:
        raise ParameterError(f"limit can be up to {limits.SERVER_PAGE}. Page on with start.")
    if not all(isinstance(value, str) for value in having.values()):
        raise ParameterError("browse needs each value in having to be text.")
    page = index.browse(query, having=having, sort=sort, start=start, limit=limit)
    return {"total": page.total, "pieces": [vars(p) | {"title": p.title} for p in page.pieces]}


def _piece(index: Index, _: Cancel, piece_id: int) -> Any:
    piece = index.piece(piece_id)
    return vars(piece) | {"title": piece.title}


def _align(index: Index, cancel: Cancel, a: int, b: int) -> Any:
    from pcsearch.works.alignment import align

    return align(index.notes(a), index.notes(b), cancel).to_json()


def _tracklist(index: Index, cancel: Cancel, piece_id: int, query: str) -> Any:
    if not hasattr(index, "tracklist"):
        raise MethodError("tracklist needs a server of one store.")
    return index.tracklist(piece_id, query=query, cancel=cancel).to_json()


_ID: Parameters = {"id": (int, ...)}
_PAGE_AND_NOTES: Parameters = {"limit": (int, limits.SERVER_PAGE), "notes": (dict, None)}

METHODS: dict[str, tuple[Parameters, Callable[..., Any]]] = {
    "search": ({"query": (str, None), "notes": (dict, None)}, _search),
    "find": (
        {"query": (str, ...), "first": (int, 0), "skip": (int, 0)} | _PAGE_AND_NOTES,
        patterns.find,
    ),
    "count": (
        {"query": (str, ...), "chance": (bool, False), "first": (int, 0)} | _PAGE_AND_NOTES,
        patterns.count,
    ),
    "themes": (_ID | {"count": (int, 5)}, patterns.themes),
    "pieces": ({"after": (int, 0), "limit": (int, limits.SERVER_PAGE)}, _pieces),
    "browse": (
        {"query": (str, ""), "having": (dict, {}), "sort": (str, "title")}
        | {"start": (int, 0), "limit": (int, 50)},
        _browse,
    ),
    "piece": (_ID, _piece),
    "notes": (_ID, lambda index, _, piece_id: notes_to_json(index.notes(piece_id))),
    "pitch_classes": (_ID, lambda index, _, piece_id: index.pitch_classes(piece_id).tolist()),
    "align": ({"a": (int, ...), "b": (int, ...)}, _align),
    "tracklist": (_ID | {"query": (str, "")}, _tracklist),
    "info": ({}, lambda index, _: index.info()),
    "fields": ({}, lambda index, _: index.fields()),
    "field_counts": ({"field": (str, ...)}, lambda index, _, field: index.field_counts(field)),
    "field_values": (
        {"field": (str, ...), "prefix": (str, "")},
        lambda index, _, field, prefix: index.field_values(field, prefix),
    ),
}
