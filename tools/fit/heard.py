"""Fit the cues of the `heard` channel. The store's evidence must come from networks that were not
trained on its recordings: see `tools.train.stores`."""

import dataclasses
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from pcsearch.notes.lines import bass_line
from pcsearch.readers import read
from pcsearch.search.channels.heard.channel import Search
from tools.data.rendered_tasks import tunes_of
from tools.fit import cases
from tools.fit.cases import Case, Collection
from tools.fit.optimiser import minimise, save_weights
from tools.support.tasks import FOLDS, fold_of, read_rendered

FOLDERS = ["bands", "songs", "rendered-fit"]
#: The paths depend on the weights, so more are found after each fit, and all are kept.
ROUNDS = 2
#: Where the fit starts, and how firmly it is held there.
_EITHER = {"onset_repeated": -0.1, "head_repeated": -0.1, "unusual_tempo": -1.0}
GUESSES = {
    "cues": _EITHER
    | {"onset": 0.3, "head": 0.2, "behind_paced": -0.7, "starts": -0.6}
    | {"shorter": -1.0, "longer": -0.7, "one_frame": -0.5},
    "rhythm_cues": _EITHER
    | {"onset": 0.3, "head": 0.1, "behind_paced": -0.7, "starts": -0.4, "off_length": -0.7},
}
RIDGE = 10.0

Found = list[tuple[Case, np.ndarray, np.ndarray]]


def sung_lines(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """More stretches of the songs that our tasks name."""
    for case in {case.right[0]: case for case in music.cases("song-tunes")}.values():
        name = next(name for name, row in music.row.items() if row == case.right[0])
        notes = read(music.data / name.replace("songs", "song-melodies").replace("opus", "mid"))
        for count in rng.integers(12, 26, 24):
            tune = notes[0].notes[rng.integers(len(notes[0].notes) - count) :][:count]
            yield cases.typed(case, "sung lines", cases.line_to_query(tune, rng, 0.02))


def bass_lines(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """The evidence follows only the tune. By these the odds learn that the notes alone may do."""
    played = {music.row.get(c["file"]): c["notes"] for c in read_rendered(music.data, "fit")}
    for case in music.cases("rendered-fit-theme"):
        notes = read(music.data / played[case.right[0]])[0].notes
        for tune in itertools.islice(tunes_of(notes[bass_line(notes)], rng, 12, 28), 3):
            yield cases.typed(case, "bass lines", cases.line_to_query(tune, rng, 0))


def fit(found: Found, guess: np.ndarray) -> np.ndarray:
    """Maximise the share that right pieces get of a softmax over all paths."""
    x = np.concatenate([cues - cues.mean(axis=0) for _, _, cues in found])
    query = np.repeat(np.arange(len(found)), [len(rows) for _, rows, _ in found])
    right = np.concatenate([np.isin(rows, case.right) for case, rows, _ in found]) + 1e-3
    spread = x.std(axis=0) + 0.1

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        w = scaled / spread
        share = np.exp(np.clip(x @ w, -200, 200))
        share /= np.bincount(query, share)[query]
        good = np.bincount(query, share * right)
        slope, away = share - share * right / good[query], w - guess
        return RIDGE * away @ away - np.log(good).sum(), (slope @ x + 2 * RIDGE * away) / spread

    return minimise(loss, guess * spread) / spread


def _paths(music: Collection, case: Case, weights: dict[str, float]) -> tuple[np.ndarray, dict]:
    search = Search(music.request(case, FOLDERS), weights)
    ends, _ = next(search.candidates())
    return ends.rows, search.weigh(ends)[1]


def _report(found: Found, guess: np.ndarray) -> None:
    firsts = defaultdict(list)
    for fold in range(FOLDS):
        weights = fit([item for item in found if item[0].fold != fold], guess)
        for case, rows, cues in (item for item in found if item[0].fold == fold):
            worth = cues @ weights
            first = np.bincount(rows, np.exp(worth - worth.max())).argmax()
            firsts[case.task].append([first in case.right, np.isin(rows, case.right).any()])
    for task, own in firsts.items():
        print("{}: top-1 {:.3f}, among the paths {:.3f}".format(task, *np.mean(own, axis=0)))


def train(music: Collection, every: int, *, folds: bool = False) -> None:
    """With `folds`, each task's figures are printed, cross-validated by recording."""
    rng = np.random.default_rng(0)
    tunes = [*music.cases(*cases.REAL[1:]), *sung_lines(music, rng)]
    tunes += cases.noisy_tunes(music, rng, 4)
    tunes = [dataclasses.replace(c, fold=fold_of(str(c.right[0]))) for c in tunes[::every]]
    for group, weights in GUESSES.items():
        tried = [case for case in tunes if Search(music.request(case)).group == group]
        paths: list[list[tuple]] = [[] for _ in tried]
        for _ in range(ROUNDS):
            found = []
            for case, own in zip(tried, paths, strict=True):
                rows, cues = _paths(music, case, weights)
                own.append((rows, np.column_stack(list(cues.values()))))
                found.append((case, *map(np.concatenate, zip(*own, strict=True))))
            guess = np.array([GUESSES[group].get(name, 0) for name in cues])
            weights = dict(zip(cues, fit(found, guess).round(3).tolist(), strict=True))
        if folds:
            _report(found, guess)
        save_weights("heard", group, weights, Counter(case.task for case in tried))
