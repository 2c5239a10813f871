"""Check imports and shards on a real Dask scheduler with two worker processes, on loopback.

    python -m tools.check.cluster DATA STORE SHARDS [--every N] [--only import|search|slope]

STORE holds DATA/giantmidi. SHARDS is a folder for four unequal shards of it, which are built if
they are missing. The exit code is 1 if a check fails.
"""

import argparse
import bisect
import logging
import math
import os
import signal
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

import pcsearch
from pcsearch.evaluation import read_task, report, run_task
from pcsearch.search.searcher import Searcher
from pcsearch.search.weights import WEIGHTS
from pcsearch.shards import answers

#: The shards hold about 60, 28, 10 and 2 in a hundred of the files.
BOUNDS = (60, 88, 98)
PAPERS = ("rank=lcs", "rank=si", "rank=sk", "rank=sy y=2", "rank=sd window=1.1")
TASKS = ("themes", "scores-100-middle")


def loopback_cluster() -> LocalCluster:
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        env={"PCSEARCH_THREADS": "1"},
        silence_logs=logging.CRITICAL,
    )


def contents(index: pcsearch.Index) -> dict:
    """All that a store holds but its ids, which recordings take in the order that they end."""
    return {
        (piece.path, piece.source.get("tune")): (
            piece.metadata,
            piece.source,
            index.notes(piece.id),
        )
        for piece in index.pieces()
    }


def check_import(client: Client, files: list[Path], folder: Path) -> bool:
    """Kills a worker that has a task, once a file is in."""
    pids, killed = client.run(os.getpid), []

    def kill_one(done: float, _total: float, _path: str) -> None:
        if done and not killed:
            for worker in [w for w, keys in client.processing().items() if keys][:1]:
                os.kill(pids[worker], getattr(signal, "SIGKILL", signal.SIGTERM))
                killed.append(worker)

    with (
        pcsearch.Index(folder / "local.pcs", create=True) as local,
        pcsearch.Index(folder / "spread.pcs", create=True) as spread,
    ):
        theirs = spread.add(*files, scheduler=client.scheduler.address, progress=kill_one)
        same = local.add(*files) == theirs and contents(local) == contents(spread)
    print(
        f"import: {theirs.added} pieces, {len(theirs.failed)} files refused, "
        f"{len(killed)} worker killed, equal to the local import: {same}"
    )
    return same and bool(killed)


def build_shards(data: Path, folder: Path) -> list[Path]:
    paths = [folder / f"{k}.pcs" for k in range(len(BOUNDS) + 1)]
    files = sorted((data / "giantmidi").glob("*.mid"))
    for k, path in enumerate(paths):
        ours = [f for f in files if bisect.bisect(BOUNDS, zlib.crc32(f.name.encode()) % 100) == k]
        with pcsearch.Index(path, create=True) as index:
            index.add(*ours)
    return paths


def check_papers(one: pcsearch.Index, shards: pcsearch.Shards, data: Path, every: int) -> bool:
    cases = [c for t in TASKS for c in read_task(data / "tasks" / f"{t}.jsonl").cases[::every]]
    queries = [f"{case.query} {options}" for case in cases for options in PAPERS]

    def tops(index: pcsearch.Index | pcsearch.Shards) -> list:
        return [(r.ties, [(h.path, h.score) for h in r]) for r in index.search_many(queries)]

    same = sum(a == b for a, b in zip(tops(one), tops(shards), strict=True))
    print(f"papers: the same top 10, scores and ties for {same} of {len(queries)} searches")
    return same == len(queries)


def mean_precision(index: pcsearch.Index | pcsearch.Shards, data: Path, name: str) -> float:
    task = read_task(data / "tasks" / f"{name}.jsonl")
    runs = run_task(index, task, timed=False, mapper=getattr(index, "map", map))
    return report(runs)["runs"][0]["MAP"]


def check_auto(one: pcsearch.Index, shards: pcsearch.Shards, data: Path) -> bool:
    gaps = []
    for name in TASKS:
        whole, parts = (mean_precision(index, data, name) for index in (one, shards))
        slope, answers.SIZE_SLOPE = answers.SIZE_SLOPE, 0
        plain, answers.SIZE_SLOPE = mean_precision(shards, data, name), slope
        print(
            f"{name}: MAP {whole:.4f} in one store, {parts:.4f} in shards, {plain:.4f} uncorrected"
        )
        gaps.append(abs(whole - parts))
    return max(gaps) <= 0.01


def check_missing(paths: list[Path], address: str) -> bool:
    refused = 0
    for scheduler in (None, address):
        try:
            pcsearch.Shards([*paths, paths[0].with_name("absent.pcs")], scheduler=scheduler).close()
        except pcsearch.StoreNotFoundError:
            refused += 1
    print(f"missing shard: an error in {refused} of 2 ways to hold shards")
    return refused == 2


def fit_slope(one: pcsearch.Index, data: Path, every: int) -> None:
    """How much higher a piece's log-odds are in a random part of the store than in all of it."""
    searcher, random = Searcher(one.store), np.random.default_rng(0)
    ids = np.array([piece.id for piece in one.pieces()])
    for name in (*TASKS, "themes-12", "scores-20-middle"):
        rises: dict[float, list[float]] = {share: [] for share in (0.5, 0.1, 0.02, 0.002)}
        for case in read_task(data / "tasks" / f"{name}.jsonl").cases[::every]:
            leaders = searcher.search(f"{case.query} top=2")
            for share, own in rises.items():
                among = [*ids[random.random(len(ids)) < share], *(hit.id for hit in leaders)]
                odds = {hit.id: hit.score for hit in searcher.search(case.query, among=among)}
                for hit in (hit for hit in leaders if hit.id in odds):
                    # A filter leaves the store's size as it is, and a shard does not.
                    by_size = WEIGHTS[hit.channel]["odds"].get("size", 0) * math.log(share)
                    own.append(odds[hit.id] - hit.score + by_size)
        slopes = [f"{np.median(own) / -math.log(s):.2f} at {s}" for s, own in rises.items()]
        print(f"{name}: slope by share of the store: {', '.join(slopes)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "store", "shards"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--every", type=int, default=20, help="sample every Nth file and query")
    parser.add_argument("--only", choices=("import", "search", "slope"))
    options, passed = parser.parse_args(), []
    data, one = options.data, pcsearch.Index(options.store)
    if options.only == "slope":
        fit_slope(one, data, options.every)
        return 0
    with loopback_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        if options.only != "search":
            files = sorted((data / "giantmidi").glob("*.mid"))[:: options.every]
            clips = sorted((data / "recordings").iterdir(), key=lambda p: p.stat().st_size)[:3]
            with tempfile.TemporaryDirectory() as folder:
                passed.append(
                    check_import(client, [*files, *clips, data / "formats"], Path(folder))
                )
        if options.only != "import":
            paths = build_shards(data, options.shards)
            client.wait_for_workers(2)
            with pcsearch.Shards(paths, scheduler=cluster.scheduler_address) as shards:
                passed.append(check_papers(one, shards, data, options.every))
                passed.append(check_auto(one, shards, data))
            passed.append(check_missing(paths, cluster.scheduler_address))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
