"""`pcsearch demo`."""

from __future__ import annotations

import hashlib
import importlib.metadata
import shutil
from typing import TYPE_CHECKING, Annotated

import platformdirs
import typer

import pcsearch
from pcsearch.cli.common import progress_bar
from pcsearch.cli.web import OpenOption, PortOption, run_web
from pcsearch.demo import EXAMPLES, TUNES
from pcsearch.errors import PcsearchError, ReadError

if TYPE_CHECKING:
    from pcsearch.index import Index


def demo(
    web: Annotated[bool, typer.Option("--web", help="Open the search page, not the REPL.")] = False,
    port: PortOption = None,
    browser: OpenOption = True,
) -> None:
    """Try pcsearch on a small built-in collection. Your own store is not touched."""
    if web:
        with demo_index() as index:
            run_web(index, port=port, browser=browser)
    elif port is not None:
        raise typer.BadParameter("--port is for the page. Give --web too.")
    else:
        from pcsearch.repl import loop
        from pcsearch.repl.session import Session

        with demo_index() as index:
            raise typer.Exit(loop.run(Session(index, _refuse, "the demo", examples=EXAMPLES)))


def _refuse() -> Index:
    raise PcsearchError("The demo stays as it is. For your own music, run: pcsearch add FOLDER")


def demo_index() -> Index:
    """The demo collection's store, in the user's cache folder. It is built when first needed."""
    version = importlib.metadata.version("pcsearch")
    stamp = hashlib.sha256(f"{version} {TUNES}".encode() + TUNES.read_bytes()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("pcsearch", appauthor=False) / "demo"
    path, built = folder / f"{stamp}.pcs", folder / f"{stamp}.built"
    if not (built.exists() and path.exists()):
        for old in set(folder.glob("*.pcs")) - {path}:
            old.with_suffix(".built").unlink(missing_ok=True)
            shutil.rmtree(old, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        built.unlink(missing_ok=True)
        with pcsearch.Index(path, create=True) as index, progress_bar("Building the demo") as bar:
            failed = index.add(TUNES, progress=bar).failed
        if failed:
            raise ReadError(f"{TUNES}: {failed[0][1]}")
        built.touch()
    return pcsearch.Index(path)
