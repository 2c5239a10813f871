"""Runs and qrels as trec_eval reads them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from urllib.parse import quote

from pcsearch.evaluation.runs import Run
from pcsearch.evaluation.tasks import Case


def run_names(options: Sequence[str]) -> list[str]:
    """A tag for each run, which can be a file's name on any system."""
    tags = (re.sub(r"[^A-Za-z0-9.=]+", "_", text).strip("_.")[:80] for text in options)
    return [f"{number}-{tag or 'default'}" for number, tag in enumerate(tags, 1)]


def run_to_trec(run: Run, tag: str) -> str:
    """Scores count down to 1: trec_eval sorts by score, and would reorder pieces that tie."""
    return "".join(
        f"{_word(case.id)} Q0 {_word(name)} {rank} {len(ranking) + 1 - rank} {tag}\n"
        for case, ranking in zip(run.cases, run.rankings, strict=True)
        for rank, name in enumerate(ranking, 1)
    )


def cases_to_qrels(cases: Sequence[Case]) -> str:
    """A topic with no right answer gets a line too, or trec_eval would leave it out."""
    return "".join(
        f"{_word(case.id)} 0 {_word(name)} {int(bool(case.relevant))}\n"
        for case in cases
        for name in case.relevant or ["-"]
    )


def _word(name: str) -> str:
    """Spaces part the fields, so they are percent-encoded, as are bytes that are no characters."""
    unsafe = r"[\s\x00-\x1f\x7f\udc80-\udcff]"
    return re.sub(unsafe, lambda found: quote(os.fsencode(found[0])), name)
