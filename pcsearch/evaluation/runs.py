"""Running a task's queries, with one or more sets of options."""

from __future__ import annotations

import dataclasses
import functools
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pcsearch.errors import QueryError, ReadError
from pcsearch.evaluation.names import Names
from pcsearch.evaluation.scans import scan, scan_of
from pcsearch.evaluation.tasks import Case, Task
from pcsearch.index import Index
from pcsearch.query import Query, parse

DEPTH = 100


class Trial(NamedTuple):
    """One case, parsed once for each set of options. It holds all that its search needs."""

    id: str
    queries: tuple[Query, ...]
    timed: bool


class Answer(NamedTuple):
    ids: list[int]
    seconds: float | None


#: Like the built-in `map`: it gives `work(trial)` for each trial, in order. Both can be pickled.
Mapper = Callable[[Callable[[Trial], list[Answer]], Sequence[Trial]], Iterable[list[Answer]]]


@dataclass(frozen=True)
class Run:
    """For one set of options, each case's ranking by name, without the pieces that it ignores.

    `seconds` is None if the run was not timed. `missing` are right answers that the store lacks.
    """

    options: str
    cases: tuple[Case, ...]
    rankings: tuple[tuple[str, ...], ...]
    seconds: tuple[float, ...] | None = None
    missing: tuple[str, ...] = ()


def run_task(
    index: Index,
    task: Task,
    options: Sequence[str] = ("",),
    *,
    depth: int = DEPTH,
    timed: bool = True,
    mapper: Mapper = map,
    progress: Callable[[int, int, str], None] | None = None,
) -> list[Run]:
    """One run for each of `options`, which are appended to every query.

    If not `timed`, the published scores skip locating their hits, and those that differ only in
    their divisor, as in a sweep of y, share one scan. The rankings are the same.
    """
    options = [options] if isinstance(options, str) else options
    for text in options:
        _check_options(text)
    names = Names(index.pieces(), task.cases)
    wanted = dict.fromkeys(name for case in task.cases for name in case.relevant)
    missing = tuple(name for name in wanted if name not in names)
    if missing and len(missing) == len(wanted):
        raise ReadError(
            f"The store has none of the task's right answers, such as {missing[0]}. "
            "Add them, or name the store that holds them."
        )
    cases = tuple(map(names.respelt, task.cases))
    trials = [
        Trial(case.id, tuple(_query(task, case, text, depth) for text in options), timed)
        for case in cases
    ]
    # The first search loads kernels and maps the store, so a timed one is run twice.
    spare = trials[:1] if timed else []
    rows: list[list[Answer]] = []
    for answers in mapper(functools.partial(run_trial, index), spare + trials):
        rows.append(answers)
        if progress and (done := len(rows) - len(spare)):
            progress(done, len(trials), cases[done - 1].id)

    runs = []
    for text, column in zip(options, zip(*rows[len(spare) :], strict=True), strict=True):
        rankings = tuple(
            kept(map(names.of, answer.ids), case, depth)
            for case, answer in zip(cases, column, strict=True)
        )
        seconds = tuple(answer.seconds for answer in column) if timed else None
        runs.append(Run(text, cases, rankings, seconds, missing))
    return runs


def kept(names: Iterable[str], case: Case, depth: int = DEPTH) -> tuple[str, ...]:
    """A ranking as it is measured: each name once, none that is ignored, and cut at `depth`."""
    ignored = set(case.ignore)
    return tuple(name for name in dict.fromkeys(names) if name not in ignored)[:depth]


def run_trial(index: Index, trial: Trial) -> list[Answer]:
    """Run one query with each of its sets of options."""
    answers: dict[int, Answer] = {}
    shared = defaultdict(list)
    try:
        for place, query in enumerate(trial.queries):
            if not trial.timed and (key := scan_of(query)):
                shared[key].append(place)
                continue
            start = time.perf_counter()
            results = index.search(query)
            answers[place] = Answer([hit.id for hit in results], time.perf_counter() - start)
        for places in shared.values():
            rankings = scan(index, [trial.queries[place] for place in places])
            answers |= {p: Answer(ids, None) for p, ids in zip(places, rankings, strict=True)}
    except QueryError as error:
        raise _in_case(trial.id, error) from None
    except ReadError as error:
        raise ReadError(f"Query {trial.id}: {error}") from None
    return [answers[place] for place in range(len(trial.queries))]


def _check_options(text: str) -> None:
    query = parse(f"{text} top=1")
    if query.pattern is not None or query.file is not None or query.like is not None:
        raise QueryError(f"{text} has music in it. Give only options and filters, such as y=2.")


def _query(task: Task, case: Case, options: str, depth: int) -> Query:
    try:
        query = parse(f"{case.query} {options}".strip())
    except QueryError as error:
        raise _in_case(case.id, error) from None
    file = query.file and str(task.folder / os.path.expanduser(query.file))
    if file and not os.path.exists(file):
        raise ReadError(
            f"Query {case.id}: There is no file {file}. If the task's files are not in "
            f"{task.folder}, name their folder with --data."
        )
    return dataclasses.replace(query, file=file, top=depth + len(case.ignore))


def _in_case(case_id: str, error: QueryError) -> QueryError:
    return QueryError(f"Query {case_id}: {error.message}", error.text, error.start, error.end)
