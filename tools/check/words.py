"""Ask for famous pieces in words, and count how often each is among the first three hits.

    python -m tools.check.words STORE [--no-nicknames]

STORE holds DATA/giantmidi, with no catalogue. Each line of words.tsv has a query, and a pattern
that the right file's name fits. Both are model-labelled. They were written before the search was
built and without reading the files' names; then those whose piece is not there were dropped. The
first 50 are the measure, and the misses among them were looked at while the search was tuned.
"""

import argparse
import contextlib
import re
from pathlib import Path
from unittest import mock

from pcsearch import Index

MEASURED = 50


def read_queries() -> list[list[str]]:
    lines = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines]


def is_found(index: Index, query: str, right: str) -> bool:
    hits = index.search(f"{query} top=3")
    if any(re.search(right, Path(hit.path).name, re.IGNORECASE) for hit in hits):
        return True
    print(f"missed: {query} -> {hits[0].title if hits else 'nothing'} ({hits.verdict})")
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("--no-nicknames", action="store_true", help="leave that table out")
    args = parser.parse_args()
    without = mock.patch("pcsearch.search.words.scoring.other_wordings", return_value=())
    with Index(args.store) as index, without if args.no_nicknames else contextlib.nullcontext():
        found = [is_found(index, *line) for line in read_queries()]
    print(f"{sum(found[:MEASURED])} of the first {MEASURED}")
    print(f"{sum(found[MEASURED:])} of the other {len(found) - MEASURED}")


if __name__ == "__main__":
    main()
