"""Results become the tables of docs/evaluation.md, between their markers, and its plots."""

import json
from pathlib import Path

from pcsearch.evaluation.measures import CUTOFFS
from pcsearch.runtime import figures
from tools.papers import published
from tools.papers.experiments import D_SWEEP, EXCERPTS, WHOLE_TASKS, Y_SWEEP
from tools.support.tables import write_table

LABELS = dict(zip(WHOLE_TASKS, ("Piano MIDI", "Real audio", "Rendered audio", "Folk"), strict=True))
D_TASKS = ("scores", "rendered-test", "folk")
CONTESTS = {
    "themes-rhythm": "Typed themes, piano MIDI",
    "recordings": "Whole scores, real audio",
    "recordings-opening": "Opening themes with rhythm, real audio",
    "recordings-theme": "Themes as note names, real audio",
    "rendered-test": "Whole scores, rendered audio",
    "folk": "Folk tunes",
}

Results = dict[str, dict]  # by "part/name"; an experiment that has not been run is absent
Rows = list[list[object]]


def update_page(docs: Path, folder: Path) -> None:
    """Each table waits for all its results."""
    results = {
        f"{path.parent.name}/{path.stem}": json.loads(path.read_text("utf-8"))
        for path in folder.glob("*/*.json")
    }
    for make in (held_out, whole, precision, excerpts, windows, peers):
        try:
            head, *rows = make(results)
        except KeyError as error:
            print(f"The table {make.__name__} was not updated: there is no {error}.")
            continue
        write_table(docs / "evaluation.md", make.__name__, [head, *rows])
    for draw in (plot_sweeps, plot_precision):
        try:
            name = draw.__name__.replace("plot_", "evaluation-")
            figures.save(draw(results), docs / "images" / f"{name}.svg")
        except KeyError as error:
            print(f"The plot {name} was not updated: there is no {error}.")


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _sure(run: dict, measure: str = "MAP") -> str:
    return "{:.3f} ({:.2f}–{:.2f})".format(run[measure], *run["intervals"][measure])


def _three(run: dict) -> list[str]:
    return [_number(run[name]) for name in ("MAP", "success@1", "success@10")]


def held_out(results: Results) -> Rows:
    rows: Rows = [["Task", "Ranker", "Queries", "MAP", "Top-1 (95 %)", "Top-10"]]
    for name, options in (("rendered-test", "y=2"), ("rendered-test-100", "window=1.1")):
        run = results[f"held-out/{name}"][options]
        average, _, ten = _three(run)
        rows.append(
            [f"`{name}`", f"`{options}`", run["queries"], average, _sure(run, "success@1"), ten]
        )
    return rows


def whole(results: Results) -> Rows:
    shown = ["rank=lcs", "rank=si", "rank=sk", *(f"y={y}" for y in (1.0, 1.4, 1.7, 2.0, 2.5, 3.0))]
    ranked = [("whole", options) for options in shown]
    ranked += [("baselines", "rank=sbdg"), ("baselines", "rank=sbdl")]
    rows: Rows = [["MAP / P@1 (queries)", "Published (34)", *LABELS.values()]]
    for part, options in ranked:
        theirs = (_number(table.get(options)) or "–" for table in (published.MAP, published.FIRST))
        runs = (results[f"{part}/{name}"][options] for name in WHOLE_TASKS)
        ours = (f"{run['MAP']:.3f} / {run['P@1']:.3f} ({run['queries']})" for run in runs)
        rows.append([f"`{options}`", " / ".join(theirs), *ours])
    return rows


def precision(results: Results) -> Rows:
    rows: Rows = [["Published / ours, at N =", *published.CUTOFFS]]
    for options, theirs in published.PRECISION.items():
        ours = (results["whole/scores"][options][f"P@{n}"] for n in published.CUTOFFS)
        rows.append([f"`{options}`", *map("{:.2f} / {:.2f}".format, theirs, ours)])
    return rows


def excerpts(results: Results) -> Rows:
    names = WHOLE_TASKS[:3]
    rows: Rows = [["MAP (95 %), queries", "Published (34)", *(LABELS[name] for name in names)]]
    for excerpt in EXCERPTS:
        runs = (results[f"windows/{name}.{excerpt}"]["window=1.1"] for name in names)
        ours = (f"{_sure(run)}, {run['queries']}" for run in runs)
        theirs = _number(published.EXCERPTS.get(excerpt))
        rows.append([excerpt.replace("-", " notes, "), theirs, *ours])
    return rows


def windows(results: Results) -> Rows:
    rows: Rows = [["MAP (queries), at d =", *(options.split("=")[1] for options in D_SWEEP)]]
    theirs = (published.WINDOWS.get(options) for options in D_SWEEP)
    rows.append(["Published (34)", *(f"{value:.2f}" if value else "" for value in theirs)])
    for name in D_TASKS:
        runs = [results[f"windows/{name}.d"][options] for options in D_SWEEP]
        rows.append([f"{LABELS[name]} ({runs[0]['queries']})", *(f"{r['MAP']:.2f}" for r in runs)])
    return rows


def peers(results: Results) -> Rows:
    rows: Rows = [["Task (queries, pieces)", "System", "MAP (95 %)", "Top-1", "CPU s a query"]]
    for name, label in CONTESTS.items():
        contest = results[f"peers/{name}"]
        for system, run in contest["systems"].items():
            task = f"{label} ({run['queries']}, {contest['pieces']})"
            if "tried" in run:
                task, system = "", f"{system}: {run['setting']} (best of {len(run['tried'])})"
            top = _number(run["success@1"])
            rows.append([task, system, _sure(run), top, f"{run['cpu_seconds']:.2g}"])
    return rows


def plot_sweeps(results: Results):
    figure = figures.new_figure(9, 3.4)
    left, right = figure.subplots(1, 2, sharey=True)
    panels = (
        (
            left,
            "y, whole pieces",
            Y_SWEEP,
            "whole/{}",
            WHOLE_TASKS,
            {"y=2.0": published.MAP["y=2.0"]},
        ),
        (right, "d, excerpts", D_SWEEP, "windows/{}.d", D_TASKS, published.WINDOWS),
    )
    for axes, label, sweep, key, names, theirs in panels:
        x = {options: float(options.split("=")[1]) for options in sweep}
        for name in names:
            runs = [results[key.format(name)][options] for options in sweep]
            style = f"C{WHOLE_TASKS.index(name)}.-"
            text = f"{LABELS[name]} ({runs[0]['queries']})"
            axes.plot(list(x.values()), [run["MAP"] for run in runs], style, label=text)
        axes.plot([x[o] for o in theirs], list(theirs.values()), "k*", label="Published (34)")
        axes.set(xlabel=label, ylim=(0, 1.02))
        axes.grid(alpha=0.3)
        axes.legend(fontsize="x-small")
    left.set_ylabel("MAP")
    return figure


def plot_precision(results: Results):
    figure = figures.new_figure(9, 3.2)
    first, *others = figure.subplots(1, 5, sharey=True)
    styles = {"rank=lcs": "C7", "y=1.0": "C9", "y=2.0": "C0", "rank=sbdg": "C1", "rank=sbdl": "C2"}
    for options in ("rank=lcs", "y=1.0", "y=2.0"):
        first.plot(published.CUTOFFS, published.PRECISION[options], styles[options] + ".-")
    first.set(title="Published", xlabel="N", ylabel="Mean precision at N", ylim=(0, 1.02))
    for axes, name in zip(others, WHOLE_TASKS, strict=True):
        runs = {**results[f"whole/{name}"], **results[f"baselines/{name}"]}
        runs |= results[f"default/{name}"]
        for options, style in (styles | {"": "C3"}).items():
            values = [runs[options][f"P@{n}"] for n in CUTOFFS]
            axes.plot(CUTOFFS, values, style, label=options or "default")
        axes.set(title=LABELS[name], xlabel="N")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure
