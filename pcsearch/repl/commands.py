"""What a line does. A command starts with a slash, which no query does."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import NamedTuple

from pcsearch.errors import PcsearchError, QueryError
from pcsearch.query import quote
from pcsearch.query.options import did_you_mean
from pcsearch.repl import hits, manual, patterns
from pcsearch.repl.paths import typed_path
from pcsearch.repl.report import print_report
from pcsearch.repl.session import Session
from pcsearch.repl.table import print_results
from pcsearch.repl.terminal import progress_bar, tell


class Command(NamedTuple):
    run: Callable[[Session, str], None]
    arguments: str
    about: str


def run_line(session: Session, line: str) -> None:
    """Raises EOFError for `/quit`."""
    line = expand(line)
    if not line.startswith("/"):
        _search(session, line)
        return
    word, *rest = line.split(maxsplit=1)
    COMMANDS[command_name(word)].run(session, "".join(rest))


def expand(line: str) -> str:
    """The command or query that a short form stands for: `2`, `help`, or a file's path."""
    line = line.strip()
    if line.lower() in ("help", "?", "quit", "exit"):
        return "/help" if line.lower() in ("help", "?") else "/quit"
    if line.isdecimal() and len(line) < 5:
        return f"/show {line}"
    if any(sign in line for sign in "/\\.") and os.path.isfile(path := typed_path(line)):
        return f"file:{quote(str(path))}"
    return line


def command_name(word: str) -> str:
    """The command that `/word` names. Its first letters will do: the first to fit is taken."""
    typed = word[1:].lower()
    for name in COMMANDS:
        if name.startswith(typed or "help"):
            return name
    if typed == "exit":
        return "quit"
    advice = did_you_mean(typed, COMMANDS, "/{}") or " /help lists them."
    raise QueryError(f"There is no such command.{advice}", word, 0, len(word))


def _search(session: Session, text: str) -> None:
    """A command that lacks its slash is taken as words only if some piece has them."""
    word, last = text.split()[0].lower(), (session.last, session.chosen, session.sound)
    slashless = QueryError(f"Commands start with a slash: /{word}", text, 0, len(word))
    try:
        search = session.search(text)
    except PcsearchError:
        if word in COMMANDS:
            raise slashless from None
        raise
    if word in COMMANDS and not any(hit.confidence > 0.9 for hit in search.results):
        session.last, session.chosen, session.sound = last
        raise slashless
    print_results(search.results, search.query)


def _more(session: Session, _: str) -> None:
    first = session.more()
    if first == len(session.searched.results):
        tell("There are no more hits.")
    else:
        print_results(session.searched.results, session.searched.query, first)


def _like(session: Session, words: str) -> None:
    number, _, rest = words.partition(" ") if words[:1].isdecimal() else ("", "", words)
    hit, _ = hits.choose(session, number)
    text = f"like:{hit.id} {rest}".strip()
    tell(f"{text}  ({hit.title})", "dim")
    _search(session, text)


def _hum(session: Session, words: str) -> None:
    from pcsearch.repl import microphone

    _ = session.store  # with no store, say so before anyone sings
    search = session.search(words, lambda: microphone.samples_to_notes(microphone.record()))
    print_results(search.results, search.query)


def _add(session: Session, words: str) -> None:
    if not words:
        raise QueryError("Give a folder or a file, as in /add ~/Music.")
    path = typed_path(words)
    os.stat(path)  # a mistyped folder makes no store
    session.index = index = session.writable()
    session.wait_until_warm()
    with progress_bar("Adding") as progress:
        report = index.add(path, progress=progress)
    print_report(report, len(index))


def _undo(session: Session, _: str) -> None:
    session.index = index = session.writable()
    print_report(index.undo(), len(index))


def _set(session: Session, words: str) -> None:
    if words:
        session.settings.set(words)
    current = str(session.settings)
    tell(f"Settings: {current}" if current else "Nothing is set. An example is /set top=20")


def _unset(session: Session, words: str) -> None:
    session.settings.unset(words.split())
    _set(session, "")


def _help(session: Session, topic: str) -> None:
    rows = [(f"/{name} {it.arguments}", it.about) for name, it in COMMANDS.items()]
    manual.print_help(topic.lower().lstrip("/"), rows, session.examples)


def _quit(_session: Session, _words: str) -> None:
    raise EOFError


COMMANDS = {
    "show": Command(hits.show, "[N [M]]", "Piano roll of hit N, at its Mth occurrence"),
    "play": Command(hits.play, "[N [M]|query]", "Play a hit from the match, or the query"),
    "more": Command(_more, "", "The next page of hits"),
    "like": Command(_like, "[N]", "Search for music like hit N"),
    "find": Command(patterns.find, "PATTERN", "Every exact occurrence of a pattern"),
    "count": Command(patterns.count, "PATTERN [by=FIELD]", "Count them, beside chance"),
    "themes": Command(patterns.themes, "[N]", "The tunes that hit N repeats"),
    "save": Command(hits.save, "[FILE]", "Write what /play played to a WAV file"),
    "add": Command(_add, "PATH", "Add a folder or a file to the store"),
    "set": Command(_set, "[OPTION=VALUE]", "Keep options for every query"),
    "unset": Command(_unset, "[OPTION]", "Drop one setting, or all"),
    "undo": Command(_undo, "", "Reverse the last change to the store"),
    "help": Command(_help, "[TOPIC]", f"Topics: {', '.join(manual.TOPICS)}"),
    "hum": Command(_hum, "[OPTIONS]", "Sing, hum or whistle a tune into the microphone"),
    "quit": Command(_quit, "", "Leave, as Ctrl-D does"),
}
