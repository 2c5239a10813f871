"""Rerun the papers' experiments, the peers and the default ranker, and update docs/evaluation.md.

    python -m tools.papers DATA SCRATCH [--stores DIR] [--every N] [--only PART] [--again PART]

DATA is the benchmark data, with the rendered recordings and their tasks. Stores that are missing
are built. Each finished measurement is kept in SCRATCH, so a second run resumes the first.
"""

import argparse
import shutil
from pathlib import Path

from tools.papers import experiments
from tools.papers.bench import Bench


def peers(bench: Bench) -> None:
    try:
        from tools.papers import peers
    except ImportError as error:
        print(f"The peers are left out: {error}. Install the bench extra.")
    else:
        peers.run(bench)


PARTS = {
    "whole": experiments.whole,
    "baselines": experiments.baselines,
    "windows": experiments.windows,
    "peers": peers,
    "default": experiments.default,
    "held-out": experiments.held_out,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--stores", type=Path, help="default: SCRATCH/stores")
    parser.add_argument("--every", type=int, default=1, help="thin each sample N times more")
    parser.add_argument("--only", nargs="*", choices=PARTS, help="run only these parts")
    parser.add_argument("--again", nargs="+", choices=PARTS, default=[], help="forget these first")
    parser.add_argument("--docs", type=Path, default=Path(__file__).resolve().parents[2] / "docs")
    args = parser.parse_args()
    results = args.scratch / f"every-{args.every}"
    for part in args.again:
        shutil.rmtree(results / part, ignore_errors=True)
    for part in PARTS if args.only is None else args.only:
        stores = args.stores or args.scratch / "stores"
        PARTS[part](Bench(args.data.resolve(), stores, args.scratch, results / part, args.every))

    from tools.papers.page import update_page

    update_page(args.docs, results)


if __name__ == "__main__":
    main()
