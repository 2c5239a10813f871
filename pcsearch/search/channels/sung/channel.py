"""The `sung` channel: each path is weighed by its cues, and those of a piece add up."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from pcsearch.search.channel import Channel, Turn
from pcsearch.search.channels.sung.candidates import spans_by_round
from pcsearch.search.channels.sung.lattice import Lattice, notes_to_lattice
from pcsearch.search.channels.sung.paths import CUE_NAMES, Paths, best_paths
from pcsearch.search.matches import Matches, Places, best_of_each, chance_level
from pcsearch.search.request import OPENING, Request
from pcsearch.search.weights import WEIGHTS

LEADER_NOTES = 8000  # that are scanned for each leading piece, on average
OCCURRENCE_LAG = 4.0  # nats behind a piece's best path, within which another is listed
IN_KEY = 0.75  # semitones, for `transpose=off`
_SHOWN = ("notes", "pitch_spread", "length_spread", "polyphonic")


def asked_for(request: Request, found: Paths, late: np.ndarray) -> Paths:
    """Those that `at=start` and `transpose=off` allow. `late` marks those past the opening."""
    kept = np.ones(len(found.rows), bool)
    if request.query.at_start:
        kept &= ~late
    if not request.query.transpose:
        kept &= np.abs((found.keys + 6) % 12 - 6) <= IN_KEY
    return found.only(kept)


def traced(request: Request, usual: int) -> int:
    """How many paths to trace: more where options will rule most of them out."""
    return usual * (1 if request.query.transpose and not request.query.at_start else 8)


def worth_of(found: Paths, channel: str) -> np.ndarray:
    weights = WEIGHTS[channel]["cues"]
    return np.asarray(found.cues @ [weights.get(name, 0) for name in CUE_NAMES])


def find_paths(request: Request, lattice: Lattice) -> Iterator[tuple[Paths, bool]]:
    """For each round, the paths so far, and whether any part of the pieces went unscanned.

    The leading pieces are then scanned whole, since a tune that recurs is likelier to be meant.
    """
    corpus, parts = request.corpus, []

    def add(spans: np.ndarray, wanted: int) -> Paths:
        wanted = traced(request, wanted)
        parts.append(best_paths(lattice, corpus.voices, spans, wanted, request.cancel))
        found = Paths(*map(np.concatenate, zip(*parts, strict=True)))
        found = asked_for(request, found, found.firsts >= OPENING)
        return found.only(best_of_each(found.rows << 32 | found.firsts, found.cues[:, 0])[1])

    for budget, spans, cut in spans_by_round(request, lattice):
        found = add(spans, budget.traced)
        if cut and len(found.rows):
            worth = worth_of(found, "sung")
            rows, leaders = best_of_each(found.rows, worth)
            rows = rows[np.argsort(-worth[leaders], kind="stable")[: budget.leaders]]
            rows = rows[np.cumsum(corpus.length[rows]) <= LEADER_NOTES * budget.leaders]
            spans = np.column_stack([rows, 0 * rows, corpus.length[rows], corpus.single_line[rows]])
            found = add(spans, 8 * len(rows))
        yield found, cut


def to_places(request: Request, lattice: Lattice, found: Paths) -> Places:
    """Paths in terms of the notes that the query was read as."""
    assert request.pattern.notes is not None
    onset = request.pattern.notes.onset
    apart = np.abs(onset[onset <= max(onset[0], lattice.times[-1])] - lattice.times[:, None])
    nearest, away = apart.argmin(axis=1), apart.min(axis=1)
    paths = np.full((len(found.rows), len(request.string)), -1)
    for cut in np.argsort(-away):
        begins = found.notes[:, cut] >= 0
        paths[begins, nearest[cut]] = found.notes[begins, cut]
    return Places(np.rint(-found.keys).astype(np.int64) % 12 % request.shifts, paths)


def weigh(
    request: Request,
    lattice: Lattice,
    found: Paths,
    cut: bool,
    name: str,
    placer: Callable[[Request, Lattice, Paths], Places],
) -> Matches:
    worth = worth_of(found, name)
    rows, leaders = best_of_each(found.rows, worth)
    piece = np.searchsorted(rows, found.rows)
    lag = worth[leaders][piece] - worth
    scores = worth[leaders] + np.log(np.bincount(piece, np.exp(-lag), len(rows)))
    notes = len(lattice.likeliest) - 1
    features = {cue: found.cues[leaders, CUE_NAMES.index(cue)] for cue in _SHOWN} | {
        "lead": np.clip(scores - chance_level(scores, 3), -4, 8) * (len(rows) > 8),
        "few_rivals": len(rows) <= 8,
        "sung_notes": notes,
        "log_notes": np.log(notes),
        "seconds": lattice.seconds,
        "told": lattice.told,
    }

    def places(wanted: np.ndarray) -> list[Places]:
        near = np.flatnonzero((lag < OCCURRENCE_LAG) & np.isin(found.rows, wanted))
        near = near[np.lexsort((lag[near], found.rows[near]))]
        every = placer(request, lattice, found.only(near))
        bounds = np.searchsorted(found.rows[near], wanted[:, None] + np.arange(2)).tolist()
        columns = {
            key: own
            for key, own in every._asdict().items()
            if key != "unlisted" and own is not None
        }
        return [Places(**{key: own[a:b] for key, own in columns.items()}) for a, b in bounds]

    return Matches(rows, scores, places, cut, chance=chance_level(scores, 25), features=features)


def _rounds(request: Request) -> Iterator[Matches]:
    if len(request.rows) and (lattice := notes_to_lattice(request.pattern.notes)):
        for found, cut in find_paths(request, lattice):
            yield weigh(request, lattice, found, cut, "sung", to_places)


def turn(request: Request) -> Turn:
    return Turn.AT_ONCE if request.is_sung else Turn.NEVER


SUNG = Channel("sung", turn, _rounds, "melody", takes_tracks=True)
