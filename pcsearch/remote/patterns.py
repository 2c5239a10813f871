"""The server's methods for exact patterns. Each reply is a page, and says where the next starts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes import Notes
from pcsearch.patterns.records import next_page
from pcsearch.patterns.syntax import PatternQuery, parse_pattern
from pcsearch.query import Query
from pcsearch.remote.errors import ParameterError
from pcsearch.remote.wire import json_to_notes
from pcsearch.runtime.threads import Cancel

if TYPE_CHECKING:
    from pcsearch.index import Index

NO_FILES = (
    "A server opens no files, so it refuses file:. Send the file's notes beside the query, "
    "as `pcsearch search --server` does."
)
Sent = dict[str, Any] | None


def _wanted(index: Index, text: str, sent: Sent, limit: int) -> PatternQuery:
    def music(query: Query) -> Notes:
        if query.like is not None:
            return index.notes(query.like)
        if sent is None:
            raise QueryError(NO_FILES)
        return json_to_notes(sent)

    if not 0 < limit <= limits.SERVER_PAGE:
        raise ParameterError(f"limit can be from 1 to {limits.SERVER_PAGE}. Page on with next.")
    return parse_pattern(text, music)


def find(
    index: Index, cancel: Cancel, text: str, first: int, skip: int, limit: int, sent: Sent
) -> Any:
    wanted = _wanted(index, text, sent, limit)
    page = index.find_page(wanted, first, skip, limit, cancel)
    following = None
    if len(page) == limit:
        following = dict(zip(("first", "skip"), next_page(page, first, skip), strict=True))
    listed = [found.to_json() for found in page]
    return {"occurrences": listed, "next": following, "reading": wanted.reading}


def count(
    index: Index, cancel: Cancel, text: str, chance: bool, first: int, limit: int, sent: Sent
) -> Any:
    wanted = _wanted(index, text, sent, limit)
    page = index.count_page(wanted, chance, first, limit, cancel)
    following = {"first": page[-1].id + 1} if len(page) == limit else None
    return {"pieces": [t._asdict() for t in page], "next": following, "reading": wanted.reading}


def themes(index: Index, _: Cancel, piece_id: int, most: int) -> Any:
    return [theme.to_json() for theme in index.themes(piece_id, most)]
