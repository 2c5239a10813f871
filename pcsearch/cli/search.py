"""`pcsearch search`."""

from __future__ import annotations

import contextlib
import re
from typing import Annotated

import typer

from pcsearch.cli.common import (
    JsonOption,
    SchedulerOption,
    ServerOption,
    StoresOption,
    open_reader,
    print_json,
)
from pcsearch.errors import QueryError
from pcsearch.export.playlist import hits_to_m3u
from pcsearch.query import NOTATIONS, parse, quote, tokens
from pcsearch.repl.table import print_results

_MUSIC = ("note", "rest", "bracket")


def search(
    words: Annotated[
        list[str], typer.Argument(metavar="QUERY...", help="Notes, words, filters, options.")
    ],
    stores: StoresOption = None,
    scheduler: SchedulerOption = None,
    server: ServerOption = None,
    as_json: JsonOption = False,
    m3u: Annotated[bool, typer.Option("--m3u", help="Print the hits as a playlist.")] = False,
) -> None:
    """Search once, as in: pcsearch search "E D# E D# E B D C A" top=5

    Quote a query that has ?, *, |, [ or a leading #, which a shell would take for its own.
    """
    for word in words:
        if word.startswith("--"):
            raise typer.BadParameter(f"No such option: {word!r}. In a query, write top=5.")
    query = parse(words_to_query(words))
    with open_reader(stores, server, scheduler) as index:
        results = index.search(query.text)
        if not results and query.text != (typed := " ".join(words)):
            # The quotes may have been around the whole query, as in "composer:bach fugue".
            with contextlib.suppress(QueryError):
                if (other := index.search(typed)).verdict in ("listing", "match"):
                    results = other or results
    if as_json:
        print_json(results.to_json())
    elif m3u:
        print(hits_to_m3u(results), end="")
    else:
        print_results(results, query)


def words_to_query(words: list[str]) -> str:
    """Join a shell's words, and put back the quotes that it took from `title:"cello suite"`."""
    if not any(" " in word for word in words):
        return " ".join(words)
    kinds = [[_kind(kind, word[a:b]) for kind, a, b in tokens(word)] for word in words]
    has_music = any(found[0] in (*_MUSIC, "form") for found in kinds if found)
    return " ".join(_requoted(*pair, has_music) for pair in zip(words, kinds, strict=True))


def _kind(kind: str, text: str) -> str:
    """The 5 of `title:no 5` is more likely a word than a note."""
    return "word" if kind in _MUSIC and not NOTATIONS["letters"].accepts(text) else kind


def _requoted(word: str, kinds: list[str], has_music: bool) -> str:
    """Only where the word makes no sense as a query of its own, as `composer:bach C D E` does."""
    term = re.fullmatch(r'(-?\w+:)([^"\s]+\s[^"]*)', word)
    if not term or len(kinds) < 3 or kinds[0] not in ("field", "form"):
        return word
    if kinds[2] in ("word", "error") or (has_music and kinds[2] in _MUSIC):
        return term[1] + quote(term[2])
    return word
