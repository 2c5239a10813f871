"""Write retrieval tasks for the recordings that `tools.data.recordings` made.

    python -m tools.data.rendered_tasks DATA STORE

STORE holds DATA/giantmidi. For each split, DATA/tasks gets `rendered-SPLIT` (the whole score),
`-100` (100 pitch classes from what is played), `-theme` (any 24 notes of its top line), and `-tune`
and `-tune-rhythm` (12 to 24 of those that could be sung). Other performances are left out of a
ranking: other recordings of the same source, and pieces of the store that play most of some 300
notes of the score in a row. Those are model-labelled.
"""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pcsearch import Index, Notes
from pcsearch.notes.lines import top_line
from pcsearch.notes.names import pitch_to_name
from pcsearch.query import quote
from pcsearch.readers import read
from tools.support.tasks import read_rendered, short_name

RUN, PLAYED = 300, 0.75


def other_performances(index: Index, score: Path) -> list[str]:
    found = []
    for hit in index.search(f"file:{quote(str(score))} rank=passage top=30"):
        ours, theirs = np.array(hit.matches).T
        count = int(RUN * PLAYED)
        close = (ours[count:] - ours[:-count] < RUN) & (abs(theirs[count:] - theirs[:-count]) < RUN)
        if close.any():
            found.append(short_name(hit.path))
    return found


def typed(pitch: np.ndarray, count: int, rng: np.random.Generator) -> str:
    start = rng.integers(0, max(1, len(pitch) - count))
    shifted = (pitch[start : start + count] + rng.integers(12)) % 12
    return " ".join(pitch_to_name(int(p), False) for p in shifted)


def tunes_of(notes: Notes, rng: np.random.Generator, least: int, most: int) -> Iterator[Notes]:
    """Stretches of the top line that someone might sing: not too quick, with no leap over an
    octave, and with five pitch classes or more."""
    top = notes[top_line(notes)]
    for count in rng.integers(least, most + 1, 200):
        tune = top[rng.integers(max(1, len(top) - count)) :][:count]
        if len(tune) == count and len(np.unique(tune.pitch % 12)) >= 5:
            leaps = abs(np.diff(tune.pitch.astype(int)))
            if leaps.max() <= 12 and np.median(np.diff(tune.onset)) >= 0.13:
                yield tune


def tune_to_query(tune: Notes, rng: np.random.Generator, *, rhythm: bool) -> str:
    """In a random key. With `rhythm`, it has octaves and lengths, each length some 8 % off."""
    pitches = tune.pitch.astype(int) + rng.integers(-6, 6)
    if not rhythm:
        return " ".join(pitch_to_name(pitch, False) for pitch in pitches)
    lengths = np.diff(tune.onset, append=tune.onset[-1] + 1) * rng.lognormal(0, 0.08, len(tune))
    return " ".join(
        f"{pitch_to_name(pitch)}:{max(length, 0.01):.2f}"
        for pitch, length in zip(pitches, lengths, strict=True)
    )


def main(data: Path, store: Path) -> None:
    rng, for_tunes = map(np.random.default_rng, (0, 1))
    cases = read_rendered(data, "fit") + read_rendered(data, "test")
    tasks: dict[str, list[str]] = {}
    with Index(store) as index:
        for case in cases:
            played = read(data / case["notes"])[0].notes
            ignore = other_performances(index, data / case["source"])
            ignore += [c["file"] for c in cases if c["source"] == case["source"] and c is not case]
            queries = {
                "": f"file:{quote(case['source'])}",
                "-100": typed(played.pitch, 100, rng),
                "-theme": typed(played.pitch[top_line(played)], 24, rng),
            }
            for tune in itertools.islice(tunes_of(played, for_tunes, 12, 24), 1):
                queries["-tune"] = tune_to_query(tune, for_tunes, rhythm=False)
                queries["-tune-rhythm"] = tune_to_query(tune, for_tunes, rhythm=True)
            for suffix, query in queries.items():
                line = {"id": case["file"], "query": query, "relevant": [case["file"]]}
                name = f"rendered-{case['split']}{suffix}"
                tasks.setdefault(name, []).append(json.dumps(line | {"ignore": ignore}) + "\n")
    for name, lines in tasks.items():
        (data / "tasks" / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
