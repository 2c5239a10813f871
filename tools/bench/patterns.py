"""How fast `find` is: beside music21 on the chorales, and beside `search` in a large store.

    python -m tools.bench.patterns STORE DATA [--every N]

STORE holds `giantmidi/`. Parsing is left out of music21's time, and adding and the first `find`,
which draws the lines, out of ours. Each side makes an object for every occurrence.
"""

import argparse
import collections
import time
import tracemalloc
from pathlib import Path

import numpy as np
from music21 import converter

import pcsearch
from tools.support import chorales
from tools.support.tasks import read_task

PATTERN = "G F E D C"


def timed(work, *values) -> tuple[float, object]:
    start = CLOCK[0]()
    result = work(*values)
    return CLOCK[0]() - start, result


def drain(index, query: str) -> int:
    return sum(1 for _ in index.find(query))


def against_music21(every: int) -> None:
    paths = chorales.chorale_paths(every)
    scores = map(converter.parse, paths)
    lines = [chorales.as_stream(part) for score in scores for part in chorales.parts_of(score)]

    def theirs(patterns) -> int:
        return sum(len(chorales.music21_search(line, patterns)) for line in lines)

    with chorales.stored(paths) as index:
        for keys, query in ((12, PATTERN), (1, f"{PATTERN} transpose=off")):
            slow, count = timed(theirs, chorales.transpositions(PATTERN, range(keys)))
            fast, ours = sorted(timed(drain, index, query) for _ in range(9))[4]
            print(
                f"{len(paths)} chorales, {keys} keys: music21 {slow:.2f} s ({count} as written), "
                f"find {1000 * fast:.2f} ms ({ours} as played): {slow / fast:,.0f} times"
            )


def against_search(store: Path, data: Path) -> None:
    with pcsearch.Index(store) as index:
        index.warm_up()
        drain(index, "C D E id:1")
        print(
            f"First find in {len(index):,} pieces: {timed(drain, index, 'C F# D Ab B F')[0]:.2f} s"
        )
        for task in ("themes", "themes-rhythm"):
            themes = [case["query"] for case in read_task(data, task)[::5]]
            sixes = [" ".join(word.split(":")[0] for word in t.split()[:6]) for t in themes]
            searches = [timed(index.search, theme)[0] for theme in themes]
            listed, counts = np.array([timed(drain, index, six) for six in sixes]).T
            print(
                f"{task}, medians of {len(themes)}: search {1000 * np.median(searches):.1f} ms; "
                f"find of six notes {1000 * np.median(listed):.1f} ms, {np.median(counts):,.0f} "
                f"occurrences (mean {1000 * listed.mean():.0f} ms, {counts.mean():,.0f})"
            )
        for query in ("C D E F G A", "C D E F"):
            tracemalloc.start()
            last = collections.deque(enumerate(index.find(query), 1), 1)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"{last[0][0]:,} occurrences: at most {peak / 1e6:.1f} MB allocated")


CLOCK = [time.perf_counter]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth chorale, or 0: none")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()
    CLOCK[0] = time.process_time if arguments.cpu else time.perf_counter
    against_search(arguments.store, arguments.data)
    if arguments.every:
        against_music21(arguments.every)


if __name__ == "__main__":
    main()
