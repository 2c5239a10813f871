"""`pcsearch accept`."""

from __future__ import annotations

import dataclasses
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
    progress_bar,
    say,
    warn,
)
from pcsearch.cli.tracklist import LibraryOption
from pcsearch.notes.display import confidence_to_text, counted, printable, seconds_to_clock
from pcsearch.works.identify import options_only
from pcsearch.works.tapes.accepting import SURE
from pcsearch.works.tapes.tracks import Track, Tracklist


def accept(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files and folders.")],
    query: LibraryOption = "",
    confidence: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="Accept names that are this sure.")
    ] = SURE,
    review: Annotated[bool, typer.Option("--review", help="Ask about the others.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add recordings, find what is played in them, and keep the names as their fields."""
    paths, doubtful = existing(paths), []
    options_only(query)
    if review and as_json:
        raise typer.BadParameter("Give --review or --json, not both.")

    def put_aside(tape: Tracklist, track: Track) -> None:
        doubtful.append((tape, track))

    with open_index(store) as index:
        with progress_bar("Listening") as progress:
            failed = index.add(*paths, progress=progress).failed
        for path, why in failed:
            warn(f"{path}: {why}")
        with progress_bar("Identifying") as progress:
            tapes = index.tracklists(paths, query=query, progress=progress)
        named = index.accept(tapes, confidence=confidence, review=_ask if review else put_aside)
    if as_json:
        left = [{"file": tape.path} | dataclasses.asdict(track) for tape, track in doubtful]
        print_json({"named": [vars(piece) for piece in named], "left": left})
    else:
        for piece in named:
            for name in piece.metadata.get("tracks") or [piece.title]:
                say("named", piece.path, name)
        for tape, track in doubtful:
            say("left", tape.path, _described(track))
        hint = " --review asks about those." * bool(doubtful)
        say(f"# Named {counted(len(named), 'file')}, left {counted(len(doubtful), 'track')}.{hint}")
    if failed:
        raise typer.Exit(SOME_FILES_FAILED)


def _described(track: Track) -> str:
    sure = f" ({confidence_to_text(track.confidence)})" if track.id else ""
    return f"{seconds_to_clock(track.start)} to {seconds_to_clock(track.end)} {track.label}{sure}"


def _ask(tape: Tracklist, track: Track) -> Track | None:
    """At the end of the input, what is left is skipped, and the answers so far are kept."""
    say(tape.path, _described(track))
    try:
        answer = input(f"{'y accepts, ' * bool(track.id)}Enter skips, or type a title: ").strip()
    except EOFError:
        return None
    if answer.lower() in ("", "n", "no", "y", "yes"):
        return track if track.id and answer.lower().startswith("y") else None
    return Track(track.start, track.end, "piece", title=printable(answer), confidence=1)
