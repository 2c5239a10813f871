"""Fit how occurrences of a tune are weighed, and how scores become odds.

    python -m tools.fit.ranking DATA STORE ENSEMBLE_STORE [--only PART...] [--channels NAME...]

STORE holds DATA/giantmidi and the rendered recordings, with the tasks of `rendered_tasks.py`;
ENSEMBLE_STORE holds DATA/musicnet. Prints each theme task's figures, cross-validated by work, and
writes pcsearch/ranking/weights.json.
"""

import argparse
import contextlib
import itertools
from collections import defaultdict
from pathlib import Path

import numpy as np

from pcsearch.ranking import melody, passage
from pcsearch.ranking.confidence import odds_to_confidence
from pcsearch.ranking.occurrences import LONGEST, LONGEST_GAPPED, find_gapped_paths, find_paths
from pcsearch.ranking.weights import WEIGHTS
from tools.fit.cases import (
    ENSEMBLE,
    NOISY,
    PASSAGES,
    THEMES,
    Case,
    among_short_pieces,
    cases,
    excerpts,
    fragments,
    noisy_tunes,
    smaller,
)
from tools.fit.optimiser import minimise, save_weights
from tools.support.tasks import FOLDS

MISLABELLED = 0.02  # the tasks' labels are incomplete
CHANNELS = ["melody", "gapped", "short_passage", "passage"]
#: The steps in which a move's charge is sought, where they are not 0.15.
STEPS = {"surprise": 0.05, "edge": 0.03, "own": 0.03}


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


def train_moves(tunes: list[Case], name: str) -> None:
    """The gapped alignment's charges, one at a time, by the right pieces' share of a softmax."""

    def merit() -> float:
        shares = []
        for case in tunes:
            found = find_gapped_paths(case.job, melody.WINDOWS)
            each = np.exp(0.8 * (found.scores - found.scores.max(initial=0)))
            shares.append(each @ case.right[found.rows] / max(1, each.sum()))
        return float(np.log(np.add(shares, 0.01)).mean())

    moves, best = WEIGHTS["gapped"][name], merit()
    for stride in (2, 1):
        for move, sign in itertools.product(moves, (1, -1)):
            while True:
                old = moves[move]
                moves[move] = round(old + sign * stride * STEPS.get(move, 0.15), 3)
                if (tried := merit()) < best + 0.002:
                    moves[move] = old
                    break
                best = tried
        print(f"{name}: {best:.3f} with {moves}", flush=True)
    save_weights()


def train_cues(themes: list[Case], channel: str) -> None:
    found = []
    for case in themes:
        paths = (find_paths if channel == "melody" else find_gapped_paths)(case.job, 4000)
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
    fitted = dict(zip(melody.CUE_NAMES, fit_cues(found).round(3).tolist(), strict=True))
    save_weights(cues=WEIGHTS["cues"] | {channel: fitted})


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


def train_odds(every: list[Case], channel: str) -> None:
    """Fit on the channel's first two hits."""
    line = {"melody": melody.rank_line, "gapped": melody.rank_gapped}.get(channel)
    cues, right = [], []
    for case in every:
        is_line = not case.job.has_chords and len(case.job.string) <= LONGEST
        if (is_line if line else channel == passage.channel(case.job)) and len(
            (job := smaller(case)).rows
        ):
            ranking = line(job, 3000) if line else passage.rank(job)
            cues.append(ranking.cues[ranking.best(2)])
            right.append(case.right[ranking.rows[ranking.best(2)]])
    x, y = np.concatenate(cues), np.concatenate(right)
    w = fit_odds(x, y)
    print(f"{channel}: {len(y)} hits")
    for least, most in ((-99, -2.2), (-2.2, 0), (0, 2.2), (2.2, 1e9)):
        some = (x @ w >= least) & (x @ w < most)
        said = odds_to_confidence(x[some] @ w).mean()
        print(f"  {some.sum()} hits of mean confidence {said:.2f}: {y[some].mean():.2f} right")
    save_weights(odds=WEIGHTS["odds"] | {channel: w.round(3).tolist()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "store", "ensemble_store"):
        parser.add_argument(name, type=Path)
    parts = ["moves", "cues", "odds"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--channels", nargs="+", choices=CHANNELS, default=CHANNELS)
    args = parser.parse_args()
    with contextlib.ExitStack() as stack:
        every = [*cases(stack, args.data, args.store, THEMES + PASSAGES[:3])]
        every += cases(stack, args.data, args.ensemble_store, ENSEMBLE)
        every += [*fragments(every), *excerpts(every)]
        themes = [case for case in every if case.task not in PASSAGES]
        every += among_short_pieces(stack, args.data, every)
        tunes = [*noisy_tunes(args.data, themes, 20)]
        if "moves" in args.only and "gapped" in args.channels:
            for task, name in zip(NOISY, ("without", "with_rhythm"), strict=True):
                train_moves([case for case in tunes if case.task == task], name)
        # Real themes in clean pieces teach the gapped channel where people's tunes start.
        short = [case for case in themes[::2] if len(case.job.string) <= LONGEST_GAPPED]
        for channel in args.channels:
            own = tunes + short if channel == "gapped" else None
            if "cues" in args.only and channel in WEIGHTS["cues"]:
                train_cues(own or themes, channel)
            if "odds" in args.only:
                train_odds(own or every, channel)


if __name__ == "__main__":
    main()
