"""Time searches beside RapidFuzz's LCSseq, on the same pieces, shifts and threads, in one run.

    python -m tools.bench.search DATA STORE [--only scan whole windows default]

STORE holds DATA/giantmidi. Each line gives the median over some queries, of our time through
`Index.search`, of RapidFuzz's bare scan, and of their ratio. RapidFuzz's side only finds the LCS:
its strings are ready in memory, and it ranks and locates nothing. For the AVX2 build, set
NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+fma,+bmi2,+popcnt.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rapidfuzz.distance import LCSseq
from rapidfuzz.process import cdist

from pcsearch import Index
from pcsearch.notes.names import pitch_to_name
from pcsearch.query import parse, quote
from pcsearch.readers import read
from pcsearch.runtime.threads import run_all, thread_count
from tools.support.tasks import read_task

WINDOW_SAMPLE = 3e8  # query notes times window notes that RapidFuzz is timed on


def seconds(work: Callable[[], object]) -> float:
    """The best of three runs, or one run if it is long."""
    best = math.inf
    for _ in range(3):
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
        if best > 0.3:
            break
    return best


def peer(string: np.ndarray, texts: list[bytes]) -> float:
    """The faster of RapidFuzz's own threads and ours. It shares out queries, which it packs into
    vectors when they are short, so giving each thread its own texts can be quicker."""
    shifted = [bytes((string.astype(np.uint8) + shift) % 12) for shift in range(12)]
    shares = [texts[k :: thread_count()] for k in range(thread_count())]
    own = seconds(lambda: cdist(shifted, texts, scorer=LCSseq.similarity, workers=thread_count()))
    if len(string) > 64:
        return own
    scan = lambda share: cdist(shifted, share, scorer=LCSseq.similarity)  # noqa: E731
    return min(own, seconds(lambda: run_all(scan, shares)))


def report(name: str, ours: list[float], theirs: list[float], against: str = "RapidFuzz") -> None:
    ratio = statistics.median(b / a for a, b in zip(ours, theirs, strict=True))
    a, b = (1000 * statistics.median(times) for times in (ours, theirs))
    print(f"| {name} | {a:,.1f} ms | {against} {b:,.0f} ms | {ratio:,.1f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--only", nargs="+", default=["scan", "whole", "windows", "default"])
    args, rng = parser.parse_args(), np.random.default_rng(0)
    index = Index(args.store)
    index.warm_up()
    index.search("C D E window=1.1")  # the longest pieces have a kernel of their own
    texts = [bytes(index.pitch_classes(piece.id)) for piece in index.pieces()]
    files = [args.data / parse(case["query"]).file for case in read_task(args.data, "scores")]
    scores = [read(file)[0].notes.pitch % 12 for file in files]

    def ours(query: str) -> float:
        return seconds(lambda: index.search(query))

    def typed(string: np.ndarray) -> str:
        return " ".join(pitch_to_name(int(pitch), False) for pitch in string)

    def excerpts(m: int) -> list[np.ndarray]:
        long = [score for score in scores if len(score) >= m]
        chosen = [long[k] for k in rng.choice(len(long), 5 if m < 800 else 1)]
        return [score[rng.integers(len(score) - m + 1) :][:m] for score in chosen]

    if "scan" in args.only:
        for m in (8, 16, 32, 64, 100, 200, 400, 800, 2000, 5000):
            strings = excerpts(m)
            times = [ours(f"{typed(string)} y=2 candidates=all") for string in strings]
            report(f"`y=2 candidates=all`, {m} notes", times, [peer(s, texts) for s in strings])
    if "whole" in args.only:
        chosen = np.argsort([len(score) for score in scores])[9::18]
        theirs = [peer(scores[k], texts) for k in chosen]
        times = {
            options: [ours(f"file:{quote(str(files[k]))} {options}") for k in chosen]
            for options in ("y=2 candidates=all", "y=2", "y=2 candidates=300", "rank=auto")
        }
        for options, own in times.items():
            report(f"`{options}`, whole scores", own, theirs)
        report("`y=2`, whole scores", times["y=2"], times["y=2 candidates=all"], "our full scan")
    if "windows" in args.only:
        for m in (8, 20, 50, 100, 300, 1000):
            string, size = excerpts(m)[0], -(-22 * m // 10) + 1
            counts = [max(0, len(text) - size) // 2 + 1 for text in texts]
            cut: list[bytes] = []
            for k in rng.permutation(len(texts)):
                cut += [texts[k][2 * n : 2 * n + size] for n in range(counts[k])]
                if len(cut) * size * max(m, 64) > WINDOW_SAMPLE:
                    break
            theirs = [peer(string, cut) * sum(counts) / len(cut)]
            report(f"`window=1.1`, {m} notes", [ours(f"{typed(string)} window=1.1")], theirs)
        string = typed(excerpts(100)[0])
        for d in (0.5, 1.1, 3, 10):
            print(f"| `window={d}`, 100 notes | {1000 * ours(f'{string} window={d}'):.0f} ms | | |")
    if "default" in args.only:
        for task in ("scores-100-middle", "themes"):
            queries = [case["query"] for case in read_task(args.data, task)][::4]
            times = [ours(query) for query in queries]
            theirs = [peer(parse(query).pattern.pitch, texts) for query in queries]
            report(f"default, `{task}`", times, theirs)


if __name__ == "__main__":
    main()
