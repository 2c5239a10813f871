"""Score the default ranker on every task, and see whether its confidence is true.

    python -m tools.check.tasks DATA STORES [--only WORD...] [--every N] [--keep DIR] [--write]

Stores that STORES lacks are built. `--write` puts the table and the plot in docs/evaluation.md.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from pcsearch.evaluation import plots
from pcsearch.evaluation.measures import measure
from tools.support.stores import open_store, store_of
from tools.support.tables import rows_to_table, write_table
from tools.support.tasks import read_task, search_case

DOCS = Path(__file__).parents[2] / "docs"
REAL = ["band-scores", "band-tunes", "band-tunes-rhythm", "song-tunes", "song-tunes-rhythm"]
TASKS = [
    *(f"themes{kind}" for kind in ("", "-rhythm", "-slips", "-12", "-8")),
    *(f"scores{kind}" for kind in ("", "-100-start", "-100-middle", "-100-end")),
    *("scores-50-middle", "scores-20-middle", "ensemble-themes", "ensemble-themes-rhythm", "folk"),
    *(f"recordings{kind}" for kind in ("", "-100", "-theme", "-as-queries")),
    *(f"rendered-test{kind}" for kind in ("", "-100", "-theme", "-tune", "-tune-rhythm")),
    *REAL,
    *("hums", "hums-middle"),
]
RUNS = [(task, store_of(task)) for task in TASKS] + [(task, "mixed") for task in (*REAL, "hums")]
MEASURES = ("MAP", "success@1", "success@10")


def run(data: Path, stores: Path, task: str, store: str, every: int) -> list[list[float]]:
    """For each query: MEASURES, and the first hit's confidence."""
    rows = []
    with open_store(data, stores, store) as index:
        for case in read_task(data, task)[::every]:
            hits = search_case(index, data, case)
            found = measure([name for name, _ in hits], case["relevant"])
            rows.append([*(found[name] for name in MEASURES), hits[0][1] if hits else 0])
    return rows


def summary(task: str, store: str, rows: np.ndarray) -> list[object]:
    right, confidence = rows[:, 1] > 0, rows[:, 3]
    means = (f"{mean:.3f}" for mean in rows[:, :3].mean(axis=0))
    sure = f"{right[confidence >= 0.9].sum()} of {(confidence >= 0.9).sum()}"
    return [f"`{task}`", store, len(rows), *means, f"{(confidence[right] >= 0.5).mean():.0%}", sure]


def plot(rows: np.ndarray, path: Path) -> None:
    bins = np.minimum(rows[:, 3] * 10, 9).astype(int)
    counts = np.bincount(bins)
    said, right = (np.bincount(bins, rows[:, k]) / np.maximum(counts, 1) for k in (3, 1))
    figure = plots.new_figure(4.6, 4)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "C7:")
    axes.plot(said[counts > 0], right[counts > 0], "C0o-")
    for x, y, count in zip(said, right, counts, strict=True):
        axes.annotate(str(count), (x, y), (0, -13), textcoords="offset points", ha="center", size=8)
    axes.set(xlabel="Confidence of the first hit", ylabel="Share that is right", ylim=(0, 1.03))
    plots.save(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("stores", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", nargs="+", default=[""], help="runs whose TASK@STORE has a word")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder that keeps each finished run")
    parser.add_argument("--write", action="store_true")
    args, every = parser.parse_args(), []
    table = [["Task", "Store", "Queries", "MAP", "Top-1", "Top-10", "Convincing", "Right at 0.9"]]
    for task, store in RUNS:
        if not any(word in f"{task}@{store}" for word in args.only):
            continue
        kept = args.keep and args.keep / f"{task}@{store}.json"
        if kept and kept.exists():
            rows = json.loads(kept.read_bytes())
        else:
            rows = run(args.data, args.stores, task, store, args.every)
        if kept:
            kept.parent.mkdir(exist_ok=True)
            kept.write_text(json.dumps(rows), encoding="utf-8")
        every += rows
        table.append(summary(task, store, np.array(rows)))
        print(rows_to_table(table).splitlines()[-1], flush=True)
    table.append(["All", "", *summary("", "", np.array(every))[2:]])
    print(rows_to_table([table[0], table[-1]]))
    if args.write:
        write_table(DOCS / "evaluation.md", "default", table)
        plot(np.array(every), DOCS / "images" / "calibration.svg")


if __name__ == "__main__":
    main()
