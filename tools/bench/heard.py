"""How the `heard` channel holds up among many hours of recordings.

    python -m tools.bench.heard DATA STORE OUT [--hours 1000] [--every 3]

STORE holds DATA's bands and songs. OUT becomes a store of those and of made-up rivals, which takes
1.6 MB an hour and is kept. A rival is one recording's evidence, upside down and with its stretches
of two seconds shuffled: it is as clear and as tonal as the original, and holds other tunes. It has
one note, so the other channels have no more work than in STORE.
"""

import argparse
import statistics
import time
from pathlib import Path

import numpy as np

from pcsearch import Index, Notes
from pcsearch.notes.evidence import FRAMES_A_SECOND, MELODY, PITCH
from pcsearch.store import segments
from tools.support.tasks import read_task, short_name

TASKS = ("band-tunes", "band-tunes-rhythm", "song-tunes", "song-tunes-rhythm")
STRETCH = 2 * FRAMES_A_SECOND


def rival(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    frames = np.roll(frames, rng.integers(STRETCH), axis=0)
    stretches = frames[: len(frames) // STRETCH * STRETCH].reshape(-1, STRETCH, frames.shape[1])
    frames = rng.permutation(stretches).reshape(-1, frames.shape[1])
    return np.column_stack([frames[:, PITCH - 1 :: -1], 131 - frames[:, PITCH]])


def build(source: Path, out: Path, hours: float) -> None:
    rng, left = np.random.default_rng(0), hours * 3600 * FRAMES_A_SECOND
    with Index(out, create=True) as index:
        index.merge(source)
        with index.store.read() as snapshot:
            heard = [snapshot.evidence(piece.id)[MELODY] for piece in index.pieces()]
        while left > 0:
            with index.store.write() as writer:
                for frames in heard * 10:
                    if left > 0:
                        notes = Notes.of([60], [rng.random() * 100])
                        prepared = segments.prepare(notes, {MELODY: rival(frames, rng)})
                        writer.add(prepared, "", {"title": "rival", "kind": "audio"}, {})
                        left -= len(frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("data", "store", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--hours", type=float, default=1000)
    parser.add_argument("--every", type=int, default=3, help="take every Nth query")
    args = parser.parse_args()
    if not args.out.exists():
        build(args.store, args.out, args.hours)
    for store in (args.store, args.out):
        with Index(store) as index:
            index.warm_up()
            for task in TASKS:
                first, seconds = [], []
                for case in read_task(args.data, task)[:: args.every]:
                    start = time.perf_counter()
                    names = [short_name(hit.path) for hit in index.search(case["query"])]
                    seconds.append(time.perf_counter() - start)
                    first.append(
                        next(n for n in names if n not in case["ignore"]) in case["relevant"]
                    )
                figures = f"top-1 {np.mean(first):.2f}, {1000 * statistics.median(seconds):.0f} ms"
                print(f"{len(index):6} pieces, {task:18} {figures}")


if __name__ == "__main__":
    main()
