"""Options that hold for every query, kept in a file as they were typed."""

from __future__ import annotations

import contextlib
import itertools
from pathlib import Path

from pcsearch.errors import QueryError
from pcsearch.query import OPTIONS, parse, tokens
from pcsearch.query.options import RANGE_OPTIONS

SETTABLE = tuple(name for name in OPTIONS if name not in RANGE_OPTIONS)
#: These choose the ranker together, so one of them sets the others aside.
_RANKING = {"rank", "y", "window"}


class Settings:
    def __init__(self, file: Path | None = None) -> None:
        self.file = file
        self.options: dict[str, str] = {}
        if file is not None:
            with contextlib.suppress(OSError, QueryError):
                self.options = _checked(file.read_text(encoding="utf-8", errors="replace"))

    def __str__(self) -> str:
        return " ".join(self.options.values())

    def set(self, text: str) -> None:
        given = _checked(text)
        self.options = self._beside(given) | given
        self._save()

    def unset(self, names: list[str]) -> None:
        """With no names, all."""
        names = [name.partition("=")[0].lower() for name in names]
        for name in names:
            if name not in self.options:
                raise QueryError(f"{name} is not set. /set lists what is.")
        self.options = {k: v for k, v in self.options.items() if names and k not in names}
        self._save()

    def apply(self, text: str) -> str:
        """The query, followed by each setting that it neither gives nor contradicts."""
        for option in self._beside(_options(text)).values() if self.options else ():
            with contextlib.suppress(QueryError):
                text = parse(f"{text} {option}").text
        return text

    def _beside(self, given: dict[str, str]) -> dict[str, str]:
        taken = given.keys() | (_RANKING if given.keys() & _RANKING else set())
        return {name: option for name, option in self.options.items() if name not in taken}

    def _save(self) -> None:
        if self.file is not None:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            self.file.write_text(f"{self}\n", encoding="utf-8")


def _options(text: str) -> dict[str, str]:
    """Each option's name, and its `name=value`."""
    found, options = tokens(text), {}
    for (kind, start, end), (_, first, last) in itertools.pairwise(found):
        if kind == "option":
            name = _name(text, start, end)
            options[name] = f"{name}={text[first:last]}"
    return options


def _checked(text: str) -> dict[str, str]:
    for kind, start, end in tokens(text):
        is_range = kind == "option" and _name(text, start, end) in RANGE_OPTIONS
        if is_range or kind in ("note", "word", "field", "form"):
            message = f"/set takes these options, as in top=20: {', '.join(SETTABLE)}."
            raise QueryError(message, text, start, end)
    parse(text)
    return _options(text)


def _name(text: str, start: int, end: int) -> str:
    """An option's token ends in its `=`, which may follow a space."""
    return text[start : end - 1].strip().lower()
