"""Compare the socket server with the library, under load and for one client.

    python -m tools.bench.server STORE DATA [--seconds 60] [--clients 64]

Each side searches a scratch copy of STORE while another process adds MIDI files to it and removes
them again. A filter keeps those files out of the hits. The papers' scores do not depend on the rest
of the store, so their replies must equal the quiet store's in every hit. The default ranker's do,
so its replies must have the same first hit. Exits with 1 if a reply was wrong or lost.
"""

from __future__ import annotations

import argparse
import contextlib
import multiprocessing
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pcsearch
from pcsearch.runtime.threads import thread_count
from tools.support.servers import serving
from tools.support.tasks import read_task

FILTER = "-path:*/being-added/*"
QUERIES = 20  # of each kind
FILES = 50  # in one `add`


def essence(results: pcsearch.Results) -> list:
    if results.ranker == "sy":
        return [(hit.id, hit.score, hit.shift, hit.start, hit.end, hit.matches) for hit in results]
    return [results[0].id]


def choose_cases(index: pcsearch.Index, data: Path) -> list[tuple[str, list]]:
    """Passages, and themes whose first hit leads clearly, each with its right answer."""
    passages = [f"{case['query']} y=2" for case in read_task(data, "recordings-100")[:QUERIES]]
    themes = []
    for case in read_task(data, "ensemble-themes") + read_task(data, "themes"):
        hits = index.search(case["query"])
        if len(hits) > 1 and hits[0].score > hits[1].score + 5:
            themes.append(case["query"])
        if len(themes) == QUERIES:
            break
    print(f"{len(passages)} passages and {len(themes)} themes on {len(index):,} pieces")
    queries = [f"{query} {FILTER}" for query in passages + themes]
    return [(query, essence(index.search(query))) for query in queries]


def keep_adding(store: Path, folder: Path, started, stop, added) -> None:
    with pcsearch.Index(store) as index:
        last = max(piece.id for piece in index.pieces())
        started.set()
        while not stop.is_set():
            added.value += index.add(folder).added
            index.remove(*(piece.id for piece in index.pieces(after=last)))
            # A new name, in case removed files are remembered.
            folder = folder.rename(folder.with_name(str(int(folder.name) + 1)))


@contextlib.contextmanager
def adding(store: Path, data: Path):
    folder = store.parent / "being-added" / "0"
    folder.mkdir(parents=True)
    for path in sorted((data / "giantmidi").glob("*.mid"))[:FILES]:
        shutil.copy(path, folder)
    spawn = multiprocessing.get_context("spawn")
    started, stop, added = spawn.Event(), spawn.Event(), spawn.Value("i")
    process = spawn.Process(target=keep_adding, args=(store, folder, started, stop, added))
    process.start()
    try:
        started.wait(60)
        yield added
    finally:
        stop.set()
        process.join()
    if process.exitcode or not added.value:
        sys.exit("The add failed, so these figures would mean nothing.")


@contextlib.contextmanager
def scratch_copy(store: Path):
    with tempfile.TemporaryDirectory() as folder:
        yield shutil.copytree(store, Path(folder) / "scratch.pcs")


def load(name: str, readers: list, cases: list, store: Path, options) -> tuple[float, int]:
    """Searches a second, and how many were wrong or lost."""

    def work(number: int) -> Counter:
        counts, place = Counter(), number * len(cases) // len(readers)
        while time.perf_counter() < began + options.seconds:
            query, wanted = cases[(place + counts.total()) % len(cases)]
            try:
                counts[
                    "right" if essence(readers[number].search(query)) == wanted else "wrong"
                ] += 1
            except pcsearch.PcsearchError as error:
                counts["lost"] += 1
                print(error, file=sys.stderr)
        return counts

    for query, _ in cases:
        readers[0].search(query)
    with adding(store, options.data) as added, ThreadPoolExecutor(len(readers)) as pool:
        began = time.perf_counter()
        counts = sum(pool.map(work, range(len(readers))), Counter())
        rate = counts["right"] / (time.perf_counter() - began)
    print(
        f"{name}: {rate:.1f} searches/s; {counts['right']:,} right, {counts['wrong']} wrong, "
        f"{counts['lost']} lost; {added.value:,} pieces added meanwhile"
    )
    return rate, counts["wrong"] + counts["lost"]


def overhead(index: pcsearch.Index, address: str, cases: list, rounds: int) -> None:
    """The median of the differences, query by query, with the two sides taking turns."""
    differences, alone = [], []
    with pcsearch.connect(address) as client:
        for query, _ in cases:
            times = [[], []]
            for turn in range(2 * rounds):
                began = time.perf_counter()
                (index, client)[turn % 2].search(query.removesuffix(FILTER))
                times[turn % 2].append(1000 * (time.perf_counter() - began))
            local, remote = map(statistics.median, times)
            alone.append(local)
            differences.append(remote - local)
    print(
        f"one client: the socket adds {statistics.median(differences):.2f} ms "
        f"to a 10-hit search of {statistics.median(alone):.2f} ms (medians)"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--clients", type=int, default=64)
    options = parser.parse_args()

    with scratch_copy(options.store) as store, pcsearch.Index(store) as index:
        cases = choose_cases(index, options.data)
        with serving(store) as address:
            overhead(index, address, cases, rounds=max(3, round(options.seconds / 4)))
        threads = thread_count()
        ours, faults = load(f"library, {threads} threads", [index] * threads, cases, store, options)
    with (
        scratch_copy(options.store) as store,
        serving(store) as address,
        contextlib.ExitStack() as stack,
    ):
        clients = [stack.enter_context(pcsearch.connect(address)) for _ in range(options.clients)]
        served, more = load(f"server, {len(clients)} clients", clients, cases, store, options)
    print(f"the server has {served / ours:.0%} of the library's throughput")
    return 1 if faults + more else 0


if __name__ == "__main__":
    sys.exit(main())
