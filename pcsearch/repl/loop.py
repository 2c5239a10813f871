"""Reading lines, from a person or from a pipe."""

from __future__ import annotations

import os
import sys

import platformdirs

from pcsearch.errors import PcsearchError
from pcsearch.notes.display import counted
from pcsearch.repl import background, manual
from pcsearch.repl.commands import run_line
from pcsearch.repl.session import NO_STORE, Session
from pcsearch.repl.settings import Settings
from pcsearch.repl.terminal import print_error, say, warn


def run(session: Session) -> int:
    """Returns an exit code."""
    if sys.stdin.isatty() and sys.stdout.isatty():
        _converse(session)
        if background.busy():
            # Python would wait for the compiler, or take its memory away from under it.
            sys.stdout.flush()
            os._exit(0)
        return 0
    return _read_lines(session)


def _read_lines(session: Session) -> int:
    """An empty line ends each answer. The exit code is that of the first error."""
    code = 0
    for line in sys.stdin:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            run_line(session, line)
        except EOFError:
            break
        except PcsearchError as error:
            print_error(error)
            code = code or error.exit_code
        print(flush=True)
    return code


def _converse(session: Session) -> None:
    from pcsearch.repl.prompt import line_editor

    folder = platformdirs.user_state_path("pcsearch", appauthor=False)
    session.settings = Settings(folder / "settings")
    _greet(session)
    editor = line_editor(session, folder / "history")

    def shown(_: object) -> None:
        session.warm_up()

    editor.app.after_render += shown
    while True:
        try:
            line = editor.prompt()
        except KeyboardInterrupt:
            if not editor.default_buffer.text:
                say("To leave, type /quit or press Ctrl-D.")
            continue
        except EOFError:
            return
        if not line.strip():
            continue
        try:
            run_line(session, line)
        except EOFError:
            return
        except KeyboardInterrupt:
            print("\r", end="")  # over the terminal's ^C
            warn("Cancelled.")
        except (PcsearchError, OSError) as error:
            print_error(error)
        say()


def _greet(session: Session) -> None:
    if session.index is None:
        say(NO_STORE)
        return
    say(f"{counted(len(session.index), 'piece')} in {session.name}")
    if session.examples:
        say("Try these (Tab offers them), or type /help:")
        manual.print_rows([(example.query, example.about) for example in session.examples])
    else:
        say("Type some notes, such as E D# E D# E B D C A, a title or /help.")
    say()
