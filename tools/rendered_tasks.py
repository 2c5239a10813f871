"""Write retrieval tasks for the recordings that `render_recordings.py` made.

    python tools/rendered_tasks.py DATA STORE

STORE holds DATA/giantmidi. For each split, DATA/tasks gets `rendered-SPLIT` (the whole score),
`-100` (100 pitch classes from what is played) and `-theme` (24 notes of its top line). Other
performances are left out of a ranking: other recordings of the same source, and pieces of the
store that play most of some 300 notes of the score in a row. Those are model-labelled.
"""

import json
import sys
from pathlib import Path

import numpy as np
from tasks import read_rendered, short_name

from pcsearch import Index
from pcsearch.notes.lines import top_line
from pcsearch.notes.names import pitch_to_name
from pcsearch.query import quote
from pcsearch.readers import read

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
    return " ".join(pitch_to_name(int(p) + 60).rstrip("4") for p in shifted)


def main(data: Path, store: Path) -> None:
    rng = np.random.default_rng(0)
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
            for suffix, query in queries.items():
                line = {"id": case["file"], "query": query, "relevant": [case["file"]]}
                name = f"rendered-{case['split']}{suffix}"
                tasks.setdefault(name, []).append(json.dumps(line | {"ignore": ignore}) + "\n")
    for name, lines in tasks.items():
        (data / "tasks" / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
