"""The line editor: colours, a hint under the line, completion and history."""

from __future__ import annotations

import contextlib
import functools
import textwrap
from collections.abc import Callable
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, completion_is_selected, has_completions, is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import (
    ConditionalContainer,
    Float,
    FloatContainer,
    FormattedTextControl,
    Window,
)
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from pcsearch.errors import QueryError
from pcsearch.notes.display import printable
from pcsearch.query import parse, tokens
from pcsearch.repl.commands import COMMANDS, command_name, expand
from pcsearch.repl.completion import Completions
from pcsearch.repl.session import Session
from pcsearch.repl.terminal import COMPILING

PROMPT = "pcsearch> "
#: A longer line, such as a pasted score, is checked only on Enter.
_LONGEST = 5000
_STYLE = {
    "prompt": "bold",
    "note": "ansicyan bold",
    "rest": "ansicyan",
    "bracket": "ansicyan",
    "word": "",
    "option": "ansimagenta",
    "form": "ansimagenta",
    "field": "ansiyellow",
    "value": "ansigreen",
    "command": "ansimagenta bold",
    "error": "ansired underline",
    "mistake": "ansired",
    "hint": "ansibrightblack",
    "rprompt": "ansibrightblack",
}


def highlight(text: str) -> list[str]:
    """Each character's style. The word that is still being typed is not yet an error."""
    styles = [""] * len(text)
    if text.lstrip().startswith("/"):
        found = [("command", 0, text.index("/") + len(text.split()[0]))]
    else:
        found = tokens(text) if 0 < len(text) <= _LONGEST else []
    for kind, start, end in found:
        if kind != "error" or end < len(text):
            styles[start:end] = [f"class:{kind}"] * (end - start)
    return styles


@functools.lru_cache(maxsize=1)
def hint(text: str) -> tuple[str, str]:
    """The style and the words under the line: what is wrong with it, or what its command takes."""
    line = expand(text) if len(text) <= _LONGEST else ""
    try:
        if line.startswith("/"):
            name = command_name(line.split()[0])
            usage = f"/{name} {COMMANDS[name].arguments}".strip()
            return "class:hint", f"{usage}  {COMMANDS[name].about}"
        if line:
            parse(line)
    except QueryError as error:
        typing = not error.text or error.end >= len(text.lstrip())
        return "class:hint" if typing else "class:mistake", printable(error.message)
    return "", ""


class _Colours(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        styles = highlight(document.text)

        def line(number: int) -> StyleAndTextTuples:
            start = document.translate_row_col_to_index(number, 0)
            return list(zip(styles[start:], document.lines[number], strict=False))

        return line


_KEYS = KeyBindings()


@_KEYS.add("tab", filter=~completion_is_selected)
def _complete(event: KeyPressEvent) -> None:
    """The usual Tab is lost if it comes while the menu for the last letter is being made."""
    buffer = event.current_buffer
    asked = CompleteEvent(completion_requested=True)
    found = list(buffer.completer.get_completions(buffer.document, asked))
    if len(found) == 1:
        buffer.apply_completion(found[0])
    elif buffer.complete_state:
        buffer.complete_next()
    else:
        buffer.start_completion()


def line_editor(session: Session, history: Path) -> PromptSession[str]:
    editor: PromptSession[str] = PromptSession(
        [("class:prompt", PROMPT)],
        lexer=_Colours(),
        style=Style.from_dict(_STYLE),
        completer=Completions(session),
        complete_in_thread=True,
        key_bindings=_KEYS,
        reserve_space_for_menu=6,
        history=_history(history),
        rprompt=lambda: printable(session.settings),
        refresh_interval=0.5,
    )

    def words() -> StyleAndTextTuples:
        style, text = hint(editor.default_buffer.text)
        if not text and session.still_compiling:
            style, text = "class:hint", COMPILING
        elif not editor.default_buffer.text and session.last and session.last.results:
            style, text = "class:hint", "/show 1   /play 1   /like 1   /more   /help"
        return [(style, textwrap.fill(text, max(10, editor.output.get_size().columns - 1)))]

    @Condition
    def covers_nothing() -> bool:
        document = editor.default_buffer.document
        fits = len(PROMPT + document.text) < editor.output.get_size().columns
        return document.is_cursor_at_the_end or (fits and document.line_count == 1)

    # A toolbar would lie at the foot of the window, far from the line that it speaks of.
    window = Window(FormattedTextControl(words))
    shown = ConditionalContainer(window, ~is_done & ~has_completions & covers_nothing)
    frame = next(part for part in editor.layout.walk() if isinstance(part, FloatContainer))
    frame.floats.append(Float(shown, left=0, right=0, ycursor=True, transparent=True))
    return editor


def _history(file: Path) -> History:
    with contextlib.suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
        return FileHistory(file)
    return InMemoryHistory()
