"""Tasks: JSON Lines, or TREC topics with their qrels. Errors name the file and the line."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import unescape

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import read_text, text_to_lines

_NUMBER = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+)", re.IGNORECASE)
_TITLE = re.compile(r"<title>\s*(?:Topic:)?(.*?)(?:</?[a-z]+>|\Z)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Case:
    """One query, the names of its right answers, and of the pieces to leave out of its ranking."""

    id: str
    query: str
    relevant: tuple[str, ...]
    ignore: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    """A query's `file:` is relative to `folder`. `unjudged` topics are in no qrels."""

    cases: tuple[Case, ...]
    folder: Path = Path()
    unjudged: tuple[str, ...] = ()


def read_task(
    path: str | Path, *, qrels: str | Path | None = None, data: str | Path | None = None
) -> Task:
    """`data` defaults to the task's folder, or to the one above if that is called `tasks`."""
    path = Path(os.path.abspath(os.path.expanduser(path)))
    judged = None if qrels is None else _qrels(Path(os.path.expanduser(qrels)))
    cases: dict[str, Case] = {}
    for line, case in _json_lines(path) if judged is None else _topics(path, judged):
        if cases.setdefault(case.id, case) is not case:
            raise _fault(path, line, f"The id {case.id} is used twice. Give each query its own.")
    unjudged = tuple(name for name in cases if judged is not None and name not in judged)
    for name in unjudged:
        del cases[name]
    if not cases:
        why = "None of its topics is in the qrels." if unjudged else "It has no queries."
        raise ReadError(f"{path}: {why}")
    near = path.parent.parent if path.parent.name == "tasks" else path.parent
    folder = Path(os.path.abspath(os.path.expanduser(near if data is None else data)))
    return Task(tuple(cases.values()), folder, unjudged)


def _fault(path: Path, line: int, why: str) -> ReadError:
    return ReadError(f"{path}, line {line}: {why}")


def _lines(path: Path) -> list[str]:
    try:
        return text_to_lines(read_text(path, limits.CATALOGUE_BYTES))
    except ReadError as error:
        raise ReadError(f"{path}: {error}") from None


def _filled(lines: list[str]) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _json_lines(path: Path) -> Iterator[tuple[int, Case]]:
    for number, line in _filled(_lines(path)):
        try:
            item = json.loads(line)
        except (ValueError, RecursionError):
            item = None
        if not isinstance(item, dict):
            why = "A task has one JSON object on each line. TREC topics need their qrels too."
            raise _fault(path, number, why)
        if not isinstance(item.get("query"), str):
            raise _fault(path, number, 'It needs a "query", such as "C D E".')
        relevant, ignore = (_names(item.get(key) or []) for key in ("relevant", "ignore"))
        if not relevant or ignore is None:
            why = '"relevant" must list one file or more, as in ["a.mid"]. "ignore" is a list too.'
            raise _fault(path, number, why)
        yield number, Case(str(item.get("id", number)), item["query"], relevant, ignore)


def _names(value: Any) -> tuple[str, ...] | None:
    value = [value] if isinstance(value, str) else value
    if not isinstance(value, list) or not all(isinstance(name, str) and name for name in value):
        return None
    return tuple(dict.fromkeys(value))


def _topics(path: Path, judged: dict[str, dict[str, int]]) -> Iterator[tuple[int, Case]]:
    def case(topic: str, query: str) -> Case:
        grades = judged.get(topic, {})
        return Case(topic, query.strip(), tuple(name for name in grades if grades[name] > 0))

    lines = _lines(path)
    before, *blocks = re.split(r"(?i)<top>", "\n".join(lines))
    number = before.count("\n") + 1
    for block in blocks:
        topic, title = _NUMBER.search(block), _TITLE.search(block)
        if not topic or not title:
            raise _fault(path, number, "A topic needs a <num>, and its query in a <title>.")
        name = topic[1] if topic[1] in judged else topic[1].lstrip("0") or "0"  # TREC's 051 is 51
        yield number, case(name, unescape(title[1], {"&quot;": '"', "&apos;": "'"}))
        number += block.count("\n")
    for number, line in _filled([] if blocks else lines):
        if len(fields := line.split(maxsplit=1)) < 2:
            raise _fault(path, number, "A topic is an id, a tab and a query.")
        yield number, case(*fields)


def _qrels(path: Path) -> dict[str, dict[str, int]]:
    judged: dict[str, dict[str, int]] = {}
    for number, line in _filled(_lines(path)):
        fields = line.split()
        if len(fields) != 4 or not re.fullmatch(r"-?[0-9]{1,9}", fields[3]):
            why = "Write a topic, 0, a file and its grade: 1 0 a.mid 1. In a name, a space is %20."
            raise _fault(path, number, why)
        judged.setdefault(fields[0], {})[fields[2]] = int(fields[3])
    return judged
