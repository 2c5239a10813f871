"""How well hums find their tunes, and how often one is called a match when its tune is not there.

    python -m tools.check.singing DATA --tunes STORE --mixed STORE --giant STORE --real STORE

`tunes` holds tunes/ and folk/; `giant` giantmidi/; `real` bands/, songs/ and recordings/; and
`mixed` all of those. Any may be left out.
"""

import argparse
from pathlib import Path

import numpy as np

from pcsearch import Index, Notes
from pcsearch.search.searcher import Searcher
from tools.data.hums import TASKS, Hum, real_hums, synthetic_hums
from tools.support.tasks import short_name

SEED = 1000  # which no fit uses


class Trial:
    def __init__(self, path: Path) -> None:
        index = Index(path)
        self.ids = {short_name(piece.path): piece.id for piece in index.pieces()}
        self.searcher = Searcher(index.store)

    def search(
        self, line: dict, notes: Notes | None, *, absent: bool = False
    ) -> tuple[float, bool]:
        """The reciprocal rank of the first right hit, and whether the verdict is `match`."""
        left_out = line["ignore"] + line["relevant"] * absent
        without = [self.ids[name] for name in left_out if name in self.ids]
        query = "top=30" if notes else line["query"]
        results = self.searcher.search(query, notes, without=without)
        right = [short_name(hit.path) in line["relevant"] for hit in results]
        return any(right) and 1 / (1 + right.index(True)), results.verdict == "match"


def check_real(name: str, trial: Trial, hums: list[Hum]) -> None:
    for task in TASKS:
        own = [hum for hum in hums if hum.task == task]
        ranks, matches = np.array([trial.search(hum.line, hum.notes) for hum in own]).T
        false = np.mean([trial.search(hum.line, hum.notes, absent=True)[1] for hum in own])
        print(
            f"{task} in {name}, {len(own)} hums: MAP {ranks.mean():.3f}, first "
            f"{np.mean(ranks == 1):.3f}; `match` for {matches[ranks == 1].mean():.3f} of those, "
            f"and for {false:.3f} with the tune taken out",
            flush=True,
        )


def check_synthetic(name: str, trial: Trial, hums: list[Hum]) -> None:
    sung = np.mean([trial.search(hum.line, hum.notes)[0] == 1 for hum in hums])
    typed = np.mean([trial.search(hum.line, None)[0] == 1 for hum in hums])
    print(
        f"{hums[0].task} in {name}, {len(hums)} tunes: first {sung:.3f} as synthetic hums, "
        f"{typed:.3f} as typed; ratio {sung / typed:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for name in ("tunes", "mixed", "giant", "real"):
        parser.add_argument(f"--{name}", type=Path, metavar="STORE")
    parser.add_argument("--every", type=int, default=1, help="take every Nth query")
    args = parser.parse_args()
    for name in ("tunes", "mixed"):
        if store := getattr(args, name):
            check_real(name, Trial(store), real_hums(args.data)[:: args.every])
    for name, task in (("giant", "themes-rhythm"), ("real", "band-tunes-rhythm")):
        if store := getattr(args, name):
            check_synthetic(
                name, Trial(store), synthetic_hums(args.data, task, SEED)[:: args.every]
            )


if __name__ == "__main__":
    main()
