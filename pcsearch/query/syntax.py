"""Text to clauses, by the grammar. What each clause means is decided elsewhere."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes.words import mark_unprintable, shown

if TYPE_CHECKING:
    from lark import Lark, Token

OPENING_QUOTES = '"“”„«'


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a query. Quotes, if it had them, lie outside `start` and `end`."""

    query: str
    start: int
    end: int
    quoted: bool = False
    trail: str = ""

    @property
    def raw(self) -> str:
        return self.query[self.start : self.end]

    @property
    def text(self) -> str:
        """What the stretch stands for, with escapes undone."""
        return self.raw.replace('\\"', '"') + self.trail if self.quoted else self.raw

    def part(self, start: int, end: int) -> Span:
        return Span(self.query, self.start + start, self.start + end)

    def error(self, message: str) -> QueryError:
        return QueryError(mark_unprintable(message), self.query, self.start, self.end)


@dataclass(frozen=True, slots=True)
class Clause:
    """Words and notes (`PLAIN`), `name=value` (`OPTION`) or `name:value|value` (`FIELD`)."""

    kind: str
    name: Span
    values: list[Span]
    negated: bool = False


def quote(text: str) -> str:
    """Write any text, such as a title or a path, as one value of a query."""
    body = text.rstrip("\\")
    return '"' + body.replace('"', '\\"') + '"' + text[len(body) :]


@functools.cache
def _parser() -> Lark:
    from lark import Lark

    package = Path(__file__).parent.parent
    # A wheel holds the grammar inside the package; a checkout, beside it.
    home = package if (package / "grammar" / "query.lark").exists() else package.parent
    grammar = (home / "grammar" / "query.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=["start", "plain_word"])


@functools.cache
def terminal(name: str) -> re.Pattern[str]:
    """One of the grammar's terminals."""
    return re.compile(_parser().get_terminal(name).pattern.to_regexp())


def text_to_clauses(text: str) -> Iterator[Clause]:
    """The clauses in order. Those before a fault, and the one that it cuts short, come first."""
    from lark import UnexpectedInput

    if len(text) > limits.QUERY_CHARACTERS:
        raise QueryError(
            f"A query can have {limits.QUERY_CHARACTERS:,} characters, not {len(text):,}. "
            "Search with part of the music, or with file:."
        )
    parser = _parser().parse_interactive(text, "start")
    clause = None
    fault = None
    values = 0
    try:
        for token in parser.iter_parse():
            is_value = token.type in ("QUOTED", "BARE")
            values += is_value
            if values > limits.QUERY_TERMS:
                fault = _span(text, token).error(
                    f"A query can have {limits.QUERY_TERMS:,} options and filter values."
                )
                break
            if is_value and clause:
                clause.values.append(_span(text, token))
            elif token.type in ("PLAIN", "ABC_TUNE", "OPTION", "FIELD"):
                if clause:
                    yield clause
                clause = _clause(text, token)
        else:
            parser.feed_eof()
    except UnexpectedInput:
        assert clause is not None  # only a value can be missing
        fault = _missing_value(clause)
    if clause:
        yield clause
    if fault:
        raise fault


def _span(text: str, token: Token) -> Span:
    start = token.start_pos or 0
    if token.type != "QUOTED":
        return Span(text, start, start + len(token))
    length = len(token.rstrip("\\"))
    return Span(text, start + 1, start + length - 1, True, token[length:])


def _clause(text: str, token: Token) -> Clause:
    whole = _span(text, token)
    if token.type in ("PLAIN", "ABC_TUNE"):
        return Clause("PLAIN", whole, [])
    negated = token[0] in "-−–"
    start, end = whole.start + negated, whole.start + len(token[:-1].rstrip())
    quoted = text[start] in OPENING_QUOTES
    return Clause(token.type, Span(text, start + quoted, end - quoted, quoted), [], negated)


def _missing_value(clause: Clause) -> QueryError:
    last = clause.values[-1] if clause.values else clause.name
    after = last.end + last.quoted + len(last.trail)
    rest = last.query[after:].lstrip().lstrip(":=|").lstrip()
    if rest and rest[0] in OPENING_QUOTES:
        return Span(last.query, len(last.query) - len(rest), len(last.query)).error(
            'Close this quote, and put a space after it. Inside quotes, write a quote as \\".'
        )
    if clause.kind == "OPTION" and clause.values:
        return Span(last.query, after, after + 1).error("An option takes one value.")
    where = "after |" if clause.values else f"for {shown(clause.name.text)}"
    return Span(last.query, clause.name.start, after + 1).error(f"A value is missing {where}.")
