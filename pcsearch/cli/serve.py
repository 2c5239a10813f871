"""`pcsearch serve`."""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer

from pcsearch import limits
from pcsearch.cli.common import (
    JsonOption,
    SchedulerOption,
    StoresOption,
    TimeLimitOption,
    TokenOption,
    open_reader,
    print_json,
    say,
)
from pcsearch.remote.address import HOST, PORT, address_to_text, listen_tcp


def serve(
    stores: StoresOption = None,
    scheduler: SchedulerOption = None,
    host: Annotated[
        str | None,
        typer.Option(help=f"The address to listen on. Any but loopback needs a token. [{HOST}]"),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help=f"The port; 0 picks a free one. [{PORT}]")
    ] = None,
    path: Annotated[
        Path | None, typer.Option("--socket", help="A Unix socket to listen on, in place of TCP.")
    ] = None,
    token: TokenOption = None,
    tls_cert: Annotated[Path | None, typer.Option(help="A PEM certificate. Turns TLS on.")] = None,
    tls_key: Annotated[Path | None, typer.Option(help="Its key, if in a file of its own.")] = None,
    time_limit: TimeLimitOption = limits.SERVER_SECONDS,
    as_json: JsonOption = False,
) -> None:
    """Answer searches on a socket: JSON-RPC 2.0, or a query a line. Nothing can be changed."""
    from pcsearch.remote.server import Server, run_until_signal, tls_context
    from pcsearch.remote.service import Service
    from pcsearch.remote.unix import listen_unix

    if path is not None and (host is not None or port is not None):
        raise typer.BadParameter("Give --socket, or --host and --port, not both.")
    if tls_key is not None and tls_cert is None:
        raise typer.BadParameter("--tls-key needs --tls-cert.")
    tls = None if tls_cert is None else tls_context(tls_cert, tls_key)

    with open_reader(stores, scheduler=scheduler) as index, contextlib.ExitStack() as stack:
        service = Service(index, token=token, seconds=time_limit)
        if path is None:
            port = PORT if port is None else port
            listener = listen_tcp(host or HOST, port, has_token=service.needs_token)
            host, port = stack.enter_context(listener).getsockname()[:2]
            address = address_to_text((host, port))
        else:
            listener = stack.enter_context(listen_unix(str(path.expanduser())))
            address = address_to_text(listener.getsockname())
        address = f"tls://{address}" if tls else address

        def announce() -> None:
            if as_json:
                print_json({"address": address, "port": port})
            else:
                say(f"Listening on {address}")
            sys.stdout.flush()

        index.warm_up()
        run_until_signal(Server(service, listener, tls), announce)
