"""Fit how each channel's features become log-odds, all channels together."""

import dataclasses
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.sparse

from pcsearch.search.calibration import features_of, odds_to_confidence, store_size
from pcsearch.search.channel import Turn
from pcsearch.search.planner import Plan
from pcsearch.search.weights import WEIGHTS
from tools.fit.cases import Case, Collection
from tools.fit.optimiser import minimise, save_weights

KEPT = 30  # pieces of each channel in each search
MISLABELLED = 0.01  # of wrong pieces that look right: the tasks' labels are incomplete
#: A search with nothing to find counts as this many, since a confident wrong answer is the worst.
ABSENT = 14.0
#: Beside the first piece of a search: the others' odds, each channel's own, and their order.
OTHERS, ALONE, ORDER = 0.1, 0.15, 8.0


@dataclasses.dataclass
class Search:
    """For each channel, the rows that it put first and their features."""

    task: str
    fold: int
    right: np.ndarray
    present: bool
    found: dict[str, tuple[np.ndarray, dict[str, np.ndarray]]]


def run(
    music: Collection, cases: Iterable[Case], channels: list[str], seed: int
) -> Iterator[Search]:
    """The searches that any of `channels` joins: with the first channels, and then with all."""
    rng = np.random.default_rng(seed)
    for number, case in enumerate(cases):
        request = music.drawn(case, rng)
        plan = Plan(request)
        first, second = plan.joining(Turn.AT_ONCE), plan.joining(Turn.IN_DOUBT)
        if not len(request.rows) or not set(first + second) & set(channels):
            continue
        for names in (first, second):
            if not plan.advance(names):
                continue
            found = {}
            for name, matches in plan.found.items():
                features = features_of(request, name, plan.found)
                features["size"] = store_size(request.note_count)
                best, shape = matches.best(KEPT), matches.rows.shape
                kept = {key: np.broadcast_to(v, shape)[best] for key, v in features.items()}
                found[name] = matches.rows[best], kept
            present = request.allowed[case.right].any()
            yield Search(case.task, case.fold, np.array(case.right), present, found)
        if number % 500 == 499:
            print(f"{number + 1} searches", file=sys.stderr, flush=True)


class Table:
    """A row for each piece that each channel found in each search, a column for each weight."""

    def __init__(self, searches: list[Search]) -> None:
        self.searches, self.columns = searches, {}
        cells, keys, right, leading, count = [], [], [], [], 0
        for number, search in enumerate(searches):
            for name, (rows, features) in search.found.items():
                places = np.arange(count, count := count + len(rows))
                for key, values in features.items():
                    column = self.columns.setdefault((name, key), len(self.columns))
                    cells.append((values, places, np.full(len(rows), column)))
                keys.append(number << 32 | rows)
                right.append(np.isin(rows, search.right))
                leading.append(np.arange(len(rows)) == 0)
        values, *where = (np.concatenate(part) for part in zip(*cells, strict=True))
        self.x = scipy.sparse.csr_array((values.astype(float), where))
        self.right, self.leading = np.concatenate(right), np.concatenate(leading)
        pieces, first, self.piece = np.unique(np.concatenate(keys), True, True)
        self.search, self.piece_right = pieces >> 32, self.right[first]
        self.present = np.array([search.present for search in searches])

    def weights(self) -> np.ndarray:
        return np.array([WEIGHTS.get(n, {}).get("odds", {}).get(k, 0.0) for n, k in self.columns])

    def winners(self, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each piece's best row, and each search's best piece."""
        rows = _best(self.piece, odds)
        return rows, _best(self.search, odds[rows])


def _best(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    greatest = np.full(group.max() + 1, -np.inf)
    np.maximum.at(greatest, group, values)
    best = np.full(len(greatest), -1)
    tops = np.flatnonzero(values == greatest[group])
    best[group[tops]] = tops
    return best[best >= 0]


def fit(table: Table, channels: list[str], used: np.ndarray | None = None) -> np.ndarray:
    """The weights of `channels`, from the searches that `used` marks. The others stay.

    Each piece's odds should be true, and each right piece should be ahead of the wrong ones.
    """
    x, free = table.x, np.array([name in channels for name, _ in table.columns])
    worth = np.where(table.present, 1, ABSENT) * (1 if used is None else used)
    of_row = worth[table.search[table.piece]]
    # The search runs on features that are centred and scaled within their channel.
    count, unmix = np.diff(x.tocsc().indptr), np.zeros((len(free), len(free)))
    mean = x.sum(axis=0) / count
    spread = np.sqrt(np.maximum(x.power(2).sum(axis=0) / count - mean**2, 0))
    for (name, key), column in table.columns.items():
        constant = table.columns[name, "constant"]
        unmix[column, column] = (
            1 if key == "constant" else (spread[column] > 1e-6) / (spread[column] + 1e-9)
        )
        if key != "constant" and not key.endswith("_support"):
            unmix[constant, column] = -mean[column] * unmix[column, column]
    unmix, fixed = unmix[:, free], np.where(free, 0, table.weights())
    keys = [key for (_, key), own in zip(table.columns, free, strict=True) if own]
    pull = np.array([0.01 if key in ("score", "constant") else 2.0 for key in keys])
    bounds = [
        (0, None) if key in ("score", "lead") or key.endswith("_support")
        else (None, 0) if key in ("chance", "size") else (None, None)
        for key in keys
    ]  # fmt: skip
    rights = np.maximum(1, np.bincount(table.search, table.piece_right, len(worth))) ** 0.5

    def loss(v: np.ndarray, counted: np.ndarray, noise: float, order: float) -> tuple:
        z = x @ (fixed + unmix @ v)
        if noise:
            p = odds_to_confidence(z)
            seen = noise + p * (1 - 2 * noise)
            each = -np.log(np.where(table.right, seen, 1 - seen))
            slope = np.where(table.right, -1 / seen, 1 / (1 - seen)) * p * (1 - p) * (1 - 2 * noise)
        else:
            each, slope = (
                np.logaddexp(0, np.where(table.right, -z, z)),
                odds_to_confidence(z) - table.right,
            )
        value, slope = counted @ each, counted * slope
        if order:
            best = _best(table.piece, z)
            share, right = np.exp(np.clip(z[best], -60, 60)), table.piece_right
            rivals = np.bincount(table.search, share * ~right)[table.search]
            ahead = share / (share + rivals)
            ranked = right * order * (worth / rights)[table.search]
            value -= ranked @ np.log(ahead + 0.01)
            pushed = ranked * ahead * (1 - ahead) / (ahead + 0.01)
            against = np.bincount(table.search, pushed)[table.search]
            slope[best] += ~right * against * share / (rivals + 1e-300) - pushed
        return value + pull @ v**2 / 2, (slope @ x) @ unmix + pull * v

    alone = of_row * np.where(table.leading, 1, OTHERS)
    v = minimise(lambda v: loss(v, alone, 0, 0), np.zeros(len(keys)), bounds)
    for _ in range(2):
        rows, firsts = table.winners(x @ (fixed + unmix @ v))
        counted = ALONE * alone
        counted[rows] += OTHERS * of_row[rows]
        counted[rows[firsts]] += of_row[rows[firsts]]
        v = minimise(lambda v, c=counted: loss(v, c, MISLABELLED, ORDER), v, bounds)
    return fixed + unmix @ v


def report(table: Table, odds: np.ndarray) -> None:
    rows, firsts = table.winners(odds)
    confidence, right = odds_to_confidence(odds[rows[firsts]]), table.piece_right[firsts]
    searches = [table.searches[number] for number in table.search[firsts]]
    task, present = np.array([s.task for s in searches]), table.present[table.search[firsts]]
    order = np.lexsort((-odds[rows], table.search))
    search, found = table.search[order], table.piece_right[order]
    start, seen = np.searchsorted(search, search), np.cumsum(found)
    precision = found * (seen - seen[start] + found[start]) / (1 + np.arange(len(order)) - start)
    average = (np.bincount(search, precision) / np.maximum(1, np.bincount(search, found)))[
        table.search[firsts]
    ]
    print(f"{'':32}      MAP    first  of those >=0.5, >=0.9;  >=0.5 with nothing to find")
    for name in np.unique(task):
        own = task == name
        shares = [
            average[own & present],
            right[own & present],
            *(confidence[own & right] >= c for c in (0.5, 0.9)),
        ]
        shares.append(confidence[own & ~present] >= 0.5)
        print(f"{name:32}", *(f"{s.mean():8.3f}" if len(s) else " " * 8 for s in shares))


def train(searches: list[Search], channels: list[str], *, folds: bool = False) -> None:
    """With `folds`, the report is cross-validated in two halves, by work."""
    table = Table(searches)
    weights = fit(table, channels)
    odds = table.x @ weights
    for half in (0, 1) if folds else ():
        held = np.array([search.fold % 2 == half for search in searches])
        rows = held[table.search[table.piece]]
        odds[rows] = (table.x @ fit(table, channels, ~held))[rows]
    report(table, odds)
    for name in {name for name, _ in table.columns} & set(channels):
        own = {key: round(weights[k], 4) for (n, key), k in table.columns.items() if n == name}
        tasks = Counter(search.task for search in searches if name in search.found)
        save_weights(name, "odds", {key: w for key, w in own.items() if w}, tasks)
