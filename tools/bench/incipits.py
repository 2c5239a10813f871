"""Time the import of a catalogue of incipits, and typed openings in it.

    python -m tools.bench.incipits STORE FOLDER... [--count 1000000]

The incipits are varied from the folders' tunes. A STORE that is there already is only searched.
"""

from __future__ import annotations

import argparse
import itertools
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pcsearch import Index
from pcsearch.notes.names import pitch_to_name
from tools.data import incipits

QUERIES, OPENING_NOTES = 40, 12


def time_import(store: Path, tunes: list[incipits.Incipit], count: int) -> None:
    with tempfile.TemporaryDirectory(dir=store.parent) as folder:
        file = Path(folder, "incipits.xml")
        incipits.write(file, tunes, count)
        began = time.perf_counter()
        command = [sys.executable, "-m", "pcsearch", "add", file, "--store", store]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - began
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu, size = used.ru_utime + used.ru_stime, os.stat(store / "data.mdb").st_blocks * 512
    print(
        f"import of {count:,}: {seconds:.1f} s, {cpu:.1f} s of CPU, {size / 2**20:,.0f} MiB on disk"
    )
    peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"peak memory, with the store's mapped pages: {peak:,.0f} MiB")


def time_searches(store: Path, tunes: list[incipits.Incipit]) -> None:
    """The queries open the first incipits, whose ids are their numbers."""
    openings = [
        " ".join(pitch_to_name(pitch + 3, octave=False) for pitch, _ in incipit[:OPENING_NOTES])
        for incipit in itertools.islice(incipits.vary(tunes), QUERIES)
    ]
    began = time.process_time()
    with Index(store) as index:
        index.search(openings[0])
        first = time.process_time() - began
        print(f"{len(index):,} pieces, opened and first searched in {first:.2f} s of CPU")
        for options in ("", " at=start"):
            index.search(openings[0] + options)
            walls, cpus, found = [], [], 0
            for number, opening in enumerate(openings, 1):
                wall, cpu = time.perf_counter(), time.process_time()
                hits = index.search(opening + options)
                walls.append(1000 * (time.perf_counter() - wall))
                cpus.append(1000 * (time.process_time() - cpu))
                found += number in [hit.id for hit in hits[:10]]
            print(
                f"opening{options}: median {statistics.median(walls):.1f} ms, "
                f"{statistics.median(cpus):.1f} ms of CPU; {found} of {QUERIES} in the first ten"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=1_000_000)
    options = parser.parse_args()
    tunes = incipits.read_tunes(options.folders)
    if not options.store.exists():
        time_import(options.store, tunes, options.count)
    time_searches(options.store, tunes)


if __name__ == "__main__":
    main()
