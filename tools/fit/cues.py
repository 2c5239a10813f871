"""Fit the cues by which a path along the voice graph is weighed."""

from collections import Counter, defaultdict

import numpy as np

from pcsearch.search.channels import melody, paths
from tools.fit.cases import Case, Collection
from tools.fit.optimiser import minimise, save_weights

#: Nats: a cue that moves paths by less than this, as a standard deviation, is left out.
LEAST = 0.06
RIVALS = 200  # paths of wrong pieces in each search, the best aligned

Found = list[tuple[Case, np.ndarray, np.ndarray]]


def fit(found: Found, used: np.ndarray | None = None) -> np.ndarray:
    """Maximise the share that right pieces get of a softmax over the pieces' summed occurrences."""
    x = np.concatenate([cues - cues.mean(axis=0) for _, _, cues in found])
    keys = np.concatenate([k << 32 | rows for k, (_, rows, _) in enumerate(found)])
    keys, first, piece = np.unique(keys, return_index=True, return_inverse=True)
    query, right = keys >> 32, np.concatenate([np.isin(r, c.right) for c, r, _ in found])[first]
    spread = x.std(axis=0) + 1e-6
    x *= (1 if used is None else used) / spread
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

    weights = minimise(loss, np.append(prior, 2))[:-1]
    return fit(found, abs(weights) >= LEAST) if used is None else used * weights / spread


def train(music: Collection, cases: list[Case], name: str, *, folds: bool = False) -> None:
    """With `folds`, each task's figures are printed, cross-validated in two halves, by work."""
    aligner, found = paths.GAPPED if name == "gapped" else paths.EXACT, []
    for case in (case for case in cases if len(case.pattern) <= aligner.longest):
        request = music.request(case)
        own, _ = next(paths.find_paths(request, aligner))
        own = own.only(np.isin(own.rows, case.right) | (np.arange(len(own.rows)) < RIVALS))
        if np.isin(own.rows, case.right).any():
            found.append((case, own.rows, melody.path_cues(request, own)))
    ranks = defaultdict(list)
    for half in (0, 1) if folds else ():
        weights = fit([item for item in found if item[0].fold % 2 != half])
        for case, rows, cues in (item for item in found if item[0].fold % 2 == half):
            worth = cues @ weights
            order = np.argsort(-np.bincount(rows, np.exp(worth - worth.max())))[:10]
            ranks[case.task].append([order[0] in case.right, np.isin(order, case.right).any()])
    for task, count in Counter(case.task for case in cases).items() if folds else ():
        print("{}: top-1 {:.3f}, top-10 {:.3f}".format(task, *np.sum(ranks[task], axis=0) / count))
    fitted = zip(melody.CUE_NAMES, fit(found).round(3).tolist(), strict=True)
    tasks = Counter(case.task for case, _, _ in found)
    save_weights(name, "cues", {cue: weight for cue, weight in fitted if weight}, tasks)
