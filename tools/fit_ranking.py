"""Fit how occurrences of a tune are weighed, and how scores become odds.

    python tools/fit_ranking.py DATA STORE ENSEMBLE_STORE [--only cues|odds]

STORE holds DATA/giantmidi and the rendered recordings, with the tasks of `rendered_tasks.py`;
ENSEMBLE_STORE holds DATA/musicnet. Prints each theme task's figures, cross-validated by work, and
writes pcsearch/ranking/weights.json.
"""

import argparse
import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fitting import minimise, save_weights
from tasks import FOLDS, fold_of, read_task, short_name

from pcsearch import Index
from pcsearch.query import Pattern, parse
from pcsearch.ranking import Job, melody, passage
from pcsearch.ranking.confidence import odds_to_confidence
from pcsearch.ranking.occurrences import LONGEST, find_paths
from pcsearch.readers import read
from pcsearch.store import Store

THEMES = ["themes", "themes-rhythm", "themes-slips", "themes-12", "themes-8", "rendered-fit-theme"]
ENSEMBLE = ["ensemble-themes", "ensemble-themes-rhythm"]
PASSAGES = ["scores", "rendered-fit-100", "rendered-fit", "excerpts"]
MISLABELLED = 0.02  # the tasks' labels are incomplete
rng = np.random.default_rng(0)


@dataclasses.dataclass
class Case:
    task: str
    fold: int
    job: Job
    right: np.ndarray  # a mask of rows


def cases(stack: contextlib.ExitStack, data: Path, path: Path, tasks: list[str]) -> Iterator[Case]:
    store = Store(path)
    snapshot = stack.enter_context(store.read())
    corpus = store.corpus(snapshot)
    names = [short_name(snapshot.piece(piece_id).path) for piece_id in corpus.id]
    rows = {name: row for row, name in enumerate(names)}
    usable = np.array([name.split("/")[0] in ("giantmidi", "musicnet") for name in names])
    for_fitting = np.array([name.startswith("rendered-fit/") for name in names])
    for task in tasks:
        for case in read_task(data, task):
            query, right = parse(case["query"]), np.zeros(len(names), bool)
            allowed = usable | (for_fitting & task.startswith("rendered"))
            allowed[[rows[name] for name in case["ignore"] if name in rows]] = False
            right[[rows[name] for name in case["relevant"]]] = True
            pattern = query.pattern or Pattern.from_notes(read(data / query.file)[0].notes)
            yield Case(
                task, fold_of(case["id"]), Job(snapshot, corpus, query, pattern, allowed), right
            )


def fragments(themes: list[Case]) -> Iterator[Case]:
    """A few notes from anywhere in a theme, with loose rhythm or none, as people play them."""
    for case in themes:
        if case.task == "themes-rhythm" and len(case.job.string) >= 10:
            count = rng.integers(3 if rng.random() < 0.4 else 7, min(14, len(case.job.string)))
            first = rng.integers(len(case.job.string) - count) * (rng.random() < 0.6)
            job = case.job.part(np.arange(first, first + count))
            job.pattern.gap[:] *= rng.lognormal(0, 0.12, count) if rng.random() < 0.7 else np.nan
            yield dataclasses.replace(case, task="fragments", job=job)


def excerpts(every: list[Case]) -> Iterator[Case]:
    """Flattened notes from anywhere in a score, from a handful to some hundreds."""
    for case in every:
        for _ in range(12 * (case.task == "scores")):
            count = min(int(np.exp(rng.uniform(np.log(6), np.log(300)))), len(case.job.string) - 1)
            pitch = case.job.string[rng.integers(len(case.job.string) - count) :][:count]
            job = dataclasses.replace(case.job, pattern=typed(pitch))
            yield dataclasses.replace(case, task="excerpts", job=job)


def among_short_pieces(
    stack: contextlib.ExitStack, data: Path, every: list[Case]
) -> Iterator[Case]:
    """Searches in a store of folk tunes and of clips of a few seconds, as small stores often are.

    A score should find its clip, and a faulty piece of a tune its family. The rest find nothing.
    """
    scores = [case for case in every if case.task == "rendered-fit"]
    index = stack.enter_context(Index(stack.enter_context(TemporaryDirectory()), create=True))
    index.add(data / "folk")
    clips = []
    for case in scores:
        notes = case.job.snapshot.notes(case.job.corpus.id[case.right][0])
        clip = notes[rng.integers(max(1, len(notes) - 200)) :][: rng.integers(50, 300)]
        clips.append(index.add_notes(clip, title="clip").id)
    snapshot = stack.enter_context(index.store.read())
    corpus = index.store.corpus(snapshot)

    def moved(case: Case, right: list[int], pattern: Pattern, wrong_clips: bool = True) -> Case:
        allowed = np.isin(corpus.id, right) | wrong_clips | ~corpus.transcribed
        job = Job(snapshot, corpus, case.job.query, pattern, allowed)
        return dataclasses.replace(case, job=job, right=np.isin(corpus.id, right))

    for case, clip in zip(scores * 3, clips * 3, strict=True):
        yield moved(case, [clip], case.job.pattern)
    for case in every[::4]:
        if not case.task.startswith("rendered"):
            yield moved(case, [], case.job.pattern, wrong_clips=case.task in THEMES)
    ids = {short_name(piece.path): piece.id for piece in index.pieces()}
    for tune in read_task(data, "folk") * 2:
        family = [ids[name] for name in tune["ignore"] + tune["relevant"]]
        pitch = index.pitch_classes(family[0])[rng.integers(20) * rng.integers(2) :]
        pitch = pitch[: rng.integers(6, 30)].astype(np.int16)
        pitch = (pitch + rng.integers(-2, 3, len(pitch)) * (rng.random(len(pitch)) < 0.08)) % 12
        yield moved(every[0], family, typed(pitch))


def typed(pitch: np.ndarray) -> Pattern:
    count = len(pitch)
    return Pattern(pitch, np.zeros(count, bool), np.arange(count), np.full(count, np.nan))


def fit_cues(found: list[tuple[Case, np.ndarray, np.ndarray]]) -> np.ndarray:
    """Maximise the share that right pieces get of a softmax over the pieces' summed occurrences."""
    found = [(case, rows, cues) for case, rows, cues in found if case.right[rows].any()]
    x = np.concatenate([cues - cues.mean(axis=0) for _, _, cues in found])
    keys = np.concatenate([k << 32 | rows for k, (_, rows, _) in enumerate(found)])
    keys, first, piece = np.unique(keys, return_index=True, return_inverse=True)
    query, right = keys >> 32, np.concatenate([c.right[rows] for c, rows, _ in found])[first]
    spread = x.std(axis=0) + 1e-6
    x /= spread
    prior = 0.4 * spread * np.eye(len(spread))[0]

    def loss(v: np.ndarray) -> tuple[float, np.ndarray]:
        w, sharpness = v[:-1], v[-1]
        each = np.exp(np.clip(x @ w, -100, 100))
        summed = np.bincount(piece, each)
        share = np.exp(np.clip(sharpness * np.log(summed), -300, 300))
        share /= np.bincount(query, share)[query]
        good = np.bincount(query, share * (right + 1e-3))
        slope = share - share * (right + 1e-3) / good[query]
        by_w = (sharpness * (slope / summed)[piece] * each) @ x + 4 * (w - prior)
        value = -np.log(good).sum() + 2 * (w - prior) @ (w - prior)
        return value, np.append(by_w, slope @ np.log(summed))

    return minimise(loss, np.append(prior, 2))[:-1] / spread


def train_cues(themes: list[Case]) -> None:
    found = []
    for case in themes:
        paths = find_paths(case.job, 4000)
        found.append((case, paths.rows, melody.path_cues(case.job, paths)))
    ranks = defaultdict(list)
    for fold in range(FOLDS):
        weights = fit_cues([item for item in found if item[0].fold != fold])
        for case, rows, cues in found:
            if case.fold == fold:
                worth = cues @ weights
                order = np.argsort(-np.bincount(rows, np.exp(worth - worth.max())))[:10]
                ranks[case.task].append([case.right[order[0]], case.right[order].any()])
    for task, hits in ranks.items():
        print("{}: top-1 {:.3f}, top-10 {:.3f}".format(task, *np.mean(hits, axis=0)))
    save_weights(cues=dict(zip(melody.CUE_NAMES, fit_cues(found).round(3).tolist(), strict=True)))


def smaller(case: Case) -> Job:
    """The search in a random share of the collection, which often lacks the right pieces."""
    share = min(1, np.exp(rng.uniform(np.log(3), np.log(60_000))) / len(case.job.rows))
    allowed = case.job.allowed & (rng.random(len(case.right)) < share)
    allowed[case.right] = rng.random() < 0.6
    return dataclasses.replace(case.job, allowed=allowed)


def fit_odds(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Logistic regression that allows for wrong labels, from the plain kind's answer.

    The last cue is a constant. All but it and the first, the score, are pulled towards zero.
    """
    scale = np.append(x[:, :-1].std(axis=0), 1)
    scale[0] = scale[1]
    middle = np.append(np.median(x[:, :-1], axis=0), 0)
    x, w = (x - middle) / scale, np.zeros(x.shape[1])
    pull = np.r_[0, np.ones(len(w) - 2), 0]

    def plain(w: np.ndarray) -> tuple[float, np.ndarray]:
        z = np.clip(x, -8, 8) @ w
        slope = (odds_to_confidence(z) - y) @ np.clip(x, -8, 8)
        return np.logaddexp(0, np.where(y, -z, z)).sum() + pull @ w**2 / 2, slope + pull * w

    def tolerant(w: np.ndarray) -> tuple[float, np.ndarray]:
        p = odds_to_confidence(x @ w)
        seen = MISLABELLED / 4 + p * (1 - MISLABELLED)
        slope = np.where(y, -1 / seen, 1 / (1 - seen)) * p * (1 - p) * (1 - MISLABELLED)
        return pull @ w**2 / 2 - np.log(np.where(y, seen, 1 - seen)).sum(), slope @ x + pull * w

    w = minimise(tolerant, minimise(plain, w)) / scale
    w[-1] -= middle @ w
    return w


def train_odds(every: list[Case]) -> None:
    """Fit on each channel's first two hits."""
    weights = {}
    for channel in ("melody", "short_passage", "passage"):
        cues, right = [], []
        for case in every:
            line = not case.job.has_chords and len(case.job.string) <= LONGEST
            if not (line if channel == "melody" else channel == passage.channel(case.job)):
                continue
            job = smaller(case)
            if len(job.rows):
                ranking = melody.rank_line(job, 3000) if channel == "melody" else passage.rank(job)
                cues.append(ranking.cues[ranking.best(2)])
                right.append(case.right[ranking.rows[ranking.best(2)]])
        x, y = np.concatenate(cues), np.concatenate(right)
        w = fit_odds(x, y)
        print(f"{channel}: {len(y)} hits")
        for least, most in ((-99, -2.2), (-2.2, 0), (0, 2.2), (2.2, 1e9)):
            some = (x @ w >= least) & (x @ w < most)
            said = odds_to_confidence(x[some] @ w).mean()
            print(f"  {some.sum()} hits of mean confidence {said:.2f}: {y[some].mean():.2f} right")
        weights[channel] = w.round(3).tolist()
    save_weights(odds=weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "store", "ensemble_store"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", choices=["cues", "odds"])
    args = parser.parse_args()
    with contextlib.ExitStack() as stack:
        every = [*cases(stack, args.data, args.store, THEMES + PASSAGES[:3])]
        every += cases(stack, args.data, args.ensemble_store, ENSEMBLE)
        every += [*fragments(every), *excerpts(every)]
        if args.only != "odds":
            train_cues([case for case in every if case.task not in PASSAGES])
        if args.only != "cues":
            train_odds([*every, *among_short_pieces(stack, args.data, every)])


if __name__ == "__main__":
    main()
