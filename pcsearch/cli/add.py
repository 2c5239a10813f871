"""`pcsearch add` and `pcsearch sync`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pcsearch.cli.common import (
    SOME_FILES_FAILED,
    JsonOption,
    SchedulerOption,
    StoreOption,
    existing,
    open_index,
    print_json,
    progress_bar,
)
from pcsearch.repl.report import print_problems, print_report

if TYPE_CHECKING:
    from pcsearch.index import Index
    from pcsearch.ingest import Report


def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    metadata: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="A catalogue: a row a file, and a column a field."),
    ] = None,
    transcriptions: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="MIDI files to use in place of transcribing recordings."),
    ] = None,
    pattern: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help='Take fields from the paths, as in "{composer}/{title}".'
        ),
    ] = None,
    store: StoreOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add recordings, MIDI files and scores to the store, which is made if there is none.

    Adding a file again changes nothing, so the same command resumes one that was stopped.
    """
    paths = existing(paths)
    metadata, transcriptions = (path and existing([path])[0] for path in (metadata, transcriptions))
    with open_index(store, create=True) as index:
        with progress_bar("Adding") as progress:
            report = index.add(
                *paths,
                catalogue=metadata,
                transcriptions=transcriptions,
                pattern=pattern,
                progress=progress,
                scheduler=scheduler,
            )
        finish(index, report, as_json)


def sync(
    moved: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="OLD NEW", help="A folder that was at OLD is now at NEW."),
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Listen again to what older listeners transcribed.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would happen, and change nothing.")
    ] = False,
    store: StoreOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Follow the files that are new, changed, moved or deleted in the folders that were added."""
    with open_index(store) as index:
        with progress_bar("Syncing") as progress:
            report = index.sync(
                moved=dict([moved]) if moved else None,
                refresh=refresh,
                dry_run=dry_run,
                progress=progress,
                scheduler=scheduler,
            )
        finish(index, report, as_json)


def finish(index: Index, report: Report, as_json: bool) -> None:
    if as_json:
        print_problems(report)
        print_json(report.to_json())
    else:
        print_report(report, len(index))
    if report.failed:
        raise typer.Exit(SOME_FILES_FAILED)
