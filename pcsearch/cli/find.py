"""`pcsearch find` and `pcsearch themes`."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from pcsearch.cli.common import SchedulerOption, ServerOption, StoresOption, open_reader, say, warn
from pcsearch.cli.search import words_to_query
from pcsearch.export.targets import check_table_target
from pcsearch.notes.display import seconds_to_clock
from pcsearch.repl.patterns import print_counts, print_occurrences

JsonLinesOption = Annotated[bool, typer.Option("--json", help="Print a line of JSON for each.")]


def find(
    words: Annotated[
        list[str], typer.Argument(metavar="QUERY...", help="A pattern, its options, and filters.")
    ],
    count: Annotated[bool, typer.Option("--count", help="Give counts, not occurrences.")] = False,
    by: Annotated[
        list[str] | None,
        typer.Option("--by", metavar="FIELD", help="Count for each value of a field, or each id."),
    ] = None,
    no_chance: Annotated[
        bool, typer.Option("--no-chance", help="Leave out the count by chance, which is slower.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", metavar="FILE", help="Write the table as .csv or .parquet."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option("--plot", metavar="FILE", help="Plot where they fall, as .svg, .png or .pdf."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace those files.")] = False,
    stores: StoresOption = None,
    scheduler: SchedulerOption = None,
    server: ServerOption = None,
    as_json: JsonLinesOption = False,
) -> None:
    """List or count every occurrence of a pattern, as in: pcsearch find "B A C H" --by composer

    \b
    A pattern is notes, chords (Dm G7 C, ii V I) or rhythm:"1 1/2 1/2".
    ? is any note, ?{0,3} a gap, and (E|Eb) a choice. Options go in the query:
      errors=1  voice=outer|top|bass|any  intervals=diatonic  rhythm=off
      forms=inversion,retrograde|all  beat=1  transpose=off  tolerance=20
    """
    for word in words:
        if word.startswith("--"):
            raise typer.BadParameter(f"No such option: {word!r}. In a query, write errors=1.")
    if output and output.suffix.lower() not in (".csv", ".parquet"):
        raise typer.BadParameter("The name after --output must end in .csv or .parquet.")
    for target in filter(None, (output, plot)):
        check_table_target(target.expanduser(), overwrite)
    with open_reader(stores, server, scheduler) as index:
        found = index.find(words_to_query(words))
        if plot:
            found.plot(plot, by=by[0] if by else None, overwrite=overwrite)
        counts = found.count(*by or (), chance=not no_chance) if count or by else None
        if output:
            table = counts or found.table()
            write = table.to_csv if output.suffix.lower() == ".csv" else table.to_parquet
            write(output, overwrite=overwrite)
        elif as_json:
            for row in counts or (one.to_json() for one in found):
                print(json.dumps(row, default=str))
        elif counts:
            print_counts(counts, found.reading)
        elif not plot:
            print_occurrences(found)
        if output or (plot and not counts and not as_json):
            warn(f"{found.reading} {found.summary()}")


def themes(
    ids: Annotated[
        list[int] | None, typer.Argument(metavar="[ID]...", help="Default: every piece.")
    ] = None,
    top: Annotated[int, typer.Option("--top", min=1, help="How many for each piece.")] = 5,
    stores: StoresOption = None,
    server: ServerOption = None,
    as_json: JsonLinesOption = False,
) -> None:
    """List the tunes that each piece repeats: its id, title, time, statements and a query."""
    with open_reader(stores, server) as index:
        for piece in map(index.piece, ids) if ids else index.pieces():
            for theme in index.themes(piece.id, top):
                if as_json:
                    print(json.dumps({"id": piece.id, "title": piece.title} | theme.to_json()))
                else:
                    time = seconds_to_clock(theme.start)
                    say(piece.id, piece.title, time, len(theme.starts), theme.query)
