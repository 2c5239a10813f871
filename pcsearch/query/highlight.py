"""The tokens of a query, finished or not, for highlighting."""

from __future__ import annotations

from collections.abc import Iterator

from pcsearch.errors import QueryError
from pcsearch.notes.words import WORD
from pcsearch.query.notations import NOTATIONS
from pcsearch.query.options import OPTIONS, read_option
from pcsearch.query.parser import form_name
from pcsearch.query.plain import runs_to_readings
from pcsearch.query.punctuation import tidy
from pcsearch.query.stretches import is_real_word
from pcsearch.query.syntax import Clause, Span, text_to_clauses

TOKEN_KINDS = ("note", "rest", "bracket", "word", "option", "form", "field", "value", "error")


def tokens(text: str) -> list[tuple[str, int, int]]:
    """`(kind, start, end)` in order, with no overlap. Never raises.

    A kind is one of `TOKEN_KINDS`. A name takes in its sign (`top=`, `-composer:`), and a value
    its quotes. Separators are left out. Text with several readings is marked by the first.
    """
    found: list[tuple[str, int, int]] = []
    runs, finished = [], False
    try:
        for clause in text_to_clauses(text):
            if clause.kind == "PLAIN":
                runs.append(clause.name)
            else:
                found += _named(clause)
        finished = True
    except QueryError:
        pass
    found = sorted([*found, *_plain(runs)], key=lambda token: token[1])
    if not finished and (rest := text[found[-1][2] if found else 0 :].lstrip()):
        found.append(("error", len(text) - len(rest), len(text)))
    return found


def _plain(runs: list[Span]) -> Iterator[tuple[str, int, int]]:
    try:
        music = [range(*place) for it in runs_to_readings(runs)[:1] for place in it.places]
        fault = None
    except QueryError as error:
        music, fault = [], range(error.start, error.end)
    for run in runs:
        for found in WORD.finditer(tidy(run.raw)):
            word, start, end = found[0], run.start + found.start(), run.start + found.end()
            if fault is None:
                kind = _music_kind(word) if any(start in place for place in music) else "word"
            elif start in fault:
                kind = "error"
            elif any(
                it.guess and not it.own_punctuation and it.accepts(word)
                for it in NOTATIONS.values()
            ):
                kind = _music_kind(word)
            else:
                kind = "word" if is_real_word(word) else "error"
            yield kind, start, end


def _music_kind(word: str) -> str:
    if word[0] in "[]":
        return "bracket"
    return "rest" if word.partition(":")[0].lower() in ("r", "rest", "0") else "note"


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
