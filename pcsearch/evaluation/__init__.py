"""Measuring a store's rankings on labelled queries. docs/evaluation.md describes it."""

from pcsearch.evaluation.report import report
from pcsearch.evaluation.runs import Run, run_task
from pcsearch.evaluation.tasks import Case, Task, read_task

__all__ = ["Case", "Run", "Task", "read_task", "report", "run_task"]
