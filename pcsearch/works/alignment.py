"""The map between two pieces' times and bars."""

from __future__ import annotations

import itertools
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.notes.bars import bar_lines, bars_between
from pcsearch.runtime.threads import Cancel

REACH_OUT = 5.0  # seconds that a passage may grow to meet the next, or the ends of both pieces
LEAD = 0.3  # seconds before a first note, which let its onset be aligned like any other
STEP = 2  # of the exact map's frames, for each row of `times`
_BARS = ("bars_a", "bars_b")


@dataclass(frozen=True)
class Passage:
    """A stretch of A and the stretch of B that has the same music, in seconds.

    `bars_a` and `bars_b` are the first and last bar, where that piece has bars. `times` has rising
    rows of (second of A, second of B).
    """

    start_a: float
    end_a: float
    start_b: float
    end_b: float
    bars_a: tuple[int, int] | None
    bars_b: tuple[int, int] | None
    times: np.ndarray = field(repr=False, compare=False)


@dataclass(frozen=True)
class Bar:
    """A bar line: its second in each piece, and its number in each piece that has bars."""

    a: float
    b: float
    bar_a: int | None
    bar_b: int | None


@dataclass(frozen=True)
class Alignment:
    """`passages` and `bars` are in the order of A, and empty if the pieces share nothing.

    `shift` is the semitones from A up to B, 0 to 11.
    """

    shift: int
    passages: tuple[Passage, ...]
    bars: tuple[Bar, ...] = field(repr=False)

    def a_to_b(self, second: float) -> float | None:
        """Where B has what A has at that second, if it does."""
        held = [p for p in self.passages if p.start_a <= second <= p.end_a]
        return float(np.interp(second, *held[-1].times.T)) if held else None

    def b_to_a(self, second: float) -> list[float]:
        """Each time that A has what B has at that second."""
        held = [p for p in self.passages if p.start_b <= second <= p.end_b]
        return [float(np.interp(second, *p.times.T[::-1])) for p in held]

    def to_json(self) -> dict[str, Any]:
        passages = [vars(p) | {"times": p.times.tolist()} for p in self.passages]
        return {"shift": self.shift, "passages": passages, "bars": list(map(asdict, self.bars))}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Alignment:
        def passage(item: dict[str, Any]) -> Passage:
            parsed: dict[str, Any] = {key: item[key] and tuple(item[key]) for key in _BARS}
            parsed["times"] = np.array(item["times"])
            return Passage(**item | parsed)

        bars = tuple(Bar(**bar) for bar in data["bars"])
        return cls(data["shift"], tuple(map(passage, data["passages"])), bars)


def align(a: Notes, b: Notes, cancel: Cancel = None) -> Alignment:
    """See `Index.align`."""
    from pcsearch.harmony.passages import shared_passages
    from pcsearch.harmony.warping import refine

    if not len(a) or not len(b):
        raise ReadError("There are no notes to align.")
    if a.seconds * b.seconds > limits.ALIGNED_HOURS**2 * 3600**2:
        raise ReadError(
            f"The pieces last {a.seconds / 3600:.1f} and {b.seconds / 3600:.1f} hours, and align "
            f"takes up to {limits.ALIGNED_HOURS} by {limits.ALIGNED_HOURS}. Align them in parts."
        )
    shift, paths = shared_passages(a, b, cancel)
    maps = [refine(a, b, shift, rough) for rough in _widened([p.times for p in paths], a, b)]
    passages = tuple(_passage(a, b, times[::STEP]) for times in maps)
    lines = bar_lines(a), bar_lines(b)
    return Alignment(shift, passages, tuple(bar for p in passages for bar in _bars(p, *lines)))


def _widened(maps: list[np.ndarray], a: Notes, b: Notes) -> list[np.ndarray]:
    """Frames lose a little at each end of a passage. Draw it out at its own tempo, as far as its
    neighbours and the pieces' ends allow."""
    first = np.array([a.onset.min(), b.onset.min()]) - LEAD
    last = np.array([a.seconds, b.seconds]) + LEAD
    middles = [(one[-1, 0] + other[0, 0]) / 2 for one, other in itertools.pairwise(maps)]
    fences, widened = [first[0], *middles, last[0]], []
    for times, fence, far_fence in zip(maps, fences, fences[1:], strict=False):
        pace = np.array([1, (np.ptp(times[:, 1]) + 1) / (np.ptp(times[:, 0]) + 1)])
        ends = []
        for end, corner, way in (
            (times[0], np.array([fence, first[1]]), -1),
            (times[-1], np.array([far_fence, last[1]]), 1),
        ):
            room = way * (corner - end) / pace
            if room.max() < REACH_OUT and corner[0] in (first[0], last[0]):
                ends.append(corner)
            else:
                ends.append(end + way * pace * (room.min() if room.min() < REACH_OUT else LEAD))
        between = ((times > ends[0]) & (times < ends[1])).all(axis=1)
        widened.append(np.vstack([ends[0], times[between], ends[1]]))
    return widened


def _passage(a: Notes, b: Notes, times: np.ndarray) -> Passage:
    """The map is cut where it leads to before either piece begins."""
    if (early := np.count_nonzero((times < 0).any(axis=1))) and early < len(times):
        before, after = times[early - 1], times[early]
        share = max(-low / (high - low) for low, high in zip(before, after, strict=True) if low < 0)
        times = np.vstack([before + share * (after - before), times[early:]])
    times = np.maximum(times.round(3), 0)
    (start_a, start_b), (end_a, end_b) = times[0].tolist(), times[-1].tolist()
    bars = (
        bars_between(a, start_a - 0.1, end_a - LEAD),
        bars_between(b, start_b - 0.1, end_b - LEAD),
    )
    return Passage(start_a, end_a, start_b, end_b, *bars, times)


def _bars(passage: Passage, *lines: tuple[np.ndarray, np.ndarray]) -> list[Bar]:
    """The bar lines of B, or those of A if B has none."""
    side = 1 if len(lines[1][0]) else 0
    own, other = passage.times[:, side], passage.times[:, 1 - side]
    seconds = lines[side][1]
    seconds = seconds[(seconds >= own[0] - 0.1) & (seconds < own[-1])]
    both = [seconds, np.interp(seconds, own, other)][:: 1 - 2 * side]
    numbers = [
        bars[np.maximum(np.searchsorted(starts, at + slack, side="right") - 1, 0)].tolist()
        if len(bars)
        else [None] * len(at)
        for (bars, starts), at, slack in zip(lines, both, (LEAD * side, 0), strict=True)
    ]
    return [Bar(*row) for row in zip(*(at.round(3).tolist() for at in both), *numbers, strict=True)]
