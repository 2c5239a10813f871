"""Check `Hit.group` against the files that the `scores` task lists together, and time it.

    python -m tools.check.groups DATA STORE

Each score is searched for. A pair of its hits should share a group if the task lists both, and not
if it lists one. The task's labels are model-labelled and incomplete.
"""

import itertools
import os
import sys
import time
from collections import Counter
from pathlib import Path

import pcsearch
from pcsearch.search import groups
from tools.support.tasks import read_task, short_name


def main(data: Path, store: Path) -> None:
    pairs, spent, grouped = Counter[tuple[bool, bool]](), Counter[str](), groups.grouped

    def timed(*arguments):
        start = time.process_time()
        hits = grouped(*arguments)
        spent["grouping"] += time.process_time() - start
        return hits

    os.chdir(data)  # file: queries are relative to it
    with pcsearch.Index(store) as index:
        index.warm_up()
        index.search(read_task(data, "scores-100-middle")[0]["query"])
        groups.grouped = timed
        for task in ("scores", "scores-100-middle"):
            pairs.clear(), spent.clear()
            for case in read_task(data, task):
                start = time.process_time()
                group = {short_name(hit.path): hit.group for hit in index.search(case["query"])}
                spent["search"] += time.process_time() - start
                names = {*group, *case["relevant"]} - {*case["ignore"]}
                for a, b in itertools.combinations(names, 2):
                    if listed := (a in case["relevant"]) + (b in case["relevant"]):
                        pairs[listed == 2, group.get(a, a) == group.get(b, b)] += 1
            right, wrong, missed = pairs[True, True], pairs[False, True], pairs[True, False]
            print(
                f"{task}: precision {right / (right + wrong):.3f}, "
                f"recall {right / (right + missed):.3f}, of {right + missed} pairs. "
                f"Grouping took {spent['grouping'] / spent['search']:.1%} of the CPU time."
            )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
