"""What the parts of `tools.papers` share: stores, samples of tasks, and results that are kept."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pcsearch import Index
from pcsearch.evaluation import Task, read_task, report, run_task
from tools.support.stores import open_store, store_of


@dataclass(frozen=True)
class Bench:
    data: Path
    stores: Path
    scratch: Path
    results: Path
    every: int

    def open(self, task_name: str) -> Index:
        return open_store(self.data, self.stores, store_of(task_name))

    def task(self, name: str, every: int = 1) -> Task:
        whole = read_task(self.data / "tasks" / f"{name}.jsonl")
        return Task(whole.cases[:: every * self.every], whole.folder)

    def keep(self, name: str, make: Callable[[], dict]) -> None:
        path = self.results / f"{name}.json"
        if not path.exists():
            print(f"{self.results.name}: {name}", flush=True)
            text = json.dumps(make())
            self.results.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".unfinished").write_text(text, encoding="utf-8")
            path.with_suffix(".unfinished").replace(path)

    def measure(self, name: str, task: Task, options: list[str]) -> None:
        """Keep a summary for each of `options`. `name` starts with that of the task."""

        def summaries() -> dict:
            with self.open(name) as index:
                runs = run_task(index, task, options, timed=False)
            return {run["options"]: run for run in report(runs)["runs"]}

        self.keep(name, summaries)
