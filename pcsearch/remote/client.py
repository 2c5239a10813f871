"""The reading half of `Index`, on a server."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import numbers
import os
import socket
import ssl
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from pcsearch import limits
from pcsearch.errors import PieceNotFoundError
from pcsearch.notes import Notes
from pcsearch.notes.notes import COLUMNS
from pcsearch.patterns.occurrences import Occurrences
from pcsearch.patterns.records import (
    PatternOccurrence,
    Tally,
    Theme,
    paged_occurrences,
    paged_tallies,
)
from pcsearch.patterns.syntax import parse_pattern
from pcsearch.query import Query, music_of, parse
from pcsearch.remote.address import address_to_text, text_to_address
from pcsearch.remote.channel import exchange, open_channel
from pcsearch.remote.errors import RequestError, ServerError, json_to_error
from pcsearch.remote.wire import encode, notes_to_json
from pcsearch.results import Piece, Results
from pcsearch.runtime.aliases import PathLike
from pcsearch.runtime.threads import Cancel
from pcsearch.search.browsing import Page
from pcsearch.works.alignment import Alignment
from pcsearch.works.tapes.tracks import Tracklist

_CONNECT_SECONDS = 10
#: A server on its first run takes connections while it still compiles its kernels.
_GREETING_SECONDS = 120
_SEARCHES_AT_ONCE = 4


class Client:
    """Safe from threads and after a fork: each call under way has a connection to itself."""

    def __init__(
        self,
        address: PathLike,
        *,
        token: str | None = None,
        cafile: PathLike | None = None,
        timeout: float = 600,
    ) -> None:
        """Connect to `pcsearch serve` at `host:port`, `tls://host:port` or a socket's path.

        `token` defaults to `$PCSEARCH_TOKEN`. `cafile` is a certificate to trust in place of the
        system's, and implies TLS. `timeout` is the seconds to wait for a reply.
        """
        self._again = functools.partial(
            Client, address, token=token, cafile=cafile, timeout=timeout
        )
        secure = cafile is not None
        if isinstance(address, str) and address.strip().startswith("tls://"):
            address, secure = address.strip().removeprefix("tls://"), True
            cafile = cafile or os.environ.get("PCSEARCH_CAFILE") or None
        self._address, self._timeout = text_to_address(address), timeout
        self.address = address_to_text(self._address)
        self._token = os.environ.get("PCSEARCH_TOKEN", "") if token is None else token
        try:
            self._tls = ssl.create_default_context(cafile=cafile) if secure else None
        except OSError as error:
            raise ServerError(f"Cannot read the certificate {cafile}: {error}") from error
        self._spare: dict[int, deque[socket.socket]] = defaultdict(deque)  # by process
        self._closed = False
        self._release(self._open())

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, ()

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return int(self.info()["pieces"])

    def close(self) -> None:
        self._closed = True
        while channel := self._take():
            channel.close()

    def search(
        self, query: str | Query = "", *, notes: Notes | None = None, cancel: Cancel = None
    ) -> Results:
        """As `Index.search`. A `file:` is read here, and its notes are sent."""
        text = query.text if isinstance(query, Query) else query
        # Only a query that may name a file is worth parsing on both sides.
        if notes is not None or not isinstance(text, str) or "file" in text.lower():
            parsed = parse(text)
            if notes is None and parsed.file is not None:
                notes = music_of(parsed)
            if notes is not None and parsed.like is None:
                notes = parsed.excerpt(notes)
                if parsed.note_range or parsed.time_range:
                    text += " notes=1.. time=0.."  # the last holds, so it is not cut again
        params = {"query": text, "notes": None if notes is None else notes_to_json(notes)}
        return Results.from_json(self._call("search", params, cancel)).drawn_from(self.notes)

    def find(self, query: str, *, cancel: Cancel = None) -> Occurrences:
        """As `Index.find`. It reads by pages, so it may see changes between them."""
        size = limits.SERVER_PAGE
        params: dict[str, Any] = {"query": query, "limit": size}

        def music(parsed: Query) -> Notes:
            if parsed.like is not None:
                return self.notes(parsed.like)
            params["notes"] = notes_to_json(notes := music_of(parsed))
            return notes

        def page(first: int, skip: int) -> list[PatternOccurrence]:
            reply = self._call("find", params | {"first": first, "skip": skip}, cancel)
            return list(map(PatternOccurrence.from_json, reply["occurrences"]))

        def tallies(chance: bool, first: int) -> list[Tally]:
            reply = self._call("count", params | {"chance": chance, "first": first}, cancel)
            return [Tally(*map(piece.get, Tally._fields)) for piece in reply["pieces"]]

        return Occurrences(
            self,
            parse_pattern(query, music).reading,
            lambda: paged_occurrences(page, size),
            lambda chance: paged_tallies(functools.partial(tallies, chance), size),
        )

    def themes(self, piece_id: int, count: int = 5) -> list[Theme]:
        return list(map(Theme.from_json, self._call("themes", _id(piece_id) | {"count": count})))

    def search_many(self, queries: Iterable[str | Query]) -> list[Results]:
        queries, stopped = [queries] if isinstance(queries, str) else queries, False
        with ThreadPoolExecutor(_SEARCHES_AT_ONCE) as pool:
            try:
                return list(pool.map(lambda q: self.search(q, cancel=lambda: stopped), queries))
            finally:
                stopped = True

    def pieces(self, after: int = 0, limit: int | None = None) -> Iterator[Piece]:
        while limit is None or limit > 0:
            count = limits.SERVER_PAGE if limit is None else min(int(limit), limits.SERVER_PAGE)
            page = self._call("pieces", {"after": max(int(after), 0), "limit": count})
            yield from map(_piece, page)
            if len(page) < count:
                return
            after, limit = page[-1]["id"], None if limit is None else limit - count

    def browse(
        self,
        query: str = "",
        *,
        having: Mapping[str, str] | None = None,
        sort: str = "title",
        start: int = 0,
        limit: int = 50,
    ) -> Page:
        asked = {"query": query, "having": dict(having or {}), "sort": sort}
        page = self._call("browse", asked | {"start": int(start), "limit": int(limit)})
        return Page(page["total"], tuple(map(_piece, page["pieces"])))

    def piece(self, piece_id: int) -> Piece:
        return _piece(self._call("piece", _id(piece_id)))

    def notes(self, piece_id: int) -> Notes:
        data = self._call("notes", _id(piece_id))
        columns: dict[str, Any] = {
            name: np.array(data[name], COLUMNS[name][0]) for name in COLUMNS if name in data
        }
        return Notes(**columns, notated=data["notated"])

    def pitch_classes(self, piece_id: int) -> np.ndarray:
        return np.array(self._call("pitch_classes", _id(piece_id)), np.uint8)

    def align(self, a: int, b: int) -> Alignment:
        """As `Index.align`, of two stored pieces."""
        return Alignment.from_json(self._call("align", {"a": _id(a)["id"], "b": _id(b)["id"]}))

    def tracklist(self, tape: int, *, query: str = "", cancel: Cancel = None) -> Tracklist:
        """As `Index.tracklist`, of a stored piece."""
        return Tracklist.from_json(self._call("tracklist", _id(tape) | {"query": query}, cancel))

    def info(self) -> dict[str, Any]:
        return self._call("info", {})

    def fields(self) -> list[str]:
        return self._call("fields", {})

    def field_values(self, field: str, prefix: str = "") -> list[str]:
        return self._call("field_values", {"field": field, "prefix": prefix})

    def field_counts(self, field: str) -> list[tuple[str, int]]:
        return [(value, count) for value, count in self._call("field_counts", {"field": field})]

    def warm_up(self) -> None:
        """A server has warmed up before it answers."""

    def _call(self, method: str, params: dict[str, Any], cancel: Cancel = None) -> Any:
        if self._closed:
            raise ServerError(f"The connection to {self.address} has been closed.")
        request, reply = _request(method, params), None
        try:
            if channel := self._take():
                # The server may have closed a spare one. No method writes, so asking twice is safe.
                with contextlib.suppress(ConnectionError, ssl.SSLError):
                    reply = exchange(channel, request, self._timeout, cancel)
            if channel is None or reply is None:
                channel = self._open()
                reply = exchange(channel, request, self._timeout, cancel)
        except OSError as error:
            raise ServerError(f"The server at {self.address} did not answer: {error}.") from error
        self._release(channel)
        if "error" in reply:
            raise json_to_error(reply["error"], params.get("query", ""))
        return reply["result"]

    def _open(self) -> socket.socket:
        greeting = _request("authenticate", {"token": self._token})
        try:
            channel = open_channel(self._address, self._tls, min(self._timeout, _CONNECT_SECONDS))
            reply = exchange(channel, greeting, min(self._timeout, _GREETING_SECONDS))
        except ssl.SSLCertVerificationError as error:
            raise ServerError(
                f"The certificate of {self.address} is not trusted: {error.verify_message}. "
                "If it is your own, set PCSEARCH_CAFILE to its file."
            ) from error
        except (OSError, UnicodeError) as error:
            raise ServerError(
                f"Cannot reach a server at {self.address}: {error}. Check that `pcsearch serve` "
                "runs there, and that the address starts with tls:// only if it has a certificate."
            ) from error
        if "error" in reply:
            channel.close()
            raise json_to_error(reply["error"])
        return channel

    def _take(self) -> socket.socket | None:
        try:
            return self._spare[os.getpid()].pop()
        except IndexError:
            return None

    def _release(self, channel: socket.socket) -> None:
        self._spare[os.getpid()].append(channel)
        if self._closed:
            self.close()


#: `pcsearch.connect("localhost:7440")`
connect = Client


def _request(method: str, params: dict[str, Any]) -> bytes:
    line = encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    if len(line) > limits.REQUEST_BYTES:
        raise RequestError(
            f"A request can have {limits.REQUEST_BYTES:,} bytes. Search with part of the music."
        )
    return line + b"\n"


def _id(piece_id: int) -> dict[str, Any]:
    if not isinstance(piece_id, numbers.Integral) or not 0 <= piece_id < 2**63:
        raise PieceNotFoundError(f"There is no piece {piece_id!r}. `pcsearch list` shows the ids.")
    return {"id": int(piece_id)}


def _piece(data: dict[str, Any]) -> Piece:
    return Piece(**{column.name: data[column.name] for column in dataclasses.fields(Piece)})
