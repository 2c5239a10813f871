"""Is confidence sound on `themes`, and how much do the q-grams lose against a full scan?

    python -m tools.check.confidence DATA STORE [--scan-every N]

STORE holds DATA/giantmidi. Smaller stores are random shares of it, chosen with a filter.
"""

import argparse
from pathlib import Path

import numpy as np

from pcsearch import Index
from tools.support.tasks import read_task, short_name

SURE = 0.9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--scan-every", type=int, help="also scan for every Nth theme (3 s each)")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    index, cases = Index(args.store), read_task(args.data, "themes")
    ids = {short_name(piece.path): piece.id for piece in index.pieces()}

    def search(case: dict, options: str, *hidden: str) -> list[tuple[bool, float]]:
        left_out = "|".join(str(ids[name]) for kind in hidden for name in case[kind])
        hits = index.search(f"{case['query']} {options} {'-id:' * bool(left_out)}{left_out}")
        return [(short_name(hit.path) in case["relevant"], hit.confidence) for hit in hits]

    for size in (len(ids), 300, 30):
        present, absent = [], []
        for case in cases:
            some = [*rng.choice(list(ids.values()), size - 1), ids[case["relevant"][0]]]
            among = f"id:{'|'.join(map(str, some))}" * (size < len(ids))
            present.append(search(case, among, "ignore")[0])
            absent.append(search(case, among, "ignore", "relevant")[0][1] >= SURE)
        sure = [right for right, confidence in present if confidence >= SURE]
        print(
            f"{size} pieces: {len(sure) / len(cases):.0%} of first hits have {SURE} or more, and "
            f"{np.mean(sure):.1%} of those are right; with none to find, {np.mean(absent):.1%}"
        )
    for options in ("", "candidates=all") if args.scan_every else ():
        precisions = []
        for case in cases[:: args.scan_every]:
            ranks = 1 + np.flatnonzero(
                [hit[0] for hit in search(case, f"{options} top=100", "ignore")]
            )
            precisions.append((np.arange(1, len(ranks) + 1) / ranks).sum() / len(case["relevant"]))
        print(f"MAP of {len(precisions)} themes, {options or 'default'}: {np.mean(precisions):.3f}")


if __name__ == "__main__":
    main()
