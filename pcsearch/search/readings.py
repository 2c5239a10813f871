"""Trying each reading of a query, and saying which was taken.

This works on whole results, so that one store and several choose in the same way.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from dataclasses import replace

from pcsearch.errors import QueryError
from pcsearch.notes.words import shown
from pcsearch.query import Filter, Query, Range, parse
from pcsearch.results import CONVINCING, Results
from pcsearch.search.words.scoring import HALF, lacking

#: Searches with a query that has one reading. If the flag is false, any music is left out.
Run = Callable[[Query, bool], Results]

#: Text that is also music, or also a filter, is taken as words only if a piece has them so well.
_WELL = 0.9
_FILE_NAME = re.compile(r"\w\.[a-z]\w{1,7}$", re.IGNORECASE)


def best_reading(query: Query, run: Run, *, has_notes: bool) -> Results:
    """`has_notes` says that the caller has the music, or has read it from the query's file."""
    try:
        return _best(query, run, has_notes)
    except QueryError as error:
        if titled := _colon_as_punctuation(query, error, run, has_notes):
            return titled
        raise


def _best(query: Query, run: Run, has_notes: bool) -> Results:
    """The most convincing music; else words that a piece has; else the first reading."""
    readings = query.readings
    # Beside music from elsewhere, "cage" can only be a word.
    choices = [k for k, it in enumerate(readings) if not (has_notes and it.pattern)] or [0]
    tried: dict[int, Results] = {}
    for choice in choices:
        is_words = bool(readings) and readings[choice].pattern is None
        if is_words and any(results.convincing for results in tried.values()):
            break
        tried[choice] = _search(query.read_as(choice), run, has_notes)
        if tried[choice].verdict == "listing" and (len(tried) == 1 or _top(tried[choice]) >= _WELL):
            return _taken(query, choice, tried)
    convincing = [choice for choice, results in tried.items() if results.convincing]
    return _taken(query, max(convincing, key=lambda k: _top(tried[k]), default=choices[0]), tried)


def _top(results: Results) -> float:
    return max((hit.confidence for hit in results), default=0)


def _taken(query: Query, choice: int, tried: dict[int, Results]) -> Results:
    """Of the other readings, those are named that the user may well have meant."""
    results = tried[choice]
    others = [
        _reading_to_text(query.read_as(k), has_notes=False)
        for k in tried
        if k < choice or (k > choice and query.readings[k].pattern is not None)
    ]
    also = f" Also tried: {'; '.join(others)}." if others else ""
    return replace(results, reading=results.reading + also, choice=choice)


def _search(query: Query, run: Run, has_notes: bool) -> Results:
    """Words narrow a search for music, unless they fit nothing or the music is elsewhere."""
    has_music = has_notes or any(x is not None for x in (query.pattern, query.file, query.like))
    if not query.words:
        results, remark = run(query, True), ""
    elif has_music:
        results, remark = _among_words(query, run)
    else:
        results = run(query, True)
        remark = _lacking(results, query.words, "The first hit")
        if results.verdict == "none" and _FILE_NAME.search(query.words):
            remark += ' To search with a file, write file:"its path".'
    return replace(results, reading=f"Read as {_reading_to_text(query, has_notes)}.{remark}")


def _among_words(query: Query, run: Run) -> tuple[Results, str]:
    words, anywhere = shown(query.words), replace(query, words="")
    bare = replace(query, pattern=None, file=None, like=None, note_range=None, time_range=None)
    nearest = run(replace(bare, top=1), False)
    if (fit := _top(nearest)) < HALF:
        return run(anywhere, True), f" No piece fits {words}, so the words were left out."
    results = run(replace(query, least_fit=CONVINCING if fit >= CONVINCING else _WELL * fit), True)
    if results.verdict == "none" and (elsewhere := run(anywhere, True)).convincing:
        return elsewhere, f" No piece that fits {words} has this music, so the words were left out."
    return results, _lacking(nearest, query.words, "The piece that fits the words best")


def _lacking(results: Results, words: str, subject: str) -> str:
    missing = lacking(results[0], words) if results and results.verdict == "none" else []
    return f" {subject} lacks {shown(', '.join(missing))}." if missing else ""


def _colon_as_punctuation(
    query: Query, error: QueryError, run: Run, has_notes: bool
) -> Results | None:
    """`Bach: Toccata` is a title, in a store that has no such field but has such a piece."""
    unknown = [f for f in query.filters if (f.start, f.end) == (error.start, error.end)]
    if unknown and query.pattern is None and query.text[error.end] == ":":
        with contextlib.suppress(QueryError):
            titled = parse(f"{query.text[: error.end]} {query.text[error.end + 1 :]}")
            results = best_reading(replace(titled, top=query.top), run, has_notes=has_notes)
            if results.ranker == "words" and _top(results) >= _WELL:
                return replace(results, choice=0)
    return None


def _reading_to_text(query: Query, has_notes: bool) -> str:
    parts = []
    if query.like is not None:
        parts.append(f"the music of piece {query.like}")
    elif query.pattern is not None:
        parts.append(query.readings[0].music_to_text(query.text) if query.readings else "notes")
    elif has_notes or query.file is not None:
        parts.append("the music that was given")
    if query.words:
        parts.append(f"the words {shown(query.words)}")
    if query.filters:
        listed = " ".join(map(_filter_to_text, query.filters[:5])) + " ..." * bool(
            query.filters[5:]
        )
        parts.append(f"the filter{'s' * bool(query.filters[1:])} {listed}")
    return " and ".join(parts)


def _filter_to_text(wanted: Filter) -> str:
    values = "|".join(
        f"{value.least:.15g}..{value.greatest:.15g}".replace("-inf", "").replace("inf", "")
        if isinstance(value, Range)
        else shown(value)
        for value in wanted.values[:5]
    )
    more = "|..." * bool(wanted.values[5:])
    return f"{'-' * wanted.negated}{shown(wanted.field)[1:-1]}:{values}{more}"
