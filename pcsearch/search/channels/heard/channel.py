"""The `heard` channel: a tune against the evidence of which pitch carries a recording's tune."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pcsearch.kernels.evidence import nearest_notes
from pcsearch.notes.evidence import FRAMES_A_SECOND
from pcsearch.search.channel import Channel, Turn
from pcsearch.search.channels.heard import paths
from pcsearch.search.channels.heard.paths import Ends
from pcsearch.search.channels.heard.tune import Tune, tune_to_plan
from pcsearch.search.channels.melody import melody_turn
from pcsearch.search.matches import Matches, Places, best_of_each, chance_of_pieces
from pcsearch.search.request import Request
from pcsearch.search.weights import WEIGHTS

#: The least and the most notes of a tune that are used.
SHORTEST, LONGEST = 6, 40
#: How many windows are aligned by the end of each round, and how many paths are then weighed.
WINDOWS, TRACED = (300, 1500), 150
#: An occurrence is so near to its piece's best, for each note: in the sketch's costs, and in worth.
NEAR_COST, NEAR_WORTH = 1.5, 0.3


class Search:
    """The opening of a request's tune, made ready for the kernels."""

    def __init__(self, request: Request, weights: dict[str, float] | None = None) -> None:
        self.notes = len(request.string)
        if self.notes > LONGEST:
            request = request.part(np.arange(LONGEST))
        self.request, self.tune = request, Tune.of(request.pattern, request.has_rhythm)
        self.group = "rhythm_cues" if request.has_rhythm else "cues"
        self.weights = weights or WEIGHTS["heard"][self.group]
        self.plan = tune_to_plan(self.tune, self.weights)

    def candidates(self) -> Iterator[tuple[Ends, bool]]:
        """After each round: the best alignments so far, and whether windows were left out."""
        request, found = self.request, []
        blocks = paths.scan(
            request, self.tune, request.rows[request.corpus.steps[request.rows] > 0]
        )
        for done, count in zip((0, *WINDOWS), WINDOWS, strict=False):
            chosen = paths.cheapest(blocks, count)
            found.append(paths.align(request, self.plan, blocks, chosen[done:]))
            ends = Ends(*map(np.concatenate, zip(*found, strict=True)))
            yield self._distinct(ends).only(slice(TRACED)), len(chosen) == count
            if len(chosen) < count:
                return

    def _distinct(self, ends: Ends) -> Ends:
        return paths.distinct(ends, 2 * len(self.tune.classes))

    def weigh(self, ends: Ends) -> tuple[np.ndarray, dict[str, np.ndarray], np.ndarray]:
        """The paths' edges, their cues, and their worth."""
        edges, _, cues = paths.trace(self.request, self.tune, self.plan, ends)
        return edges, cues, np.sum([self.weights.get(n, 0) * cue for n, cue in cues.items()], 0)

    def places(self, best: Ends) -> list[Places]:
        """For each of some alignments in different pieces, that one and then its piece's others."""
        request, m = self.request, len(self.tune.classes)
        blocks = paths.scan(request, self.tune, best.rows)
        least = np.full(len(request.corpus), np.inf)
        np.minimum.at(least, blocks.rows, blocks.costs.min(axis=1))
        near = blocks.costs < np.minimum(least[blocks.rows, None] + NEAR_COST * m / 2 + 2, 255)
        others = self._distinct(paths.align(request, self.plan, blocks, np.flatnonzero(near), 3))
        least[best.rows] = best.scores - NEAR_WORTH * m
        others = others.only(others.scores >= least[others.rows])
        ends = Ends(*map(np.concatenate, zip(best, others, strict=True)))
        edges, pitches, _ = paths.trace(request, self.tune, self.plan, ends)
        classes = np.where(
            self.tune.classes < 0, -1, (self.tune.classes + ends.shifts[:, None]) % 12
        )
        milliseconds = edges * 1000 // FRAMES_A_SECOND
        notes = nearest_notes(paths.note_columns(request), ends.rows, classes, milliseconds)
        notes = np.pad(notes, [(0, 0), (0, self.notes - m)], constant_values=-1)
        seconds = edges[:, [0, -1]] / FRAMES_A_SECOND
        columns = (
            _in_one_register(pitches),
            edges[:, :-1] / FRAMES_A_SECOND,
            np.diff(edges) / FRAMES_A_SECOND,
        )
        lines = zip(*(column.tolist() for column in columns), strict=True)
        heard = [tuple(zip(*line, strict=True)) for line in lines]
        return [
            Places(ends.shifts[own], notes[own], seconds[own], heard=[heard[k] for k in own])
            for own in (np.flatnonzero(ends.rows == row) for row in best.rows)
        ]

    def matches(self, ends: Ends, cut: bool) -> Matches:
        _, cues, worth = self.weigh(ends)
        rows, leaders = best_of_each(ends.rows, worth)
        piece = np.searchsorted(rows, ends.rows)
        repeats = np.log(np.bincount(piece, np.exp(worth - worth[leaders][piece]), len(rows)))
        m, rhythm = len(self.tune.classes), float(self.request.has_rhythm)
        features = {
            "notes": m,
            "timed_notes": m * rhythm,
            "length": np.log(m),
            "rhythm": rhythm,
            "told": self.request.information,
            "repeats": repeats,
            "unheard": cues["unheard"][leaders] / m,
            "clear": cues["clear"][leaders] / m,
        }

        def places(wanted: np.ndarray) -> list[Places]:
            return self.places(ends.only(leaders[np.searchsorted(rows, wanted)]))

        chance = chance_of_pieces(ends.rows, ends.shifts, worth)
        return Matches(rows, worth[leaders] + repeats, places, cut, None, None, chance, features)


def _in_one_register(pitches: np.ndarray) -> np.ndarray:
    """A tune is often doubled in octaves, and the listener goes back and forth between them."""
    around = sliding_window_view(np.pad(pitches, [(0, 0), (3, 3)], "reflect"), 7, axis=1)
    above = pitches - np.sort(around)[:, :, 3]
    return (pitches - 12 * np.sign(above) * ((np.abs(above) + 4) // 12)).clip(0, 127)


def _turn(request: Request) -> Turn:
    known = np.count_nonzero(request.string[:LONGEST] >= 0)
    if known < SHORTEST or request.pattern.contour is not None:
        return Turn.NEVER
    return melody_turn(request) if request.corpus.steps[request.rows].any() else Turn.NEVER


def _rounds(request: Request) -> Iterator[Matches]:
    search = Search(request)
    for ends, cut in search.candidates():
        if len(ends.rows):
            yield search.matches(ends, cut)


HEARD = Channel("heard", _turn, _rounds, "melody")
