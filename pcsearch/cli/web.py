"""`pcsearch web`."""

from __future__ import annotations

import contextlib
import os
import shlex
import socket
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pcsearch
from pcsearch import limits
from pcsearch.cli.common import (
    JsonOption,
    SchedulerOption,
    StoresOption,
    TimeLimitOption,
    TokenOption,
    existing,
    expanded,
    open_index,
    open_reader,
    print_json,
    say,
)
from pcsearch.demo import EXAMPLES, TUNES
from pcsearch.remote.address import HOST, address_to_text, listen_tcp
from pcsearch.remote.errors import ServerError

if TYPE_CHECKING:
    from pcsearch.index import Index

PORT = 7441

PortOption = Annotated[
    int | None,
    typer.Option(min=0, max=65535, help=f"The port; 0 picks a free one. [{PORT}, if free]"),
]
OpenOption = Annotated[
    bool, typer.Option("--open/--no-open", help="Open the page, when run from a terminal.")
]


def web(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER]...", help="Music to add, and to follow while serving."),
    ] = None,
    stores: StoresOption = None,
    scheduler: SchedulerOption = None,
    edit: Annotated[
        bool | None,
        typer.Option(
            "--edit/--no-edit", help="Let visitors correct fields. [if there is a FOLDER]"
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = HOST,
    port: PortOption = None,
    token: TokenOption = None,
    time_limit: TimeLimitOption = limits.SERVER_SECONDS,
    browser: OpenOption = True,
    as_json: JsonOption = False,
) -> None:
    """Serve a page on which to search, browse and hear your music."""
    folders, stores = existing(folders or ()), expanded(stores or ())
    if not (folders or edit):
        index = open_reader(stores, scheduler=scheduler)
    elif stores[1:] or scheduler:
        raise typer.BadParameter("A FOLDER and --edit need one --store, and no --scheduler.")
    else:
        index = open_index(stores[0] if stores else None, create=bool(folders))
    with index:
        run_web(
            index,
            host,
            port,
            token,
            folders=folders,
            writable=bool(folders) if edit is None else edit,
            seconds=time_limit,
            browser=browser,
            as_json=as_json,
        )


def run_web(
    index: Index,
    host: str = HOST,
    port: int | None = None,
    token: str | None = None,
    *,
    folders: Sequence[Path] = (),
    writable: bool = False,
    seconds: float = limits.SERVER_SECONDS,
    browser: bool = True,
    as_json: bool = False,
) -> None:
    """Serve until Ctrl-C."""
    from pcsearch.remote.service import Service
    from pcsearch.web.following import Follower
    from pcsearch.web.server import create_app, create_server
    from pcsearch.web.site import Site

    is_demo = any(piece.path == str(TUNES.resolve()) for piece in index.pieces(limit=1))
    with (
        contextlib.closing(Service(index, token=token, seconds=seconds)) as service,
        _listen(host or HOST, port, service.needs_token) as listener,
        Follower(index, folders) if folders else contextlib.nullcontext() as follower,
    ):
        site = Site(EXAMPLES if is_demo else (), _add_command(index), writable, follower)
        server = create_server(create_app(service, host=host, site=site))
        if not follower:
            index.warm_up()
            index.browse(limit=0)
        bound, port = listener.getsockname()[:2]
        name = {"0.0.0.0": HOST, "::": "::1"}.get(bound, bound)  # localhost may be the other family
        address = f"http://{address_to_text((name, port))}/"
        if as_json:
            print_json({"address": address, "port": port})
        else:
            say(f"The page is at {address} (Ctrl-C stops it)")
        sys.stdout.flush()
        if browser and sys.stdout.isatty():
            # Some browsers keep their caller waiting until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            server.run([listener])


def _add_command(index: Index) -> str:
    """Of several stores, it fills the first."""
    store = str(index.paths[0] if isinstance(index, pcsearch.Shards) else index.path.absolute())
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["pcsearch", "add", "FOLDER", "--store", store])


def _listen(host: str, port: int | None, has_token: bool) -> socket.socket:
    if port is None:
        with contextlib.suppress(ServerError):
            return listen_tcp(host, PORT, has_token=has_token)
    return listen_tcp(host, port or 0, has_token=has_token)
