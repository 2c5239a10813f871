"""Lines that a person types over `nc`, and replies that a person can read."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from pcsearch.errors import PcsearchError
from pcsearch.notes.display import counted, printable, seconds_to_clock, shift_to_text
from pcsearch.patterns.records import PatternOccurrence
from pcsearch.patterns.tables import occurrence_to_cells
from pcsearch.remote.errors import error_to_json
from pcsearch.remote.wire import encode

HELP = """\
This is pcsearch, a search engine for music. Type a line, and press Enter.
  E D# E D# E B D C A       search for a tune, in any key
  G:1 G:1 G:1 Eb:4 top=3    with its rhythm, and an option
  chopin nocturne           words of titles and fields; quote "help" to search for it
  composer:bach C D E C     a filter
  find G4 F4 E4 D4 C4       every exact occurrence; also find Dm G7 C, or find C D E F errors=1
  plain                     answer in plain lines from now on, each answer ending in an empty one
  plain C D E C             the same for this line only
  json                      answer in JSON again
Programs can send JSON-RPC 2.0, a line each. If the server has a token, begin with
  {"jsonrpc": "2.0", "id": 1, "method": "authenticate", "params": ["TOKEN"]}

"""
_TYPED = re.compile(r"(?is)(plain\s+)?(find\s+)?(.*)")


class TypedLines:
    """One client's bare lines. `call` runs a method of the service."""

    def __init__(self, call: Callable[[str, Any], Awaitable[Any]]) -> None:
        self._call, self._plain = call, False

    async def replies(self, line: str) -> AsyncIterator[bytes]:
        """The reply, in as many parts as it has pages."""
        if (word := line.lower().lstrip("/")) == "help":
            yield HELP.encode()
            return
        if word in ("plain", "json"):
            self._plain = word == "plain"
            yield b"# Plain lines. Type json to go back.\n\n" if self._plain else b"true\n"
            return
        typed = _TYPED.fullmatch(line)
        assert typed
        plain, method = self._plain or typed[1], "find" if typed[2] else "search"
        try:
            if not plain:
                yield encode(await self._call(method, [typed[3]])) + b"\n"
            elif method == "search":
                yield _hits(await self._call(method, [typed[3]])) + b"\n"
            else:
                async for page in self._occurrences(typed[3]):
                    yield page
        except PcsearchError as error:
            if plain:
                yield b"".join(_line(f"# {part}") for part in str(error).split("\n")) + b"\n"
            else:
                yield encode({"error": error_to_json(error)}) + b"\n"

    async def _occurrences(self, query: str) -> AsyncIterator[bytes]:
        count, place = 0, {"first": 0}
        while place:
            page = await self._call("find", {"query": query} | place)
            found = map(PatternOccurrence.from_json, page["occurrences"])
            yield b"".join(_line(*occurrence_to_cells(one)) for one in found)
            count, place = count + len(page["occurrences"]), page["next"]
        yield _line(f"# {counted(count, 'occurrence')}. {page['reading']}") + b"\n"


def _line(*cells: object) -> bytes:
    return ("\t".join(map(printable, cells)) + "\n").encode()


def _hits(results: dict[str, Any]) -> bytes:
    lines = []
    for hit in results["hits"]:
        place = seconds_to_clock(hit["start"]) if hit["bar"] is None else f"bar {hit['bar']}"
        figures = f"{hit['confidence']:.2f}", place, shift_to_text(hit["shift"])
        lines.append(_line(hit["id"], *figures, hit["title"], hit["path"]))
    remarks = filter(None, (results["advice"], results["reading"]))
    return b"".join([*lines, *(_line(f"# {remark}") for remark in remarks)])
