"""The benchmark tasks, as the fitting and timing tools use them."""

import contextlib
import json
import re
import zlib
from pathlib import Path

from pcsearch import Index

FOLDS = 5


def read_task(data: Path, task: str) -> list[dict]:
    with open(data / "tasks" / f"{task}.jsonl", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def short_name(path: str) -> str:
    """A piece's name in the tasks: its folder and file."""
    return "/".join(Path(path).parts[-2:])


def fold_of(case_id: str) -> int:
    """Themes of one work share a fold: `MTD0333_Bach_BWV0808-01` is of `Bach_BWV0808`, and
    `d5872a5e-18` of `d5872a5e`."""
    work = case_id.split("_", 1)[1].split("-")[0] if case_id.startswith("MTD") else case_id
    work = re.sub(r"^([0-9a-f]{8})-\d+$", r"\1", work)
    return zlib.crc32(work.encode()) % FOLDS


def read_rendered(data: Path, split: str) -> list[dict]:
    """What `tools.data.recordings` wrote about the recordings for `fit` or for `test`."""
    with open(data / "rendered.jsonl", encoding="utf-8") as lines:
        return [case for case in map(json.loads, lines) if case["split"] == split]


def search_case(index: Index, data: Path, case: dict, depth: int = 100) -> list[tuple[str, float]]:
    """The name and confidence of each hit, without those that the case ignores."""
    with contextlib.chdir(data):
        hits = index.search(f"{case['query']} top={depth + len(case['ignore'])}")
    named = [(short_name(hit.path), hit.confidence) for hit in hits]
    return [hit for hit in named if hit[0] not in case["ignore"]][:depth]
