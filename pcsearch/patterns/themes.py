"""A piece's own themes: the tunes that it repeats most, and that are most like tunes.

Every run of `_SEED` notes in the piece's outer lines is a candidate, and runs with the same
intervals are statements of one. The best grows for as long as its statements agree. What it covers
is then set aside, and the next best is taken.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcsearch.notes import Notes
from pcsearch.notes.names import pitch_to_name
from pcsearch.patterns.lines import notes_to_lines
from pcsearch.patterns.records import Theme

_SEED, _LONGEST = 8, 20  # notes
_PAUSE = 4.0  # seconds, or so many of a slow piece's usual steps, that no theme goes on past
#: What each quality adds to a run's merit. The first is of the logarithm of its statements.
_MERITS = {"repeats": 1.0, "variety": 2.0, "leaps": -3.0, "on_top": 1.5, "pace": 1.0, "early": 2.0}
_LENGTHS = [Fraction(n, d) for d in (1, 2, 4, 3, 8, 6) for n in range(1, 8 * d) if n < 8 or d < 3]


def notes_to_themes(notes: Notes, count: int) -> list[Theme]:
    """The best first. A piece that repeats nothing still has its opening."""
    line = notes_to_lines(notes, "outer")
    pitch, onset = notes.pitch[line].astype(np.int64), notes.onset[line]
    steps, gaps = np.diff(pitch), np.diff(onset)
    joined = (line[:-1] >= 0) & (line[1:] >= 0)
    if len(line) <= _SEED or not joined.any():
        return []
    joined &= gaps <= max(_PAUSE, 2 * _PAUSE * np.median(gaps[joined]))
    places = np.flatnonzero(sliding_window_view(joined, _SEED - 1).all(axis=1))
    places = places[np.argsort(onset[places], kind="stable")]
    runs = places[:, None] + np.arange(_SEED)
    keys = (steps[runs[:, :-1]] + 128) @ 256 ** np.arange(_SEED - 1)
    _, firsts, tune = np.unique(keys, return_index=True, return_inverse=True)
    stated = _apart(tune, onset[runs[:, 0]], onset[runs[:, -1]])
    repeats = np.bincount(tune[stated], minlength=len(firsts))
    qualities = _qualities(notes, line[runs[firsts]]) | {"repeats": np.log(repeats)}
    merit = sum(_MERITS[name] * values for name, values in qualities.items())
    order = np.argsort(-np.asarray(merit), kind="stable")
    statements = places[stated][np.argsort(tune[stated], kind="stable")]
    bounds, taken = np.append(0, np.cumsum(repeats)), np.zeros(len(notes), bool)
    themes: list[Theme] = []
    for k in order[(repeats[order] > 1) | (firsts[order] == 0)]:
        if len(themes) >= count:
            break
        starts = statements[bounds[k] : bounds[k + 1]]
        if taken[line[starts[:, None] + np.arange(_SEED)]].mean() < 0.25:
            before, after = _grow(starts, steps, joined)
            for start in starts:  # with its accompaniment
                span = line[max(start - before, 0) : start + after]
                taken[span[span >= 0].min() : span.max() + 1] = True
            own = line[starts[0] - before : starts[0] + after]
            themes.append(
                _theme(notes, own, onset[starts] - (onset[starts[0]] - notes.onset[own[0]]))
            )
    return themes


def _apart(tune: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Which runs, in order of time, start after the last run of the same tune has ended. So a
    doubling is no statement, and a trill or a scale is only one."""
    order, apart = np.argsort(tune, kind="stable"), np.ones(len(tune), bool)
    apart[order[1:]] = (np.diff(tune[order]) != 0) | (start[order[1:]] > end[order[:-1]])
    return apart


def _qualities(notes: Notes, runs: np.ndarray) -> dict[str, np.ndarray]:
    """Of runs of notes; each from about 0 to 1."""
    pitch, onset = notes.pitch[runs].astype(np.int64), notes.onset[runs]
    steps, on_top = np.diff(pitch), np.isin(runs, notes_to_lines(notes, "top"))

    def kinds(values: np.ndarray) -> np.ndarray:
        return (np.diff(np.sort(values)) != 0).mean(axis=1)

    seconds = (onset[:, -1] - onset[:, 0]) / (_SEED - 1)
    return {
        "variety": (kinds(steps) + kinds(pitch % 12)) / 2,
        "leaps": np.clip((np.abs(steps) - 4) / 8, 0, 1).mean(axis=1),
        "on_top": on_top.mean(axis=1),
        "pace": np.clip(np.log(seconds / 0.08) / np.log(4), 0, 1),
        "early": 1 / (1 + runs[:, 0] / 20) ** 0.5,
    }


def _grow(starts: np.ndarray, steps: np.ndarray, joined: np.ndarray) -> tuple[int, int]:
    """How many notes before the starts, and from them on, the first statement shares with half of
    the others. It does not grow into the next statement."""

    def agree(offset: int) -> bool:
        at = starts + offset
        if not 0 <= at[0] < len(steps) or not joined[at[0]]:
            return False
        others = at[1:][(at[1:] >= 0) & (at[1:] < len(steps))]
        return 2 * (joined[others] & (steps[others] == steps[at[0]])).sum() >= len(starts) - 1

    before, after = 0, _SEED
    room = np.abs(starts[1:] - starts[0]).min(initial=_LONGEST)
    while before + after < room and before < _SEED and agree(-before - 1):
        before += 1
    while before + after < room and agree(after - 1):
        after += 1
    return before, after


def _theme(notes: Notes, own: np.ndarray, starts: np.ndarray) -> Theme:
    """Lengths are in units of the usual one, and simple where that is near enough for `find`."""
    gaps, near = np.diff(notes.onset[own]), 0.015 if notes.notated else 0.14

    def length(units: float) -> str:
        return next((str(n) for n in _LENGTHS if abs(units / n - 1) < near), f"{units:.3g}")

    names = [pitch_to_name(p, flats=p % 12 in (3, 8, 10)) for p in notes.pitch[own].tolist()]
    lengths = map(length, (gaps / np.sort(gaps)[len(gaps) // 2]).tolist())
    query = " ".join([*map(":".join, zip(names, lengths, strict=False)), names[-1]])
    start, end = notes.onset[own[0]], notes.onset[own[-1]] + notes.duration[own[-1]]
    bar = None if notes.bar is None else int(notes.bar[own[0]])
    times = tuple(np.maximum(starts, 0).round(3).tolist())
    return Theme(query, float(start), round(float(end), 3), bar, tuple(own.tolist()), times)
