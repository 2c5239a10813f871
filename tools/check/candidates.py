"""What is lost when a collection has too many transcriptions to scan.

    python -m tools.check.candidates DATA STORE

STORE holds DATA/giantmidi and the rendered recordings. Each task is run as it is, and then with
every piece sought as a transcription is, which stands in for some 10,000 recordings.
"""

import argparse
from pathlib import Path

from pcsearch import Index
from pcsearch.evaluation import read_task, report, run_task

TASKS = [f"rendered-test{kind}" for kind in ("", "-100", "-tune", "-tune-rhythm")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    args = parser.parse_args()
    with Index(args.store) as index:
        for every in (False, True):
            with index.store.read() as snapshot:
                transcribed = index.store.corpus(snapshot).transcribed
            transcribed |= every
            for name in TASKS:
                found = report(
                    run_task(index, read_task(args.data / "tasks" / f"{name}.jsonl"), [""])
                )
                times = "{median:.0f} ms, {p95:.0f} at the 95th".format(**found["latency_ms"])
                print(
                    f"{transcribed.sum():,} pieces, {name}: top-1 {found['success@1']:.3f}, {times}"
                )


if __name__ == "__main__":
    main()
