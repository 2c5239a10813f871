"""`pcsearch tag`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pcsearch.cli.common import (
    SOME_FILES_FAILED,
    JsonOption,
    StoreOption,
    existing,
    open_index,
    print_json,
    say,
    warn,
)
from pcsearch.notes.display import counted


def tag(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    to: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Write copies there.")] = None,
    in_place: Annotated[bool, typer.Option("--in-place", help="Change the files.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the fields that `accept` and `edit` have set into the recordings' tags."""
    if in_place == (to is not None):
        raise typer.BadParameter("Give --to FOLDER for copies, or --in-place, but not both.")
    with open_index(store) as index:
        done = index.tag(*existing(paths), to=to, in_place=in_place, dry_run=dry_run)
    good = [it for it in done if not it.problem]
    for it in done:
        if it.problem:
            warn(f"{it.path}: {it.problem}")
    if as_json:
        print_json({"files": [vars(it) for it in done], "dry_run": dry_run})
    else:
        for it in good:
            changes = (f"{k}: {old or ''} -> {new or ''}" for k, (old, new) in it.changes.items())
            say(it.target, *changes)
        say(f"# {'Would write' if dry_run else 'Wrote'} {counted(len(good), 'file')}.")
    if len(good) < len(done):
        raise typer.Exit(SOME_FILES_FAILED)
