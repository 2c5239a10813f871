"""The `melody` ranker: weigh each occurrence of a tune, and add up those of each piece."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import numpy as np

from pcsearch.kernels.paths import CUES
from pcsearch.notes.lines import bass_line, top_line
from pcsearch.ranking import variants
from pcsearch.ranking.confidence import chance_of_pieces, log_length, to_odds
from pcsearch.ranking.job import OCCURRENCES, Job, Place, Ranking, best_of_each, merge
from pcsearch.ranking.occurrences import (
    LONGEST,
    LONGEST_GAPPED,
    Paths,
    find_gapped_paths,
    find_paths,
)
from pcsearch.ranking.tunes import gains, graces
from pcsearch.ranking.weights import WEIGHTS
from pcsearch.results import fall_in_whole

WINDOWS, MORE_WINDOWS = 1500, 8000
CUE_NAMES = ("alignment", *CUES, "piece_length")
LINE = 32  # notes of a polyphonic query's outer voices
SHORTEST_GAPPED = 7  # notes: a shorter tune can spare none

Channel = Callable[[Job, int], Ranking]


def path_cues(job: Job, found: Paths) -> np.ndarray:
    """A column for each of CUE_NAMES."""
    return np.column_stack([found.scores, found.cues, np.log(job.corpus.length[found.rows])])


def rank_line(job: Job, windows: int) -> Ranking:
    return _weigh(job, find_paths(job, windows), "melody")


def rank_gapped(job: Job, windows: int) -> Ranking:
    return _weigh(job, find_gapped_paths(job, windows), "gapped")


def _weigh(job: Job, found: Paths, channel: str) -> Ranking:
    weights = WEIGHTS["cues"][channel]
    worth = (path_cues(job, found) * [weights.get(name, 0) for name in CUE_NAMES]).sum(axis=1)
    rows, leaders = best_of_each(found.rows, worth)
    piece = np.searchsorted(rows, found.rows)
    lag = worth[leaders][piece] - worth
    scores = worth[leaders] + np.log(np.bincount(piece, np.exp(-lag), len(rows)))

    perfect, told = gains(job).sum(), job.surprise("tune")[1:].sum()
    if job.pattern.contour is not None:
        told = np.log(2) * (len(job.string) - 1)
    told += 0.5 * np.count_nonzero(job.pattern.gap[:-1] > 0)
    # What chance gives in this collection; but if it holds many copies, they are not chance.
    perfect *= weights["alignment"]
    level = chance_of_pieces(found.rows, found.shifts, worth)
    level = min(level, perfect + 6 - 0.25 * weights["alignment"] * told)
    odds, cues = to_odds(job, channel, scores, level, perfect, told, log_length(job, 32))
    matched = (found.paths >= 0).sum(axis=1)

    def places(wanted: np.ndarray) -> list[list[Place]]:
        clear = (found.scores >= 0.7 * found.scores[leaders][piece]) & (
            matched >= 0.75 * len(job.string)
        )
        clear[leaders] = True
        order = np.flatnonzero(clear)[np.lexsort((lag[clear], found.rows[clear]))]
        bounds = np.searchsorted(found.rows[order], wanted[:, None] + np.arange(2)).tolist()
        every = list(map(Place, found.shifts[order].tolist(), found.paths[order]))
        return [every[first : min(stop, first + 2 * OCCURRENCES)] for first, stop in bounds]

    fits = len(np.unique(found.rows[matched == len(job.string)]))
    return Ranking(rows, odds, places, found.cut, fits, cues)


def _rank_part(job: Job, notes: np.ndarray, windows: int, rank: Channel = rank_line) -> Ranking:
    """Search for some of the query's notes, and give the places in terms of all of them."""
    ranking = rank(job.part(notes), windows)

    def widen(place: Place) -> Place:
        path = np.full(len(job.string), -1, np.int32)
        path[notes] = place.path
        return Place(place.shift, path)

    return dataclasses.replace(
        ranking, places=lambda wanted: [list(map(widen, found)) for found in ranking.places(wanted)]
    )


def _rank_opening(job: Job, most: int, rank: Channel, windows: int) -> Ranking:
    if len(job.string) <= most:
        return rank(job, windows)
    return _rank_part(job, np.arange(most), windows, rank)


def _rank_noisy(job: Job, windows: int) -> Ranking:
    """The gapped channel, for the pieces whose notes a transcriber heard."""
    ranking = _rank_opening(job.noisy, LONGEST_GAPPED, rank_gapped, windows)
    fall = fall_in_whole(job.noisy.note_count, job.note_count + job.notes_cut)
    return dataclasses.replace(ranking, scores=ranking.scores - fall, fits=0)


def outer_voices(job: Job) -> list[Ranking]:
    """The openings of the top line and of the bass, which survive an arrangement."""
    chord, notes = job.pattern.chord, job.pattern.notes
    if notes is None:
        lines = [
            np.flatnonzero(np.diff(chord, append=-1)),
            np.flatnonzero(np.diff(chord, prepend=-1)),
        ]
    else:
        lines = [top_line(notes[: 16 * LINE]), bass_line(notes[: 16 * LINE])]
    return [_rank_part(job, line[:LINE], WINDOWS) for line in lines]


def rank(job: Job) -> Ranking:
    if job.has_chords:
        return merge(outer_voices(job))
    with_gapped = len(job.noisy.rows) and np.count_nonzero(job.string >= 0) >= SHORTEST_GAPPED
    line = _rank_opening(job, LONGEST, rank_line, WINDOWS)
    noisy = [_rank_noisy(job, WINDOWS)] if with_gapped else []
    if not (merge([line, *noisy]).settled or job.quick):
        # Among transcriptions, more windows help only the gapped channel.
        more = MORE_WINDOWS * job.clean.note_count // job.note_count if noisy else MORE_WINDOWS
        if line.cut and more > WINDOWS:
            line = _rank_opening(job, LONGEST, rank_line, more)
        noisy = [_rank_noisy(job, MORE_WINDOWS) if first.cut else first for first in noisy]
    ranking = merge([line, *noisy])
    main = np.flatnonzero(~graces(job.pattern.gap))
    if not ranking.settled and len(main) <= 0.8 * len(job.string):
        ranking = merge([ranking, _rank_part(job, main[:LONGEST], MORE_WINDOWS)])
    tunes = variants.candidates(job, ranking.rows)
    return merge([ranking, variants.rank(job, tunes)]) if len(tunes) else ranking
