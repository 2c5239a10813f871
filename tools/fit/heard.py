"""Fit the cues of the `heard` channel. The store's evidence must come from networks that were not
trained on its recordings: see `tools.train.stores`."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from pcsearch.readers import read
from pcsearch.search.channels.heard import Search
from pcsearch.search.weights import WEIGHTS
from tools.fit import cases
from tools.fit.cases import Case, Collection
from tools.fit.optimiser import minimise, save_weights
from tools.support.tasks import FOLDS, fold_of

FOLDERS = ["bands", "songs", "rendered-fit"]
#: The paths depend on the weights, so they are found again after each fit.
ROUNDS = 2
#: How firmly a weight is held to 0, in terms of its cue's spread.
RIDGE = 1.0

Found = list[tuple[Case, np.ndarray, np.ndarray]]


def sung_lines(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """More stretches of the songs that our tasks name."""
    for case in {case.right[0]: case for case in music.cases("song-tunes")}.values():
        name = next(name for name, row in music.row.items() if row == case.right[0])
        notes = read(music.data / name.replace("songs", "song-melodies").replace("opus", "mid"))
        for count in rng.integers(12, 26, 24):
            tune = notes[0].notes[rng.integers(len(notes[0].notes) - count) :][:count]
            yield cases.typed(case, "sung lines", cases.line_to_query(tune, rng, 0.02))


def fit(found: Found) -> np.ndarray:
    """Maximise the share that right pieces get of a softmax over all paths."""
    x = np.concatenate([cues - cues.mean(axis=0) for _, _, cues in found])
    query = np.repeat(np.arange(len(found)), [len(rows) for _, rows, _ in found])
    right = np.concatenate([np.isin(rows, case.right) for case, rows, _ in found]) + 1e-3
    spread = x.std(axis=0) + 1e-6
    x /= spread

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        share = np.exp(np.clip(x @ w, -200, 200))
        share /= np.bincount(query, share)[query]
        good = np.bincount(query, share * right)
        slope = share - share * right / good[query]
        return RIDGE * w @ w - np.log(good).sum(), slope @ x + 2 * RIDGE * w

    return minimise(loss, np.zeros(len(spread))) / spread


def _report(found: Found, tried: list[Case]) -> None:
    ranks = defaultdict(list)
    for fold in range(FOLDS):
        weights = fit([item for item in found if item[0].fold != fold])
        for case, rows, cues in (item for item in found if item[0].fold == fold):
            worth = cues @ weights
            ranks[case.task].append(
                np.bincount(rows, np.exp(worth - worth.max())).argmax() in case.right
            )
    for task, count in Counter(case.task for case in tried).items():
        print(f"{task}: top-1 {sum(ranks[task]) / count:.3f}, found {len(ranks[task]) / count:.3f}")


def train(music: Collection, every: int, *, folds: bool = False) -> None:
    """With `folds`, each task's figures are printed, cross-validated by work."""
    rng = np.random.default_rng(0)
    tunes = [
        *music.cases(*cases.REAL[1:]),
        *sung_lines(music, rng),
        *cases.noisy_tunes(music, rng, 4),
    ]
    tunes = [dataclasses.replace(c, fold=fold_of(str(c.right[0]))) for c in tunes[::every]]
    for group in ("cues", "rhythm_cues"):
        weights = WEIGHTS["heard"][group]
        tried = [case for case in tunes if Search(music.request(case)).group == group]
        for _ in range(ROUNDS):
            found = []
            for case in tried:
                search = Search(music.request(case, FOLDERS), weights)
                ends, _ = next(search.candidates())
                cues = search.weigh(ends)[1]
                if np.isin(ends.rows, case.right).any():
                    found.append((case, ends.rows, np.column_stack(list(cues.values()))))
            fitted = zip(cues, fit(found).round(3).tolist(), strict=True)
            weights = {name: weight for name, weight in fitted if weight}
        if folds:
            _report(found, tried)
        save_weights("heard", group, weights, Counter(case.task for case, _, _ in found))
