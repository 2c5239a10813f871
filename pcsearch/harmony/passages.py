"""The passages of one piece that another follows, through repeats, cuts and restarts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pcsearch.harmony.frames import FINE, notes_to_frames
from pcsearch.harmony.scan import STRETCHES
from pcsearch.kernels import harmony
from pcsearch.kernels.chroma import UNIT
from pcsearch.notes import Notes
from pcsearch.runtime.threads import Cancel, run_all

JUMP = 6  # the score that a further passage must bring
PAUSE = 12.0  # seconds that either side may pass over inside one passage
CELLS = 5e7  # of one table; a longer piece is followed a stretch at a time
BLOCK = 600  # frames that vote together for a key and tempo
TRIM = 0.5  # of a path's mean gain
ABOVE_CHANCE = 1.35
PLAIN = 0.55  # a mean gain that chance does not reach


@dataclass(frozen=True, eq=False)
class Path:
    """`times` are rising rows of (our second, their second), and `gains` has one for each."""

    times: np.ndarray
    gains: np.ndarray

    @property
    def score(self) -> float:
        return float(self.gains.sum())

    def leads_to(self, other: Path, planes: np.ndarray) -> bool:
        """Whether `other` carries on from here, after a pause or a few bars that differ."""
        ours, theirs = other.times[0] - self.times[-1]
        if not (ours < PAUSE and -1 < theirs < PAUSE):
            return False
        passed = np.arange(int(self.times[-1, 1] * FINE.rate), int(other.times[0, 1] * FINE.rate))
        frames = planes[passed // harmony.WIDTH, :, passed % harmony.WIDTH]
        return bool(frames.any(axis=1).sum() / FINE.rate < 3 + 2 * ours)

    def trimmed(self) -> Path:
        """Without the ends that fit far worse than the rest, which chance has added."""
        sums = np.r_[0, np.cumsum(self.gains - TRIM * self.gains.mean())]
        stop = max(1, int((sums - np.minimum.accumulate(sums)).argmax()))
        kept = slice(sums[:stop].argmin(), stop)
        return Path(self.times[kept], self.gains[kept])

    def joined(self, other: Path) -> Path:
        later = other.times[:, 1] > self.times[-1, 1]
        times = np.concatenate([self.times, other.times[later]])
        return Path(times, np.concatenate([self.gains, other.gains[later]]))


def follow(query: np.ndarray, planes: np.ndarray, stretch: float, cancel: Cancel) -> list[Path]:
    """The passages of a piece that fine frames, made at that `stretch`, follow in turn."""
    rows = max(BLOCK, int(CELLS / (harmony.WIDTH * len(planes))))

    def trace(first: int) -> np.ndarray:
        steps = harmony.best_path(query[first : first + rows], planes, FINE.costs, JUMP * UNIT)
        steps[:, 0] += first
        return steps

    steps = np.concatenate(run_all(trace, range(0, len(query), rows), cancel))
    return [
        Path((part[:, :2] + 0.5) / (FINE.rate * stretch, FINE.rate), part[:, 2] / UNIT)
        for part in np.split(steps, np.flatnonzero(steps[:, 3]))[1:]
    ]


def join(paths: list[Path], planes: np.ndarray) -> list[Path]:
    """Make one of each run of paths that carry on from one another."""
    whole = paths[:1]
    for path in paths[1:]:
        if whole[-1].leads_to(path, planes):
            whole[-1] = whole[-1].joined(path)
        else:
            whole.append(path)
    return whole


def backwards(query: np.ndarray, planes: np.ndarray) -> float:
    """The query's score when played backwards: the same key and chords, so a level of chance."""
    whole = np.array([[0, len(planes), 0]])
    return float(harmony.best_scores(query[::-1].copy(), planes, whole, FINE.costs)[0] / UNIT)


def tempo_of(paths: list[Path]) -> float:
    """Their seconds for one of ours."""
    ours, theirs = sum(path.times[-1] - path.times[0] for path in paths) + np.ones(2)
    return float(theirs / ours)


def shared_passages(a: Notes, b: Notes, cancel: Cancel = None) -> tuple[int, list[Path]]:
    """The shift from a up to b, and the passages in the order of a. None, if they are unrelated."""
    planes = harmony.frames_to_planes(notes_to_frames(b, FINE))
    shift, stretch = _key_and_tempo(a, planes, cancel)
    for _ in range(2):  # the first time shows the true tempo
        query = np.roll(notes_to_frames(a, FINE, stretch), shift, axis=1)
        if not (paths := follow(query, planes, stretch, cancel)):
            return shift, []
        stretch = float(np.clip(tempo_of([max(paths, key=lambda path: path.score)]), 0.25, 4))
    chance = backwards(query, planes)
    paths = [path.trimmed() for path in join(paths, planes)]
    sure = [p for p in paths if p.score > ABOVE_CHANCE * chance or p.gains.mean() > PLAIN]
    if not sure:
        return shift, []
    # Among real passages a short one is believed too, if it fits nearly as well as they do.
    usual = np.concatenate([path.gains for path in sure]).mean()
    return shift, join([p for p in paths if p in sure or p.gains.mean() > 0.85 * usual], planes)


def _key_and_tempo(a: Notes, planes: np.ndarray, cancel: Cancel) -> tuple[int, float]:
    spans = np.array([[0, len(planes), shift] for shift in range(12)])
    totals = np.zeros((len(STRETCHES), 12))
    for k, stretch in enumerate(STRETCHES):
        query = notes_to_frames(a, FINE, stretch)
        blocks = np.array_split(query, 1 + int(len(query) / (BLOCK * stretch)))
        scores = run_all(
            lambda q: harmony.best_scores(q, planes, spans, FINE.costs), blocks, cancel
        )
        # Squares, so that one block that matches outvotes the chance scores of many.
        totals[k] = np.square(scores).sum(axis=0) / stretch
    k, shift = divmod(int(totals.argmax()), 12)
    return shift, STRETCHES[k]
