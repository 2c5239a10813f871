"""What the commands share: options, opening a store, printing, and exit codes.

A command is a typer function. It prints with `say` (output), `warn` (messages), `print_json` and
`progress_bar`, and it fails by raising a `PcsearchError`, or `typer.Exit(code)`.
"""

from __future__ import annotations

import contextlib
import errno
import glob
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

import pcsearch
from pcsearch.errors import PcsearchError, ReadError, StoreFullError, StoreNotFoundError
from pcsearch.repl.terminal import print_error, progress_bar, say, warn

if TYPE_CHECKING:
    from pcsearch.index import Index

__all__ = [
    "JsonOption",
    "SchedulerOption",
    "ServerOption",
    "StoreOption",
    "StoresOption",
    "TimeLimitOption",
    "TokenOption",
    "open_index",
    "open_reader",
    "print_json",
    "progress_bar",
    "say",
    "store_path",
    "warn",
]

#: Exit codes beside those of the error classes. The last two are what a shell gives the signals.
SOME_FILES_FAILED = 5
INTERRUPTED = 130
PIPE_CLOSED = 141

StoreOption = Annotated[
    Path | None,
    typer.Option(
        "--store",
        metavar="DIR",
        help="The store. Default: $PCSEARCH_STORE, else one in your data folder.",
    ),
]
StoresOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--store",
        metavar="DIR",
        help="The store; repeat it to use several as one. Default: $PCSEARCH_STORE, else one in "
        "your data folder.",
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on the workers of a Dask scheduler."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ServerOption = Annotated[
    str | None,
    typer.Option(
        "--server", metavar="ADDRESS", help="Use a running `pcsearch serve` in place of a store."
    ),
]


def _checked_token(token: str | None) -> str | None:
    if token is not None and not token.strip():
        raise typer.BadParameter("The token is empty. Give a long secret, or leave it out.")
    return token


TokenOption = Annotated[
    str | None,
    typer.Option(
        "--token",
        envvar="PCSEARCH_TOKEN",
        callback=_checked_token,
        help="A secret that clients must give. The variable keeps it from other users' sight.",
    ),
]
TimeLimitOption = Annotated[
    float,
    typer.Option("--time-limit", metavar="SECONDS", help="The longest that a search may take."),
]


def store_path(store: Path | None) -> Path:
    """The store that `--store` names, or the default one."""
    given = store or os.environ.get("PCSEARCH_STORE")
    if given:
        return Path(os.path.expanduser(given))
    import platformdirs

    return platformdirs.user_data_path("pcsearch", appauthor=False) / "music.pcs"


def is_unmade_default(store: Path | None) -> bool:
    """Whether the user named no store, and has yet to add anything to the default one."""
    return not (store or os.environ.get("PCSEARCH_STORE") or store_path(None).exists())


def open_index(store: Path | None, *, create: bool = False) -> Index:
    if not create and is_unmade_default(store):
        raise StoreNotFoundError(
            "There is no music yet. Run `pcsearch add FOLDER`, or try `pcsearch demo`."
        )
    return pcsearch.Index(store_path(store), create=create)


def open_reader(
    stores: Sequence[Path] | None, server: str | None = None, scheduler: str | None = None
) -> Index:
    """A store, several, or a server. Only the reading half of `Index` may be used."""
    if server is not None:
        if stores or scheduler is not None:
            other = "--store" if stores else "--scheduler"
            raise typer.BadParameter(f"Give {other} or --server, not both.")
        return cast("Index", pcsearch.connect(server))
    paths = expanded(stores or ())
    if len(paths) <= 1 and scheduler is None:
        return open_index(paths[0] if paths else None)
    return cast("Index", pcsearch.Shards(paths or [store_path(None)], scheduler=scheduler))


def stores_name(stores: Sequence[Path] | None) -> str:
    """What to call the stores that `open_reader` opens."""
    return ", ".join(str(path.absolute()) for path in expanded(stores or ()) or [store_path(None)])


def expanded(paths: Sequence[Path]) -> list[Path]:
    """Expands `~` and `*`, as Windows shells do not. A path that fits nothing stays."""
    found: list[Path] = []
    for path in map(os.path.expanduser, paths):
        matches = [] if os.path.lexists(path) else sorted(glob.glob(path.replace("[", "[[]")))
        found += map(Path, matches or [path])
    return found


def existing(paths: Sequence[Path]) -> list[Path]:
    """As `expanded`, but refuses a mistyped path before any work."""
    found = expanded(paths)
    for path in found:
        if not os.path.lexists(path):
            raise ReadError(f"{path}: There is no such file or folder.")
    return found


def print_json(data: Any) -> None:
    """Escaped to ASCII, so it means the same in every encoding. Indented only on a terminal."""
    print(json.dumps(data, indent=2 if sys.stdout.isatty() else None, default=str))


@contextlib.contextmanager
def errors_as_exit_codes() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None
    except PcsearchError as error:
        print_error(error)
        raise typer.Exit(error.exit_code) from None
    except OSError as error:
        _drop_unwritable_output()
        # Windows reports a write to a closed pipe as EINVAL.
        if isinstance(error, BrokenPipeError) or (os.name == "nt" and error.errno == errno.EINVAL):
            raise typer.Exit(PIPE_CLOSED) from None
        print_error(error)
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        raise typer.Exit((StoreFullError if full else PcsearchError).exit_code) from None


def _drop_unwritable_output() -> None:
    """Python flushes once more as it exits, and would complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
