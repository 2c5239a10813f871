"""The time from a hum's file to its hits, beside another version's, in one run.

    python -m tools.bench.singing DATA STORE [--against PYTHON] [--its-store STORE]

STORE holds tunes/, folk/ and giantmidi/. PYTHON has the other version installed. The two take
turns, hum by hum, so that both meet the same load.
"""

import argparse
import json
import statistics
import subprocess
import sys
from pathlib import Path

from tools.support.tasks import read_task

#: Uses only what every version has. It answers each query with its wall and processor seconds.
TIMER = """
import json, sys, time, pcsearch
with pcsearch.Index(sys.argv[1]) as index:
    for query in sys.stdin:
        wall, cpu = time.perf_counter(), time.process_time()
        index.search(query)
        print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu]), flush=True)
"""
WARMING = 4  # hums that are not counted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--its-store", type=Path, help="if it cannot open STORE")
    parser.add_argument("--every", type=int, default=5, help="take every Nth hum")
    args = parser.parse_args()
    versions = {"this": (sys.executable, args.store)}
    if args.against:
        versions["other"] = args.against, args.its_store or args.store
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": args.data}
    timers = {
        name: subprocess.Popen([python, "-c", TIMER, store.resolve()], **pipes)
        for name, (python, store) in versions.items()
    }
    times = {name: [] for name in timers}
    for case in read_task(args.data, "hums")[:: args.every]:
        for name, timer in timers.items():
            print(case["query"], file=timer.stdin, flush=True)
            times[name].append(json.loads(timer.stdout.readline()))
    medians = {}
    for name, timer in timers.items():
        timer.communicate()
        wall, cpu = zip(*times[name][WARMING:], strict=True)
        medians[name] = statistics.median(wall), statistics.median(cpu)
        print(
            f"{name}, {len(wall)} hums: median {1000 * medians[name][0]:.0f} ms, mean "
            f"{1000 * statistics.fmean(wall):.0f} ms, processor {1000 * medians[name][1]:.0f} ms"
        )
    if args.against:
        ratios = (other / this for this, other in zip(*medians.values(), strict=True))
        print("{:.1f} times as fast by the medians; {:.1f} in processor time".format(*ratios))


if __name__ == "__main__":
    main()
