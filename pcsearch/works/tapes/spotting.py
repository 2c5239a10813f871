"""Finding stored pieces along a tape.

A window of the first music that has no name yet is searched for. Its best matches are followed
forwards and backwards through the whole piece, and the likeliest names that stretch of the tape.
So a tape costs about one search for each piece, and two a minute where its music is unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from pcsearch.harmony import passages
from pcsearch.harmony.frames import FINE, notes_to_frames, spans_to_planes
from pcsearch.harmony.passages import Path
from pcsearch.harmony.scan import Found, Scan
from pcsearch.notes import Notes
from pcsearch.search.calibration import features_to_odds

WINDOW, STEP, LEAST = 40.0, 25.0, 6.0  # seconds
WORTH_A_WINDOW = 12.0  # seconds: a window ends at the first break in the music after this long
NAMED, SURE = 0.8, 2.5  # log-odds
ALBUM = 2.5  # a piece so many times as long as another with the same music holds other music too
FOLLOWED = 4  # matches of a window
REACH = 900.0  # seconds that are followed to each side of a window
GAP = 8.0  # seconds of the tape between two passages of one track
AS_GOOD = 0.8  # of the first passage's mean gain, which another needs to join it


@dataclass(frozen=True, eq=False)
class Spot:
    """A piece on the tape. Its `paths` pair the tape's seconds with the piece's."""

    row: int
    shift: int
    paths: list[Path]
    features: dict[str, float]

    @property
    def start(self) -> float:
        return float(self.paths[0].times[0, 0])

    @property
    def end(self) -> float:
        return float(self.paths[-1].times[-1, 0])

    @property
    def odds(self) -> float:
        return float(features_to_odds("tracklist", dict(self.features)))


def spot_pieces(
    scan: Scan, notes: Notes, runs: np.ndarray, report: Callable[[float, list[Spot]], None]
) -> list[Spot]:
    """The convincing spots, in order. `report` is given each window's start and all its spots."""
    by_onset = notes[np.argsort(notes.onset, kind="stable")]
    spots, unnamed = [], [(0.0, 0.0, notes.seconds)]  # each a stretch, and how far it is searched
    while unnamed:
        low, at, high = unnamed.pop()
        later = runs[np.searchsorted(runs[:, 1], at + 1) :]
        if not len(later) or (start := max(at, later[0, 0])) > high - LEAST:
            continue
        pause = later[min(np.searchsorted(later[:, 1], start + WORTH_A_WINDOW), len(later) - 1), 1]
        end = min(start + WINDOW, pause, high)
        rivals = list(_rivals(scan, by_onset, (start, end), (low, high)))
        report(start, rivals)
        best = max(rivals, key=lambda spot: spot.odds, default=None)
        if best is None or best.odds < NAMED:
            unnamed.append((low, end if end < start + WINDOW else start + STEP, high))
            continue
        spots.append(best := _most_exact(scan, best, rivals))
        unnamed += [(best.end, best.end, high), (low, start, best.start)]
    return sorted(spots, key=lambda spot: spot.start)


def _most_exact(scan: Scan, best: Spot, rivals: list[Spot]) -> Spot:
    """Of several pieces that hold the music, one with bars says most, and an album least."""
    twins = [
        spot
        for spot in rivals
        if spot.odds >= min(best.odds, SURE)
        and min(spot.end, best.end) - max(spot.start, best.start) >= 0.9 * (best.end - best.start)
    ]
    album = min(spot.features["seconds"] for spot in twins) + np.log(ALBUM)
    return max(
        twins, key=lambda s: (s.features["seconds"] < album, scan.corpus.barred[s.row], s.odds)
    )


def _between(notes: Notes, start: float, end: float) -> Notes:
    return notes[slice(*np.searchsorted(notes.onset, [start, end]))]


def _rivals(
    scan: Scan, notes: Notes, window: tuple[float, float], free: tuple[float, float]
) -> Iterator[Spot]:
    heard = _between(notes, *window)
    if len(heard) < 2 * LEAST:
        return
    found = scan.find(heard)
    lead = (found.scores + 1) / (found.chances + 1)
    for k in np.argsort(-lead / found.seconds**0.2, kind="stable")[:FOLLOWED]:
        reach = min(2 * found.seconds[k] + 60, REACH)
        region = max(free[0], window[0] - reach), min(free[1], window[1] + reach)
        if lead[k] > 1 and (spot := _follow(scan, notes, window, region, found, k)):
            yield spot


def _follow(
    scan: Scan,
    notes: Notes,
    window: tuple[float, float],
    region: tuple[float, float],
    found: Found,
    k: int,
) -> Spot | None:
    (row, first, stop, shift), stretch = found.spans[k].tolist(), float(found.stretches[k])
    first = max(0, int(first - FINE.rate * REACH))
    stop = int(min(stop + FINE.rate * REACH, FINE.rate * found.seconds[k] + 1))
    planes, _ = spans_to_planes(scan.corpus, np.array([[row, first, stop]]), FINE)
    rate = FINE.rate * stretch
    query = notes_to_frames(_between(notes, *region), FINE, stretch, region[0])
    query = np.roll(query[: int((region[1] - region[0]) * rate)], shift, axis=1)
    paths = passages.join(passages.follow(query, planes, stretch, scan.cancel), planes)
    offset = np.array([region[0], first / FINE.rate])
    paths = [Path(path.times + offset, path.gains).trimmed() for path in paths]
    shares = [
        p.gains[(p.times[:, 0] > window[0]) & (p.times[:, 0] < window[1])].sum() for p in paths
    ]
    if max(shares, default=0) < 1:
        return None
    seed = paths[at := int(np.argmax(shares))]
    own = query[slice(*((seed.times[[0, -1], 0] - region[0]) * rate + [0, 1]).astype(int))]
    decoy = passages.backwards(own, planes)
    features = {
        "window": np.log1p(found.scores[k]),
        "chance": np.log1p(found.chances[k]),
        "score": np.log1p(seed.score / stretch**0.5),
        "decoy": np.log1p(decoy / stretch**0.5),
        "fit": seed.gains.mean(),
        "seconds": np.log(np.clip(found.seconds[k], 30, 1800)),
        "constant": 1.0,
    }
    before, after = _chain(seed, paths[:at][::-1], decoy), _chain(seed, paths[at + 1 :], decoy)
    return Spot(row, shift, [*before[::-1], seed, *after], features)


def _chain(seed: Path, outwards: list[Path], chance: float) -> list[Path]:
    """The passages beside the first that are of the same performance: repeats, and restarts."""
    chain = [seed]
    for path in outwards:
        ours, theirs = chain[-1].times[[0, -1], 0], path.times[[0, -1], 0]
        if max(theirs[0] - ours[1], ours[0] - theirs[1]) > GAP:
            break
        if path.gains.mean() > AS_GOOD * seed.gains.mean() and path.score > min(chance, 15):
            chain.append(path)
    return chain[1:]
