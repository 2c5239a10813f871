"""The tokens of a query, finished or not, for highlighting."""

from __future__ import annotations

from collections.abc import Iterator

from pcsearch.errors import QueryError
from pcsearch.notes.words import WORD, read_word
from pcsearch.query.options import OPTIONS, read_option
from pcsearch.query.parser import form_name
from pcsearch.query.spelling import spell_letters
from pcsearch.query.syntax import Clause, text_to_clauses

TOKEN_KINDS = ("note", "rest", "bracket", "option", "form", "field", "value", "error")


def tokens(text: str) -> list[tuple[str, int, int]]:
    """`(kind, start, end)` in order, with no overlap. Never raises.

    A kind is one of `TOKEN_KINDS`. A name takes in its sign (`top=`, `-composer:`), and a value
    its quotes. Separators are left out.
    """
    found: list[tuple[str, int, int]] = []
    try:
        for clause in text_to_clauses(text):
            found += _notes(clause) if clause.kind == "MUSIC" else _named(clause)
    except QueryError:
        rest = text[found[-1][2] if found else 0 :].lstrip()
        if rest:
            found.append(("error", len(text) - len(rest), len(text)))
    return found


def _notes(clause: Clause) -> Iterator[tuple[str, int, int]]:
    run = clause.name
    for word in WORD.finditer(run.raw):
        try:
            pitches, _ = read_word(word[0], spell_letters)
            kind = "note" if pitches else "bracket" if word[0][0] in "[]" else "rest"
        except ValueError:
            kind = "error"
        yield kind, run.start + word.start(), run.start + word.end()


def _named(clause: Clause) -> Iterator[tuple[str, int, int]]:
    name, value_kind = clause.name, "value"
    if clause.kind == "FIELD":
        kind, sign = "form" if form_name(clause) else "field", ":"
    else:
        kind, sign = "option" if name.text.lower() in OPTIONS else "error", "="
        try:
            for value in clause.values:
                read_option(name, value)
        except QueryError:
            value_kind = "error"
    yield kind, name.start - name.quoted - clause.negated, name.query.index(sign, name.end) + 1
    for value in clause.values:
        yield value_kind, value.start - value.quoted, value.end + value.quoted + len(value.trail)
