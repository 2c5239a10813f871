"""Write MIDI files that make the collection ten times its size.

    python -m tools.data.large_collection DATA STORE OUT [--pieces 89891]

STORE holds DATA/giantmidi. Each new piece is as long as a real one, and is spliced from stretches
of several: each in another key and tempo, some upside down, and with one note in twelve moved.
Pieces that a task lists are not used, so that its labels stay true.
"""

import argparse
from pathlib import Path

import numpy as np

from pcsearch import Index, Notes
from pcsearch.export.midi import notes_to_midi
from tools.support.tasks import read_task, short_name

rng = np.random.default_rng(0)


def splice(sources: list[Notes], length: int) -> Notes:
    columns, now = [], 0.0
    while length > 0:
        source = sources[rng.integers(len(sources))]
        count = min(length, len(source), rng.integers(200, 1500))
        some = source[rng.integers(len(source) - count + 1) :][:count]
        pitch = some.pitch.astype(int) if rng.random() < 0.7 else 126 - some.pitch.astype(int)
        pitch += rng.integers(-5, 7) + rng.integers(-2, 3, count) * (rng.random(count) < 0.1)
        pace = rng.uniform(0.8, 1.25)
        onset = now + pace * (some.onset - some.onset.min())
        columns.append((np.clip(pitch, 21, 108), onset, pace * some.duration, some.velocity))
        length, now = length - count, onset.max() + 0.5
    return Notes.of(*map(np.concatenate, zip(*columns, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "store", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--pieces", type=int, default=89_891)
    args = parser.parse_args()
    cases = [case for task in args.data.glob("tasks/*") for case in read_task(args.data, task.stem)]
    listed = {name for case in cases for name in case["relevant"] + case["ignore"]}
    with Index(args.store) as index:
        pieces = list(index.pieces())
        sources = [index.notes(p.id) for p in pieces if short_name(p.path) not in listed]
    for number in range(args.pieces):
        folder = args.out / f"spliced-{number // 1000:02}"
        folder.mkdir(parents=True, exist_ok=True)
        notes = splice(sources, pieces[number % len(pieces)].note_count)
        (folder / f"spliced {number}.mid").write_bytes(notes_to_midi(notes))


if __name__ == "__main__":
    main()
