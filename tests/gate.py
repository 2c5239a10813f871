"""What retrieval is held to. After a refit that `tools.check.tasks` shows to be no worse, run

    PYTHONPATH=. python tests/gate.py [DATA]

to record the figures again. With DATA, those of the benchmark tasks are recorded too.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import plain

from pcsearch import Index, Notes
from pcsearch.notes.names import pitch_to_name
from pcsearch.store import prepare
from tools.check.tasks import TASKS
from tools.support.tasks import read_task, search_case

RECORD = Path(__file__).parent / "search" / "gate.json"
PIECES, QUERIES = 120, 24
#: Of each task. Recordings take long to hear, so they are few, and their queries come in a row.
SAMPLED, RECORDINGS = 16, 4


def perform(rng, noisy):
    """A tune with its lengths, and a loose performance of it among other voices."""
    tune, beats = plain.wander(rng, 70, 58, 84), rng.choice([0.5, 1, 1, 1, 1.5, 2], 70)
    lengths = beats * np.exp(rng.uniform(-2.2, -0.3)) * rng.lognormal(0, 0.08, 70)
    onset = np.cumsum(lengths + 3 * (rng.random(70) < 0.04)) - lengths
    others = rng.integers(70, size=110)
    pitch = np.r_[tune, tune[others] + rng.choice([-17, -12, -9, -8, -5, -4, -3, 5, 12], 110)]
    onset = np.r_[onset, onset[others] + lengths[others] * rng.choice([0, 0, 0.5], 110)]
    held = np.r_[lengths, lengths[others]] * rng.uniform(0.5, 1, 180)
    loud = np.r_[rng.integers(60, 100, 70), rng.integers(40, 85, 110)]
    sure = {"confidence": rng.uniform(0.3, 1, 180)} if noisy else {}
    notes = Notes.of(pitch, onset + rng.uniform(0, 0.02, 180), held, loud, **sure)
    return tune, beats, notes[rng.random(180) > (0.25 if noisy else 0.03)]


def seeded_store(path):
    """A store of made-up music, half of it noisy, and queries of each kind with their answers."""
    rng, index = np.random.default_rng(0), Index(path, create=True)
    music = [perform(rng, noisy=k % 2) for k in range(PIECES)]
    with index.store.write() as writer:
        for k, (_, _, notes) in enumerate(music):
            writer.add(prepare(notes), "", {"title": str(k), "kind": "midi"}, {"noisy": k % 2})

    def tune(k, count, rhythm):
        part = slice(first := rng.integers(55) * (rng.random() < 0.7), first + count)
        pitch = music[k][0][part] + rng.integers(-1, 2, count) * (rng.random(count) < 0.15)
        if not rhythm:
            return plain.typed(pitch + 3)
        beats = music[k][1][part]
        return " ".join(f"{pitch_to_name(p)}:{b}" for p, b in zip(pitch, beats, strict=True))

    clean, noisy = range(0, 2 * QUERIES, 2), range(1, 2 * QUERIES, 2)
    return index, {
        "names": [(tune(k, 10, False), k) for k in clean],
        "rhythm": [(tune(k, 7, True), k) for k in clean],
        "names in noise": [(tune(k, 14, False), k) for k in noisy],
        "rhythm in noise": [(tune(k, 10, True), k) for k in noisy],
        "flattened": [(plain.typed(np.delete(music[k][2].pitch[40:56], [3, 9])), k) for k in clean],
    }


def seeded_figures(index, queries):
    """The mean reciprocal rank; and each search's mean log-odds, which every weight bears on."""
    ranks, odds = [], []
    for query, right in queries:
        hits = index.search(query)
        ranks.append(sum(1 / k for k, hit in enumerate(hits, 1) if hit.title == str(right)))
        odds.append(round(np.mean([hit.score for hit in hits]), 3))
    return {"MRR": round(np.mean(ranks), 3), "odds": odds}


def sampled_figures(data, path):
    """The mean reciprocal rank of a sample of each task, in one store with all their answers."""
    samples = {}
    for task in (task for task in TASKS if not task.startswith("rendered")):
        cases = read_task(data, task)
        if task.startswith(("band", "song", "recordings")):
            first = list(dict.fromkeys(case["relevant"][0] for case in cases))[:RECORDINGS]
            samples[task] = [case for case in cases if case["relevant"][0] in first][::2]
        else:
            samples[task] = cases[:: len(cases) // SAMPLED][:SAMPLED]
    names = {name for cases in samples.values() for case in cases for name in case["relevant"]}
    with Index(path, create=True) as index:
        index.add(*(data / name for name in sorted(names)), data / "tunes", data / "folk")
        index.add(*sorted((data / "giantmidi").iterdir())[::12])
        figures = {}
        for task, cases in samples.items():
            ranks = [
                [
                    k
                    for k, (name, _) in enumerate(search_case(index, data, c, 10), 1)
                    if name in c["relevant"]
                ]
                for c in cases
            ]
            figures[task] = round(np.mean([1 / own[0] if own else 0 for own in ranks]), 3)
    return figures


def recorded():
    return json.loads(RECORD.read_bytes()) if RECORD.exists() else {}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        index, kinds = seeded_store(Path(scratch, "seeded"))
        record = recorded() | {kind: seeded_figures(index, own) for kind, own in kinds.items()}
        if sys.argv[1:]:
            record["tasks"] = sampled_figures(Path(sys.argv[1]).resolve(), Path(scratch, "sampled"))
    lines = (f" {json.dumps(name)}: {json.dumps(figures)}" for name, figures in record.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
