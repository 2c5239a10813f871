"""`pcsearch` alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

import pcsearch
from pcsearch.cli import COMMANDS
from pcsearch.cli.common import (
    SchedulerOption,
    ServerOption,
    StoresOption,
    is_unmade_default,
    open_index,
    open_reader,
    say,
    stores_name,
)
from pcsearch.errors import PcsearchError

if TYPE_CHECKING:
    from pcsearch.index import Index


def repl(
    context: typer.Context,
    stores: StoresOption = None,
    scheduler: SchedulerOption = None,
    server: ServerOption = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find recordings and scores from a few notes, in any key.

    With no command, opens the REPL. With piped input, reads a query a line.
    """
    if context.args:
        context.fail(_unknown(context.args[0]))
    if version:
        import importlib.metadata

        say(f"pcsearch {importlib.metadata.version('pcsearch')}")
        return
    from pcsearch.repl import loop
    from pcsearch.repl.session import Session

    def writable() -> Index:
        if server is not None:
            raise PcsearchError("A server is read-only. Run `pcsearch add` where its store is.")
        if session.index is None:
            return open_index(None, create=True)
        if not isinstance(session.index, pcsearch.Index):
            raise PcsearchError("These stores are read-only here. Use `pcsearch add --store DIR`.")
        return session.index

    unmade = not stores and server is None and scheduler is None and is_unmade_default(None)
    index = None if unmade else open_reader(stores, server, scheduler)
    session = Session(index, writable, server or stores_name(stores), remote=server is not None)
    raise typer.Exit(loop.run(session))


def _unknown(word: str) -> str:
    from pcsearch.query.options import did_you_mean
    from pcsearch.query.syntax import shown

    if word in COMMANDS:
        return f"Put the command first, as in: pcsearch {word} --store DIR"
    advice = did_you_mean(word, COMMANDS) or " To search, use: pcsearch search C D E"
    return f"{shown(word)} is not a command.{advice}"
