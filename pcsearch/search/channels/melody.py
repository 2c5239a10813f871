"""The channels that follow a tune along voice graphs: each path is weighed by its cues, and those
of a piece add up.

`melody` is for one note at a time. `gapped` is for the same in transcriptions, which have lost many
notes. `top_line` takes the top line of a query with chords, which survives an arrangement.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import numpy as np

from pcsearch.kernels.paths import CUES
from pcsearch.notes.lines import top_line
from pcsearch.search.channel import Channel, Turn
from pcsearch.search.channels import paths
from pcsearch.search.channels.occurrences import find_occurrences, with_occurrences
from pcsearch.search.channels.paths import Aligner, Paths
from pcsearch.search.channels.profiles import gains
from pcsearch.search.matches import Matches, Places, best_of_each, chance_of_pieces
from pcsearch.search.request import Request
from pcsearch.search.weights import WEIGHTS

CUE_NAMES = ("alignment", *CUES, "piece_length")
TOP_NOTES = 32  # of the top line
LEADERS = 16  # pieces that a search in doubt scans whole
SHORTEST_GAPPED = 7  # notes: a shorter tune can spare none
NO_TUNE = -6.0  # tunefulness at which a query is surely flattened chords


def path_cues(request: Request, found: Paths) -> np.ndarray:
    """A column for each of CUE_NAMES."""
    return np.column_stack([found.scores, found.cues, np.log(request.corpus.length[found.rows])])


def _weigh(request: Request, found: Paths, cut: bool, weights: dict[str, float]) -> Matches:
    m = len(request.string)
    worth = path_cues(request, found) @ [weights.get(name, 0) for name in CUE_NAMES]
    rows, leaders = best_of_each(found.rows, worth)
    piece = np.searchsorted(rows, found.rows)
    lag = worth[leaders][piece] - worth
    scores = worth[leaders] + np.log(np.bincount(piece, np.exp(-lag), len(rows)))
    slips = (found.notes < 0).sum(axis=1)
    whole = np.bincount(piece, slips == 0, len(rows)) > 0
    perfect, told = weights["alignment"] * gains(request).sum(), request.information
    # What chance gives in this collection; but if it holds many copies, they are not chance.
    level = chance_of_pieces(found.rows, found.shifts, worth)
    level = min(level, perfect + 6 - 0.25 * weights["alignment"] * told)
    features = {
        "perfect": perfect,
        "told": told,
        "log_told": np.log1p(told),
        "length": np.log(np.clip(m, 3, 96)),
        "rhythm": float(request.has_rhythm),
        "slips": slips[leaders] / m,
        "exact": whole,
        "told_exactly": whole * min(told, 40),
        "repeats": scores - worth[leaders],
    }

    def places(wanted: np.ndarray) -> list[Places]:
        return with_occurrences(request, found.only(leaders[np.searchsorted(rows, wanted)]))

    return Matches(rows, scores, places, cut, whole, chance=level, features=features)


def _follow(request: Request, line: np.ndarray, aligner: Aligner, name: str) -> Iterator[Matches]:
    """Search for some of the query's notes, and give the places in terms of all of them."""
    line, m = line[: aligner.longest], len(request.string)
    part = request if len(line) == m else request.part(line)

    def widened(matches: Matches) -> Matches:
        def widen(places: Places) -> Places:
            notes = np.full((len(places.paths), m), -1, np.int32)
            notes[:, line] = places.paths
            return places._replace(paths=notes)

        return dataclasses.replace(
            matches, whole=None, places=lambda rows: list(map(widen, matches.places(rows)))
        )

    rounds = paths.find_paths(part, aligner) if len(request.rows) else ()
    cues = WEIGHTS[name]["cues"]
    for number, (found, cut) in enumerate(rounds):
        matches = _weigh(part, found, cut, cues)
        if number and cut and aligner is paths.EXACT:
            # In a thick texture, the index may have led only to a piece's poorer occurrences.
            others, _ = find_occurrences(part, matches.rows[matches.best(LEADERS)])
            matches = _weigh(part, found.joined(others), cut, cues)
        yield matches if part is request else widened(matches)


def melody_turn(request: Request) -> Turn:
    if request.has_chords:
        return Turn.NEVER
    if request.tunefulness > 0 or request.query.rank != "auto":
        return Turn.AT_ONCE
    return Turn.IN_DOUBT if request.tunefulness > NO_TUNE else Turn.NEVER


def _melody(request: Request) -> Iterator[Matches]:
    return _follow(request, np.arange(len(request.string)), paths.EXACT, "melody")


def _gapped_turn(request: Request) -> Turn:
    spare = np.count_nonzero(request.string >= 0) >= SHORTEST_GAPPED
    return melody_turn(request) if spare else Turn.NEVER


def _gapped(request: Request) -> Iterator[Matches]:
    noisy = request.among(request.corpus.transcribed)
    return _follow(noisy, np.arange(len(request.string)), paths.GAPPED, "gapped")


def _top_line(request: Request) -> Iterator[Matches]:
    chord, notes = request.pattern.chord, request.pattern.notes
    line = np.flatnonzero(np.diff(chord, append=-1))
    line = line if notes is None else top_line(notes[: 16 * TOP_NOTES])
    return _follow(request, line[:TOP_NOTES], paths.EXACT, "melody")


MELODY = Channel("melody", melody_turn, _melody, "melody")
GAPPED = Channel("gapped", _gapped_turn, _gapped, "melody")
TOP_LINE = Channel(
    "top_line", lambda r: Turn.AT_ONCE if r.has_chords else Turn.NEVER, _top_line, "melody"
)
