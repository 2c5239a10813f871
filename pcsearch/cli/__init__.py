"""The commands. Each is a typer function, whose module is imported only when it is run."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from typing import Any

import typer
from typer.core import TyperCommand

from pcsearch.cli.common import errors_as_exit_codes
from pcsearch.repl.terminal import COMPILING, prepare_streams, warn
from pcsearch.runtime import compiling

#: Each command's `module:function` in this package, and its line in `pcsearch --help`.
COMMANDS = {
    "demo": ("demo:demo", "Try it on a small built-in collection."),
    "add": ("add:add", "Add files and folders to the store."),
    "sync": ("add:sync", "Bring the store up to date with its folders."),
    "remove": ("pieces:remove", "Take pieces out of the store."),
    "edit": ("pieces:edit", "Correct or remove a piece's fields."),
    "undo": ("undo:undo", "Reverse the last change."),
    "bin": ("undo:show_bin", "List or empty what has left the store."),
    "merge": ("merge:merge", "Copy the pieces of other stores into the store."),
    "list": ("pieces:list_pieces", "List the pieces."),
    "info": ("pieces:info", "Describe the store, or one piece."),
    "search": ("search:search", "Search once."),
    "find": ("find:find", "List or count every occurrence of a pattern."),
    "themes": ("find:themes", "List the tunes that pieces repeat."),
    "identify": ("identify:identify", "Find the best matches of files, as CSV."),
    "tracklist": ("tracklist:tracklist", "Say what is played when in a long recording."),
    "accept": ("accept:accept", "Name recordings by what is played in them."),
    "tag": ("tag:tag", "Write names into the tags of recordings."),
    "align": ("align:align", "Map the times and bars of one piece to another's."),
    "duplicates": ("identify:duplicates", "Group pieces that hold the same music."),
    "export": ("export:export", "Write the pieces in other tools' formats."),
    "serve": ("serve:serve", "Answer searches on a socket."),
    "web": ("web:web", "Serve the search page."),
    "evaluate": ("evaluate:evaluate", "Measure the ranking on a labelled task."),
    "check": ("upkeep:check", "Verify the store."),
    "backup": ("upkeep:backup", "Copy the store, even while it is in use."),
    "restore": ("upkeep:restore", "Go back to a backup, even while the store is in use."),
    "reindex": ("upkeep:reindex", "Rebuild the index from the stored notes."),
}


class _Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        with errors_as_exit_codes():
            return super().invoke(ctx)


def command(name: str | None) -> Any:
    """One of `COMMANDS`, ready to parse its arguments; or, for None, `pcsearch` alone."""
    module, function = (COMMANDS[name][0] if name else "repl:repl").split(":")
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(
        cls=_Command,
        epilog=None if name else _overview(),
        # A query may start with -composer:, and a mistyped command gets its own message.
        context_settings={
            "ignore_unknown_options": name in ("search", "find"),
            "allow_extra_args": name is None,
            "allow_interspersed_args": name is not None,
        },
    )(getattr(importlib.import_module(f"{__name__}.{module}"), function))
    return typer.main.get_command(app)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit code."""
    prepare_streams()
    compiling.on_first_compile(lambda: warn(COMPILING))
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words[:1] == ["help"]:
        words = [*words[1:2], "--help"]
    name = words.pop(0) if words and words[0] in COMMANDS else None
    try:
        command(name).main(words, prog_name=f"pcsearch {name}" if name else "pcsearch")
    except SystemExit as stop:
        if isinstance(stop.code, str):
            raise
        return stop.code or 0
    return 0


def _overview() -> str:
    lines = [f"{name:<12}{about}" for name, (_, about) in COMMANDS.items()]
    # \b keeps the help formatter from joining the lines.
    return "\b\nCommands:\n  " + "\n  ".join(lines) + "\n\nEach has its own --help."
