"""What every way of typing music has."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pcsearch.notes.words import WORD
from pcsearch.query.pattern import Pattern
from pcsearch.query.syntax import Span, terminal


class Music(NamedTuple):
    """One way to read some text. `label` tells the user which; the least `doubt` is tried first."""

    label: str
    pattern: Pattern | None
    doubt: int = 1


@dataclass(frozen=True)
class Notation:
    """`read` gives each way to read some runs of text, or raises `QueryError`.

    With `prefixed`, it is written `name:"value"`, and `example` is such a value. With `guess`, it
    needs no prefix where every word passes `accepts`; `guess` is like `read`, but gives nothing if
    the text lacks the notation's marks. It then takes `least` notes alone, and `least_beside_words`
    among words. `words` splits the text, after `tidy` unless the notation has `own_punctuation`.
    """

    name: str
    example: str
    help: str
    read: Callable[[Sequence[Span]], list[Music]]
    prefixed: bool = True
    guess: Callable[[Sequence[Span]], list[Music]] | None = None
    accepts: Callable[[str], bool] = bool
    least: int = 3
    least_beside_words: int = 5
    words: re.Pattern[str] = WORD
    own_punctuation: bool = False
    keyless: bool = False
    #: For completion.
    names: tuple[str, ...] = ()


def shaped_as(name: str) -> Callable[[str], bool]:
    """A test of whether a whole word is this terminal of the grammar."""
    return lambda word: bool(terminal(name).fullmatch(word))


def note_shaped_as(name: str) -> Callable[[str], bool]:
    """The same for a note, which may have a length, or be a rest, a bracket or `?`."""

    def accepts(word: str) -> bool:
        note = word.partition(":")[0]
        return note.lower() in ("r", "rest", "[", "]", "?") or shaped_as(name)(note)

    return accepts


def joined(runs: Sequence[Span]) -> str:
    return " ".join(run.raw for run in runs)
