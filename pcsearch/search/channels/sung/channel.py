"""The `sung` channel: each path is weighed by its cues, and those of a piece add up."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pcsearch.notes import Notes
from pcsearch.search.channel import Channel, Turn
from pcsearch.search.channels.sung.candidates import spans_by_round
from pcsearch.search.channels.sung.lattice import Lattice, notes_to_lattice
from pcsearch.search.channels.sung.paths import CUE_NAMES, Paths, best_paths
from pcsearch.search.matches import Matches, Places, best_of_each, chance_level
from pcsearch.search.request import OPENING, Request
from pcsearch.search.weights import WEIGHTS

TRACED = (150, 500)  # paths, in each round
OCCURRENCE_LAG = 4.0  # nats behind a piece's best path, within which another is listed
IN_KEY = 0.75  # semitones, for `transpose=no`
_SHOWN = ("notes", "unsung_start", "unsung_end", "pitch_spread", "length_spread", "polyphonic")


def asked_for(request: Request, found: Paths) -> Paths:
    """Those that `at=start` and `transpose=no` allow."""
    kept = np.ones(len(found.rows), bool)
    if request.query.at_start:
        kept &= found.firsts < OPENING
    if not request.query.transpose:
        kept &= np.abs((found.keys + 6) % 12 - 6) <= IN_KEY
    return found.only(kept)


def find_paths(request: Request, lattice: Lattice) -> Iterator[tuple[Paths, bool]]:
    """For each round, the paths so far, and whether any part of the pieces went unscanned."""
    paths = None
    for (spans, cut), wanted in zip(spans_by_round(request, lattice), TRACED, strict=False):
        wanted *= 1 if request.query.transpose and not request.query.at_start else 8
        found = best_paths(lattice, request.corpus.voices, spans, wanted, request.cancel)
        found = asked_for(request, found)
        if paths is not None:
            found = Paths(*map(np.concatenate, zip(paths, found, strict=True)))
            found = found.only(best_of_each(found.rows << 32 | found.firsts, found.cues[:, 0])[1])
        yield (paths := found), cut


def query_notes_at_cuts(notes: Notes, lattice: Lattice) -> np.ndarray:
    """For each cut, the query's note that starts nearest to it."""
    return np.asarray(np.abs(notes.onset[:2000] - lattice.times[:, None]).argmin(axis=1))


def to_places(request: Request, lattice: Lattice, found: Paths) -> Places:
    """Paths in terms of the notes that the query was read as."""
    assert request.pattern.notes is not None
    nearest = query_notes_at_cuts(request.pattern.notes, lattice)
    away = np.abs(request.pattern.notes.onset[nearest] - lattice.times)
    paths = np.full((len(found.rows), len(request.string)), -1, np.int32)
    for cut in np.argsort(-away):
        begins = found.notes[:, cut] >= 0
        paths[begins, nearest[cut]] = found.notes[begins, cut]
    return Places(np.rint(-found.keys).astype(np.int64) % 12 % request.shifts, paths)


def weigh(request: Request, lattice: Lattice, found: Paths, cut: bool) -> Matches:
    weights = WEIGHTS["sung"]["cues"]
    worth = found.cues @ [weights.get(name, 0) for name in CUE_NAMES]
    rows, leaders = best_of_each(found.rows, worth)
    piece = np.searchsorted(rows, found.rows)
    lag = worth[leaders][piece] - worth
    scores = worth[leaders] + np.log(np.bincount(piece, np.exp(-lag), len(rows)))
    notes = len(lattice.likeliest) - 1
    features = {name: found.cues[leaders, CUE_NAMES.index(name)] for name in _SHOWN} | {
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
        shifts, paths, *_ = to_places(request, lattice, found.only(near))
        bounds = np.searchsorted(found.rows[near], wanted[:, None] + np.arange(2)).tolist()
        return [Places(shifts[first:stop], paths[first:stop]) for first, stop in bounds]

    return Matches(rows, scores, places, cut, chance=chance_level(scores, 25), features=features)


def _rounds(request: Request) -> Iterator[Matches]:
    lattice = notes_to_lattice(request.pattern.notes)
    for found, cut in find_paths(request, lattice) if lattice and len(request.rows) else ():
        yield weigh(request, lattice, found, cut)  # type: ignore[arg-type]


def turn(request: Request) -> Turn:
    return Turn.AT_ONCE if request.is_sung else Turn.NEVER


SUNG = Channel("sung", turn, _rounds, "melody", takes_tracks=True)
