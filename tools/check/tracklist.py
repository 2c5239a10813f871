"""How many pieces `tracklist` names on spliced tapes, and how many of its names are wrong.

    python -m tools.check.tracklist DATA STORE TALK [--tapes 30] [--half 1] [--sound FOLDER] [--fit]

STORE holds giantmidi/, the scores and the recordings of the tasks `band-scores` and `recordings`.
The recordings are not searched: they supply what was heard. TALK is a folder of recorded speech.
With `--sound`, tapes are spliced as sound and transcribed whole. `--fit` fits the odds of a name,
and is for half 0 of the works; half 1 is for measuring.
"""

from __future__ import annotations

import argparse
import dataclasses
import functools
import time
from collections import Counter
from pathlib import Path

import numpy as np

from pcsearch import Index
from pcsearch.harmony.scan import Scan
from pcsearch.query import parse
from pcsearch.search.searcher import Searcher
from pcsearch.works.alignment import align
from pcsearch.works.sources import Music, load
from pcsearch.works.tapes.activity import music_runs
from pcsearch.works.tapes.formats import table
from pcsearch.works.tapes.spotting import spot_pieces
from pcsearch.works.tapes.tracklist import tracklist
from tools.data import tapes
from tools.fit.optimiser import minimise, save_weights
from tools.support.tasks import short_name

CLOSE, CLIP = 5, 30  # seconds


class Library:
    def __init__(self, index: Index, data: Path) -> None:
        self.index, self.data, self.searcher = index, data, Searcher(index.store)
        self.names = {piece.id: short_name(piece.path) for piece in index.pieces()}
        self.ids = {name: piece_id for piece_id, name in self.names.items()}
        self.music = functools.cache(self._music)
        self.holds = functools.cache(self._holds)

    def _music(self, path: Path) -> Music:
        return load(self.index.store, self.ids.get(short_name(str(path)), path))

    def _holds(self, piece_id: int, score: str) -> bool:
        """Whether a piece has half of a score's music. giantmidi has many of them, unlabelled."""
        notes = self.index.notes(self.ids[score])
        shared = align(notes, self.index.notes(piece_id)).passages
        return sum(p.end_a - p.start_a for p in shared) > notes.seconds / 2

    def without(self, tape: tapes.Tape) -> tuple[int, ...]:
        lacking = {name for cut in tape.cuts if cut.kind == "unknown" for name in cut.scores}
        lacking -= {name for cut in tape.cuts if cut.kind == "piece" for name in cut.scores}
        folders = ("giantmidi/", "band-scores/", "recording-scores/")
        return tuple(k for k, n in self.names.items() if n in lacking or not n.startswith(folders))

    def judge(self, tape: tapes.Tape, piece_id: int, start: float, end: float) -> tuple[int, str]:
        """The cut that a name mostly lies on, and whether it is its score, a twin, or wrong."""
        place = int(np.diff(np.clip(tape.bounds, start, end)).argmax())
        scores = tape.cuts[place].scores
        if self.names[piece_id] in scores:
            return place, "score"
        return place, "twin" if any(self.holds(piece_id, name) for name in scores) else "wrong"


def measure(library: Library, planned: list[tapes.Tape], sound: Path | None) -> None:
    counts, spent, right = Counter[str](), 0.0, set()
    for number, tape in enumerate(planned):
        if sound:
            tapes.splice_sound(tape, file := sound / f"tape-{number}.wav")
            music = load(library.index.store, file)
        else:
            music = Music(
                tapes.splice_notes(tape, lambda p: library.music(p).notes), tape.bounds[-1]
            )
        music, began = dataclasses.replace(music, ids=library.without(tape)), time.process_time()
        found = tracklist(library.searcher, music, parse(""))
        spent += (time.process_time() - began) * (number > 0)
        if sound:
            print(
                *(f"{at:.0f} {cut.kind}" for at, cut in zip(tape.bounds, tape.cuts, strict=False))
            )
            print(table(found))
        for track in found.named:
            place, verdict = library.judge(tape, track.id, track.start, track.end)
            counts[verdict] += 1
            if verdict != "wrong" and tape.cuts[place].kind == "piece":
                off = np.abs(tape.bounds[place : place + 2] - (track.start, track.end)).max()
                counts["placed"] += bool(off <= CLOSE)
                counts["long placed"] += bool(off <= CLOSE and tape.cuts[place].seconds > CLIP)
                right.add((number, place))
        counts["known"] += sum(cut.kind == "piece" for cut in tape.cuts)
        counts["long"] += sum(cut.kind == "piece" and cut.seconds > CLIP for cut in tape.cuts)
    named = counts["score"] + counts["twin"] + counts["wrong"]
    hours = sum(tape.bounds[-1] for tape in planned[1:]) / 3600
    print(f"{counts['placed'] / counts['known']:.3f} of {counts['known']} known pieces named, with "
          f"both ends within {CLOSE} s. Of {named} names, {counts['wrong']} are wrong, and "
          f"{counts['twin']} are of another piece with the same music.")  # fmt: skip
    print(f"Named, wherever their ends: {len(right) / counts['known']:.3f}. Named and placed, of "
          f"those over {CLIP} s: {counts['long placed'] / counts['long']:.3f}.")  # fmt: skip
    if hours:
        print(f"{spent / hours:.1f} CPU seconds for an hour of tape, once it is heard.")


def examples(library: Library, tape: tapes.Tape, share: float) -> list[tuple[dict, bool]]:
    """Each spot that was weighed, and whether it is right, among a share of giantmidi."""
    notes, rivals = tapes.splice_notes(tape, lambda path: library.music(path).notes), []
    with library.searcher.request(parse(""), notes[:1], without=library.without(tape)) as (
        _,
        request,
    ):
        ids = request.corpus.id
        scores = np.array(["scores/" in library.names[piece_id] for piece_id in ids])
        allowed = request.allowed & (scores | (np.random.default_rng(0).random(len(ids)) < share))
        scan = Scan(request.corpus, allowed)
        spot_pieces(scan, notes, music_runs(notes), lambda _, spots: rivals.extend(spots))
    return [
        (s.features, library.judge(tape, int(ids[s.row]), s.start, s.end)[1] != "wrong")
        for s in rivals
    ]


def fit(found: list[tuple[dict, bool]]) -> None:
    """Logistic, with a wrong name counted twice."""
    x = np.array([list(features.values()) for features, _ in found])
    right = np.array([is_right for _, is_right in found])
    sign, worth = np.where(right, 1, -1), np.where(right, 1, 2)

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        margin = sign * (x @ w)
        slope = -worth * sign * np.exp(-np.logaddexp(0, margin))
        return worth @ np.logaddexp(0, -margin) + 0.05 * w @ w, slope @ x + 0.1 * w

    weights = minimise(loss, np.zeros(x.shape[1])).round(4).tolist()
    save_weights(
        "tracklist", "odds", dict(zip(found[0][0], weights, strict=True)), {"spots": len(x)}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("data", "store", "talk"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--tapes", type=int, default=30)
    parser.add_argument("--half", type=int, choices=(0, 1), default=1)
    parser.add_argument("--sound", type=Path, metavar="FOLDER")
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    with Index(args.store) as index:
        library, talk = Library(index, args.data), sorted(args.talk.iterdir())
        planned = [
            tapes.plan(args.data, args.half, talk, lambda path: library.music(path).seconds, seed)
            for seed in range(args.tapes)
        ]
        if args.fit:
            shares = np.resize([1, 0, 0.02], len(planned))
            fit([e for pair in zip(planned, shares, strict=True) for e in examples(library, *pair)])
        else:
            measure(library, planned, args.sound)


if __name__ == "__main__":
    main()
