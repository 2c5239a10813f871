"""`pcsearch evaluate`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from pcsearch.cli.common import (
    JsonOption,
    SchedulerOption,
    StoresOption,
    open_reader,
    print_json,
    progress_bar,
    say,
    warn,
)
from pcsearch.errors import PcsearchError
from pcsearch.evaluation import Task, plots, read_task, report, run_task, trec
from pcsearch.evaluation.measures import CUTOFFS
from pcsearch.evaluation.runs import DEPTH
from pcsearch.evaluation.sweeps import sweep_to_options
from pcsearch.notes.display import counted
from pcsearch.runtime import figures

_HEADLINES = ("MAP", "MRR", "success@1", "success@10")


def evaluate(
    task_file: Annotated[
        Path, typer.Argument(metavar="TASK", help="JSON Lines, or TREC topics with --qrels.")
    ],
    qrels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="TREC relevance judgements.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Where file: paths start. Default: the task's folder, or the one above tasks/.",
        ),
    ] = None,
    options: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Appended to every query. Repeat it to compare."),
    ] = None,
    sweep: Annotated[
        str | None, typer.Option(metavar="NAME=VALUES", help="As in y=1..3:0.1 or window=1,2.")
    ] = None,
    depth: Annotated[
        int, typer.Option(metavar="N", min=max(CUTOFFS), help="Cut rankings at this rank.")
    ] = DEPTH,
    every: Annotated[int, typer.Option(metavar="N", min=1, help="Take every Nth query.")] = 1,
    worst: Annotated[int, typer.Option(metavar="N", min=0, help="List N worst queries.")] = 5,
    runs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write TREC run files and qrels here.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot precision against N: SVG, PNG, PDF.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace files that exist.")
    ] = False,
    stores: StoresOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure the ranking on labelled queries, and compare sets of options with the first."""
    whole = read_task(task_file, qrels=qrels, data=data)
    task = Task(whole.cases[::every], whole.folder)
    swept = [""] if sweep is None else sweep_to_options(sweep)
    sets = [f"{given} {value}".strip() for given in options or [""] for value in swept]
    tags = trec.run_names(sets)
    names = [*(f"{tag}.run" for tag in tags), "task.qrels"]
    files = [Path(os.path.expanduser(runs), name) for name in names] if runs else []
    plot = plot and Path(os.path.expanduser(plot))
    if plot:
        if plot.suffix.lower() not in figures.SUFFIXES:
            raise typer.BadParameter(f"The plot's name must end in {', '.join(figures.SUFFIXES)}.")
        figures.new_figure()  # fails now, and not after the run, if matplotlib is missing
    _prepare([*files, plot] if plot else files, [task_file, qrels or task_file], overwrite)

    with open_reader(stores, scheduler=scheduler) as index, progress_bar("Evaluating") as progress:
        spread = getattr(index, "map", None)  # shards have it, and cannot share a scan
        timed = spread is not None or not swept[0].startswith("y=")
        done = run_task(
            index, task, sets, depth=depth, timed=timed, mapper=spread or map, progress=progress
        )
    result = report(done, worst=worst)
    if whole.unjudged:
        warn(f"Left out {counted(len(whole.unjudged), 'topic')} with no qrels: {whole.unjudged[0]}")
    if missing := result["missing"]:
        count = counted(len(missing), "right answer")
        warn(f"The store lacks {count}, counted as not found. The first is {missing[0]}")
    if files:
        texts = [*map(trec.run_to_trec, done, tags), trec.cases_to_qrels(done[0].cases)]
        for path, text in zip(files, texts, strict=True):
            path.write_bytes(text.encode(errors="replace"))
    if plot:
        plots.plot_precision(result["runs"], plot)
    (print_json if as_json else _print_report)(result)


def _prepare(targets: list[Path], inputs: list[Path], overwrite: bool) -> None:
    """Refuse before any work what could not be written after it."""
    for path in filter(os.path.exists, targets):
        if any(path.samefile(os.path.expanduser(given)) for given in inputs):
            raise PcsearchError(f"{path} is the task's own file. Write to another place.")
        if not overwrite:
            raise PcsearchError(f"{path} exists already. Name another place, or add --overwrite.")
    for path in targets:
        path.parent.mkdir(parents=True, exist_ok=True)


def _print_report(result: dict[str, Any]) -> None:
    runs = result["runs"]
    say(f"Queries: {result['queries']:,}. In brackets, 95 % intervals.")
    rows = [["options", *_HEADLINES, "median ms", "p95 ms"]]
    for run in runs:
        means = [
            "{:.3f} ({:.2f}-{:.2f})".format(run[name], *run["intervals"][name])
            for name in _HEADLINES
        ]
        latency = run["latency_ms"]
        times = [f"{latency[name]:.1f}" if latency else "-" for name in ("median", "p95")]
        rows.append([_label(run), *means, *times])
    _print_table(rows)
    for some in (CUTOFFS[:10], CUTOFFS[10:]):
        rows = [[_label(run), *(f"{run[f'P@{n}']:.3f}" for n in some)] for run in runs]
        _print_table([["options", *(f"P@{n}" for n in some)], *rows])
    if result["comparisons"]:
        rows = [[f"against {_label(result)}", "MAP", "better", "worse", "p", "p (Holm)"]]
        for pair in result["comparisons"]:
            change = [f"{pair['MAP_difference']:+.3f}", str(pair["better"]), str(pair["worse"])]
            rows.append([_label(pair), *change, f"{pair['p']:.4f}", f"{pair['p_holm']:.4f}"])
        _print_table(rows)
    if result["worst"]:
        rows = [[f"worst for {_label(result)}", "AP", "rank", "first hit"]]
        for case in result["worst"]:
            found = [str(case[key] or "-") for key in ("rank", "first")]
            rows.append([case["id"], f"{case['AP']:.3f}", *found])
        _print_table(rows)


def _label(run: dict[str, Any]) -> str:
    return run["options"] or "default"


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say()
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
