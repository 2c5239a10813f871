"""The experiments. Slow ones take every Nth query, so that all of them run in minutes."""

import dataclasses

from pcsearch.evaluation import Task
from pcsearch.evaluation.sweeps import sweep_to_options
from pcsearch.query import parse, quote
from pcsearch.query.files import file_to_notes
from tools.papers.bench import Bench
from tools.support.tasks import read_rendered

WHOLE_TASKS = ("scores", "recordings", "rendered-test", "folk")
Y_SWEEP = sweep_to_options("y=1.0..3.0")
D_SWEEP = sweep_to_options("window=0.5,0.7,0.9,1,1.1,1.3,1.5,2..5")
EXCERPTS = ("100-start", "100-middle", "100-end", "50-middle", "20-middle")


def default(bench: Bench) -> None:
    for name in WHOLE_TASKS:
        bench.measure(name, bench.task(name), [""])


def held_out(bench: Bench) -> None:
    """The papers' method on all of the test split, for the default to be compared with."""
    for name, options in (("rendered-test", "y=2"), ("rendered-test-100", "window=1.1")):
        bench.measure(name, bench.task(name), [options])


def whole(bench: Bench) -> None:
    for name, every in zip(WHOLE_TASKS, (1, 1, 4, 1), strict=True):
        bench.measure(name, bench.task(name, every), ["rank=lcs", "rank=si", "rank=sk", *Y_SWEEP])


def baselines(bench: Bench) -> None:
    for name, every in zip(WHOLE_TASKS, (3, 1, 8, 1), strict=True):
        bench.measure(name, bench.task(name, every), ["rank=sbdg", "rank=sbdl"])


def windows(bench: Bench) -> None:
    for excerpt in EXCERPTS:
        tasks = {
            "scores": bench.task(f"scores-{excerpt}", 6),
            "recordings": _excerpts(_whole_recordings(bench), excerpt),
            "rendered-test": _excerpts(_played(bench, 15), excerpt),
        }
        for name, task in tasks.items():
            bench.measure(f"{name}.{excerpt}", task, ["window=1.1"])
    bench.measure("scores.d", bench.task("scores-100-start", 10), D_SWEEP)
    bench.measure("rendered-test.d", _excerpts(_played(bench, 28), "100-start"), D_SWEEP)
    bench.measure("folk.d", _excerpts(bench.task("folk"), "20-start"), D_SWEEP)


def _whole_recordings(bench: Bench) -> Task:
    """A clip may not hold the excerpt. Those with a task of typed notes are no clips."""
    ids = {case.id for case in bench.task("recordings-100").cases}
    scores = dataclasses.replace(bench, every=1).task("recordings")
    return Task(tuple(case for case in scores.cases if case.id in ids), scores.folder)


def _played(bench: Bench, every: int) -> Task:
    """The test split, with the notes that each recording plays in place of the whole score."""
    played = {case["file"]: case["notes"] for case in read_rendered(bench.data, "test")}
    task = bench.task("rendered-test", every)
    cases = (dataclasses.replace(c, query=f"file:{quote(played[c.id])}") for c in task.cases)
    return Task(tuple(cases), task.folder)


def _excerpts(task: Task, excerpt: str) -> Task:
    size, place = excerpt.split("-")
    cases = []
    for case in task.cases:
        spare = max(0, len(file_to_notes(task.folder / parse(case.query).file)) - int(size))
        first = {"start": 0, "middle": spare // 2, "end": spare}[place]
        notes = f"notes={first + 1}..{first + int(size)}"
        cases.append(dataclasses.replace(case, query=f"{case.query} {notes}"))
    return Task(tuple(cases), task.folder)
