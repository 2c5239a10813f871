"""Time searches by words in a large store of tiny pieces with made-up titles.

    python -m tools.bench.words FOLDER [--pieces 100000]

The store is made in FOLDER, or used again if it is there. Its titles have the shape of
giantmidi's, with a code of their own each, which makes the vocabulary as large as it gets.
"""

import argparse
import random
import statistics
import string
import subprocess
import sys
import time
from pathlib import Path

from pcsearch import Index, Notes
from pcsearch.query.lexicon import GIVEN_NAMES, KINDS
from pcsearch.store import segments
from tools.check.words import read_queries

BATCH = 5000


def fill(index: Index, count: int) -> None:
    rng = random.Random(0)
    syllables = [
        a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", "n", "r", "s")
    ]

    def made_up(how_many: int) -> list[str]:
        return ["".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(how_many)]

    real = sorted({word for query, _ in read_queries() for word in query.split() if word.isalpha()})
    surnames, words = made_up(count // 10) + real * 10, made_up(count // 2) + real * 10
    given, kinds = sorted(GIVEN_NAMES), sorted(KINDS)
    prepared = segments.prepare(Notes.of([60, 62, 64, 65, 67, 69, 71, 72]))
    for first in range(0, count, BATCH):
        with index.store.write() as writer:
            for _ in range(min(BATCH, count - first)):
                named = [rng.choice(surnames), rng.choice(given), " ".join(rng.sample(words, 2))]
                work = (
                    f"{rng.choice(kinds)} No.{rng.randint(1, 20)} in {rng.choice('ABCDEFG')} minor"
                )
                code = "".join(rng.choices(string.ascii_letters + string.digits, k=11))
                title = f"{', '.join(named).title()}, {work}, Op.{rng.randint(1, 150)}, {code}"
                writer.add(prepared, f"/music/{title}.mid", {"title": title, "kind": "midi"}, {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pieces", type=int, default=100_000)
    args = parser.parse_args()
    with Index(args.folder, create=True) as index:
        fill(index, args.pieces - len(index))
        print(f"{len(index):,} pieces")
        times = []
        for query in ["chopin", *(query for query, _ in read_queries())]:
            start = time.perf_counter()
            index.search(query)
            times.append(1000 * (time.perf_counter() - start))
    first, *warm = times
    slow = statistics.quantiles(warm, n=20)[-1]
    print(
        f"first search {first:.0f} ms; then {statistics.median(warm):.1f}, {slow:.1f} at the 95th"
    )
    start = time.perf_counter()
    command = [
        sys.executable,
        "-m",
        "pcsearch",
        "search",
        "chopin nocturne",
        "--store",
        args.folder,
    ]
    subprocess.run(command, check=True, capture_output=True)
    print(f"the whole command {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
