"""`check`, `reindex`, `backup` and `restore`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pcsearch.cli.common import JsonOption, StoreOption, print_json, progress_bar, say, store_path
from pcsearch.errors import StoreDamagedError
from pcsearch.store import upkeep

_ADVICE = {
    "reindex": "The pieces are sound. `pcsearch reindex` mends the rest.",
    "salvage": "`pcsearch check --salvage NEW` copies the sound pieces into a new store.",
}


def check(
    store: StoreOption = None,
    salvage: Annotated[
        Path | None,
        typer.Option(metavar="NEW", help="Copy the sound pieces into a new store in this folder."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Do not derive the search index again to compare it.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Verify the store's pages and checksums, and its search index against its notes."""
    if salvage is not None:
        return _salvage(store_path(store), salvage, as_json)
    with progress_bar("Checking") as progress:
        findings = upkeep.check(store_path(store), progress=progress, derive=not quick)
    if as_json:
        print_json(findings.to_json())
    else:
        for line in findings.problems + findings.notices:
            say(line)
        counts = f"{_pieces(findings.pieces)}, {findings.notes:,} notes"
        say(f"The store is sound: {counts}." if findings.sound else _ADVICE[findings.remedy])
    if not findings.sound:
        raise typer.Exit(StoreDamagedError.exit_code)


def reindex(store: StoreOption = None, as_json: JsonOption = False) -> None:
    """Rebuild the search index from the stored notes. Run it again to finish an interrupted one."""
    with progress_bar("Reindexing") as progress:
        pieces = upkeep.reindex(store_path(store), progress=progress)
    if as_json:
        print_json({"pieces": pieces})
    else:
        say(f"Reindexed {_pieces(pieces)}.")


def backup(
    destination: Annotated[Path, typer.Argument(metavar="NEW", help="A new or empty folder.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a compact copy of the store, even while it is in use. The copy is itself a store."""
    pieces = upkeep.backup(store_path(store), destination)
    if as_json:
        print_json({"pieces": pieces, "path": destination})
    else:
        say(f"Copied {_pieces(pieces)} to {destination}.")


def restore(
    backup: Annotated[Path, typer.Argument(metavar="BACKUP", help="A copy of the store.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make the store hold what a backup holds, even while it is in use. Nothing is deleted."""
    with progress_bar("Restoring") as progress:
        outcome = upkeep.restore(store_path(store), backup, progress=progress)
    if as_json:
        return print_json(vars(outcome))
    say(f"Restored {_pieces(outcome.pieces)} from {backup}.")
    if outcome.set_aside:
        say(f"The damaged store is now in {outcome.set_aside}.")


def _salvage(source: Path, destination: Path, as_json: bool) -> None:
    with progress_bar("Salvaging") as progress:
        outcome = upkeep.salvage(source, destination, progress=progress)
    if as_json:
        return print_json(outcome.to_json())
    for piece_id, path in outcome.lost:
        say(f"Lost: piece {piece_id} {path}".rstrip())
    for piece_id in outcome.lost_evidence:
        say(f"Lost: the evidence of piece {piece_id}. `pcsearch sync --refresh` hears it again.")
    for name in outcome.lost_settings:
        say(f"Lost: the setting {name}")
    say(f"Saved {_pieces(outcome.pieces)} in {destination}.")
    if outcome.doubtful:
        say(
            f"Part of the store's list of pieces was lost, so others may be missing, and "
            f"{len(outcome.doubtful):,} of those saved may have been removed or changed since."
        )
    if outcome.lost or outcome.doubtful:
        say("`pcsearch sync` on the new store brings it up to date with its folders.")


def _pieces(count: int) -> str:
    return f"{count:,} piece{'s' * (count != 1)}"
