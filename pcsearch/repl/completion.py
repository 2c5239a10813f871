"""What could be typed next: commands, options, fields and their values, words, notes and paths."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from pcsearch.errors import PcsearchError
from pcsearch.notes.display import printable
from pcsearch.query import FORMS, NOTATIONS, OPTIONS, quote, tokens
from pcsearch.query.notations.notation import Notation
from pcsearch.repl.commands import COMMANDS
from pcsearch.repl.manual import TOPICS
from pcsearch.repl.session import Session
from pcsearch.repl.settings import SETTABLE
from pcsearch.text.folding import fold

_MOST, _MOST_WORDS = 200, 20
_LEAST_LETTERS = 3
_MUSIC = ("note", "rest", "bracket")
#: The last term: a name, its sign, any finished values, and the value that is being typed.
_TERM = re.compile(
    r'(?:^|\s)-?(?P<name>[^\W\d][\w.-]*)(?P<sign>[:=])(?:(?:"[^"]*"|[^\s"|]+)\|)*'
    r'(?P<value>"[^"]*|[^\s"|]*)$'
)


class Completions(Completer):
    def __init__(self, session: Session) -> None:
        self.session = session

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor.lstrip()[-1000:]
        with contextlib.suppress(PcsearchError, OSError):  # a search will say what is wrong
            found = (self._command if text[:1] == "/" else self._query)(
                text, event.completion_requested
            )
            yield from itertools.islice(found, _MOST)

    def _command(self, text: str, asked: bool) -> Iterable[Completion]:
        name, space, rest = text[1:].partition(" ")
        if not space:
            return _fitting(text, {f"/{name}": it.about for name, it in COMMANDS.items()})
        word = rest.rpartition(" ")[2]
        if name in ("add", "save"):
            return _paths(rest) if rest else ()
        if name == "set":
            option, sign, value = word.partition("=")
            if sign:
                return _option_values(option, value)
            return _fitting(word, {f"{name}=": OPTIONS[name].help for name in SETTABLE})
        words = {"help": [*TOPICS], "unset": [*self.session.settings.options], "play": ["query"]}
        return _fitting(word, dict.fromkeys(words.get(name, []), "")) if word or asked else ()

    def _query(self, text: str, asked: bool) -> Iterable[Completion]:
        if asked and not text and self.session.examples:
            return [Completion(it.query, display=it.about) for it in self.session.examples]
        if term := _TERM.search(text):
            name, value = term["name"].lower(), term["value"]
            if term["sign"] == "=":
                return _option_values(name, value)
            if name == "file":
                return _paths(value, quoted=True)
            return self._field_values(name, value) if name in self._fields() else ()
        word = text.rpartition(" ")[2].removeprefix("-")
        is_music = all(kind in _MUSIC for kind, _, _ in tokens(word))
        tune = _notation_before(text.removesuffix(word))
        # Unasked, no menu gets in the way of notes.
        in_tune = tune is not None and tune.accepts(word)
        if text.count('"') % 2 or (not asked and (is_music or in_tune or len(word) < 2)):
            return ()
        names = dict.fromkeys(tune.names, tune.help) if tune and asked and word else {}
        names |= {f"{name}:": "filter" for name in self._fields() if re.fullmatch(r"\w\w+", name)}
        names |= {f"{name}=": option.help for name, option in OPTIONS.items()}
        names |= {f"{name}:": about for name, (_, about) in FORMS.items()}
        return itertools.chain(_fitting(word, names), self._words(word))

    def _words(self, typed: str) -> Iterator[Completion]:
        """The words of names and titles that begin so, commonest first."""
        if len(typed) < _LEAST_LETTERS or not typed.isalpha() or self.session.index is None:
            return
        start = fold(typed)
        values = (self.session.store.field_values(f, typed)[:_MOST] for f in ("composer", "title"))
        words = re.findall(r"[^\W\d_]+", " ".join(itertools.chain(*values)).lower())
        counts = Counter(word for word in words if fold(word).startswith(start))
        for word, _ in counts.most_common(_MOST_WORDS):
            if word != typed.lower():
                yield Completion(word, -len(typed), display_meta="word")

    def _fields(self) -> list[str]:
        return [] if self.session.index is None else self.session.index.fields()

    def _field_values(self, field: str, typed: str) -> Iterator[Completion]:
        for value in map(printable, self.session.store.field_values(field, typed.lstrip('"'))):
            text = value if re.fullmatch(r"\w+", value) else quote(value)
            yield Completion(text, -len(typed), display=value[:70])


def _notation_before(text: str) -> Notation | None:
    """The notation of the tune that is being typed, going by its last two notes."""
    last = text.split()[-2:]
    named = (it for it in NOTATIONS.values() if it.names)
    return next((it for it in named if last and all(map(it.accepts, last))), None)


def _fitting(word: str, choices: dict[str, str]) -> Iterator[Completion]:
    for choice, about in choices.items():
        if choice.lower().startswith(word.lower()) and choice != word:
            yield Completion(choice, -len(word), display_meta=about)


def _option_values(name: str, typed: str) -> Iterator[Completion]:
    return _fitting(typed, dict.fromkeys(OPTIONS[name].values if name in OPTIONS else (), ""))


def _paths(typed: str, *, quoted: bool = False) -> Iterator[Completion]:
    """With `quoted`, as a query has them. A folder's quote stays open."""
    stem = typed.removeprefix('"')
    for path in PathCompleter(expanduser=True).get_completions(Document(stem), CompleteEvent()):
        name = path.display_text
        hidden = name.startswith(".") and name.rstrip("/") == path.text
        if name == printable(name) and not hidden:
            folder = name.endswith("/")
            text = stem + path.text + "/" * folder
            if quoted:
                text = quote(text)[:-1] if folder else quote(text)
            yield Completion(text, -len(typed), display=name)
