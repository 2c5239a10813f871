"""The best paths that spell a tune along the voice graphs of the pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pcsearch.kernels import gapped, melody, votes
from pcsearch.kernels.paths import describe_paths
from pcsearch.kernels.postings import MELODY_STEPS
from pcsearch.kernels.voices import NAT
from pcsearch.runtime.threads import run_all, share_out
from pcsearch.search import candidates
from pcsearch.search.channels.profiles import gapped_profile, melody_profile
from pcsearch.search.matches import best_of_each
from pcsearch.search.request import OPENING, Request

POSTINGS = 1800  # read for each window wanted, at most
SKIMMED = 7.5e6  # notes times shifts, once, for a tune that has no q-grams
MARGIN = 24  # notes around a window, besides the tune's length


class Budget(NamedTuple):
    """By the end of a round: so many notes times shifts are `scanned` whole, or else so many
    `windows` have been rescored, and so many `peaks` are traced."""

    scanned: float
    windows: int
    peaks: int


@dataclass(frozen=True)
class Aligner:
    """A kernel module and its profile. `longest` is the notes of a tune whose scores fit 16 bits.

    Only a long `top=` gets to the third round.
    """

    kernels: Any
    profile: Callable[[Request], tuple[np.ndarray, ...]]
    longest: int
    one_pass: bool  # covers every shift
    rounds: tuple[Budget, ...]


_LAST = (Budget(0, 0, 5000), Budget(1e7, 50_000, 50_000))
_EXACT_ROUNDS = (Budget(5e5, 600, 250), Budget(1e6, 6000, 600), *_LAST)
_GAPPED_ROUNDS = (Budget(1.5e6, 6000, 300), Budget(8e6, 32_000, 500), *_LAST)
EXACT = Aligner(melody, melody_profile, 96, one_pass=False, rounds=_EXACT_ROUNDS)
GAPPED = Aligner(gapped, gapped_profile, 48, one_pass=True, rounds=_GAPPED_ROUNDS)


class Paths(NamedTuple):
    """Occurrences of a tune: each one's row, shift, alignment score in nats, notes and cues."""

    rows: np.ndarray
    shifts: np.ndarray
    scores: np.ndarray
    notes: np.ndarray
    cues: np.ndarray

    def only(self, which: np.ndarray) -> Paths:
        return Paths(*(column[which] for column in self))

    def joined(self, other: Paths) -> Paths:
        """Of the paths that end on one note in one shift, the best stands for all."""
        both = Paths(*map(np.concatenate, zip(self, other, strict=True)))
        ends = (both.rows * 12 + both.shifts) << 32 | both.notes.max(axis=1)
        return both.only(best_of_each(ends, both.scores)[1])


def reach(request: Request) -> int:
    """How many notes of a piece a path may span."""
    return 96 + 6 * len(request.string)


def find_paths(request: Request, aligner: Aligner) -> Iterator[tuple[Paths, bool]]:
    """For each round, the paths so far, and whether any part of the pieces went unscanned.

    No window is rescored twice, and no peak traced twice.
    """
    tune, paths = aligner.profile(request), None
    peaks, traced = np.zeros((0, 5), np.int64), np.zeros(0, bool)
    for (spans, cut), budget in zip(_new_spans(request, aligner), aligner.rounds, strict=True):
        peaks = np.concatenate([peaks, _find_peaks(request, aligner, tune, spans)])
        traced = np.append(traced, np.zeros(len(peaks) - len(traced), bool))
        best = np.argsort(-peaks[:, 4], kind="stable")[: budget.peaks]
        new = best[~traced[best]]
        traced[new] = True
        ends = np.maximum(peaks[new, 1], (peaks[new, 2] - 1) // melody.CHUNK * melody.CHUNK)
        found = trace(request, aligner, tune, peaks[new, :4], ends)
        if request.query.at_start:
            found = found.only(np.where(found.notes < 0, OPENING, found.notes).min(1) < OPENING)
        paths = found if paths is None else paths.joined(found)
        yield paths, cut
        if not cut and traced.all():
            return


def _new_spans(request: Request, aligner: Aligner) -> Iterator[tuple[np.ndarray, bool]]:
    """For each round, where to look that has not been looked at, and whether any is left."""
    m, lengths = len(request.string), request.corpus.length
    most = OPENING + 8 * m if request.query.at_start else None
    notes = np.minimum(lengths[request.rows], most).sum() if most else request.note_count
    work = notes * (1 if aligner.one_pass else request.shifts)
    scan = request.query.candidates == "all" or (request.pattern.contour is not None and m > 4)
    seen, cut = np.zeros(0, np.int64), True
    for scanned, count, _ in aligner.rounds:
        if not cut or not count:
            spans = np.zeros((0, 4), np.int64)
        elif scan or work <= scanned:
            spans, cut = candidates.rows_to_spans(request, request.rows, most), False
        else:
            keys = candidates.voted_windows(
                request,
                "melody",
                request.string,
                MELODY_STEPS,
                postings=POSTINGS * count,
                windows=count,
            )
            keys &= 2**votes.VOTE_SHIFT - 1
            spans = candidates.windows_to_spans(request, keys[~np.isin(keys, seen)], MARGIN + m)
            seen = np.append(seen, keys)
            if not len(seen) and count == aligner.rounds[0].windows:
                spans = candidates.skim(request, SKIMMED)
            if most:
                spans[:, 2] = np.minimum(lengths[spans[:, 0]], most)
        yield candidates.in_any_shift(spans) if aligner.one_pass else spans, cut


def _find_peaks(request: Request, aligner: Aligner, tune: Any, spans: np.ndarray) -> np.ndarray:
    """The best peaks, each as a span that stops with the peak's chunk, and then its score."""
    most = aligner.rounds[-1].peaks

    def peaks_of(batch: slice) -> np.ndarray:
        """Keys that hold a peak's score, then its chunk and span counted down."""
        some = spans[batch]
        chunks = (some[:, 2] - 1) // melody.CHUNK - some[:, 1] // melody.CHUNK + 1
        offsets = np.append(0, np.cumsum(chunks))
        peaks = aligner.kernels.find_peaks(tune, request.corpus.voices, some, offsets)
        at = np.flatnonzero(peaks)
        span = np.searchsorted(offsets, at, side="right") - 1
        place = (at - offsets[span]) << 32 | span + batch.start
        return candidates.greatest(peaks[at] << 50 | 2**50 - 1 - place, most)

    found = run_all(peaks_of, share_out(spans[:, 2] - spans[:, 1], 2e6), request.cancel)
    keys = np.sort(candidates.greatest(np.concatenate([np.zeros(0, np.int64), *found]), most))[::-1]
    peaks = np.column_stack([spans[~keys & 2**32 - 1], keys >> 50])
    stop = (peaks[:, 1] // melody.CHUNK + (~keys >> 32 & 2**18 - 1) + 1) * melody.CHUNK
    peaks[:, 2] = np.minimum(peaks[:, 2], stop)
    peaks[:, 1] = np.maximum(peaks[:, 1], stop - reach(request))
    return peaks


def trace(
    request: Request, aligner: Aligner, tune: Any, spans: np.ndarray, ends: np.ndarray
) -> Paths:
    """The best path in each span that ends no earlier than its entry in `ends`."""
    pieces, pattern, spans = request.corpus.voices, request.pattern, spans.copy()
    typed = (pattern.pitch.astype(np.int64), pattern.octave.copy(), pattern.gap.copy())
    ring = 1 << reach(request).bit_length()

    def trace_some(some: slice) -> tuple[np.ndarray, ...]:
        scores, notes = aligner.kernels.trace_paths(
            tune, pieces, spans[some], ends[some], request.string, ring
        )
        return scores / NAT, notes, describe_paths(pieces, spans[some], notes, typed)

    batches = share_out(np.ones(len(spans)), 5000) if len(spans) > 100 else [slice(None)]
    traced = zip(*run_all(trace_some, batches, request.cancel), strict=True)
    paths = Paths(spans[:, 0], spans[:, 3], *map(np.concatenate, traced))
    return paths.only(paths.notes.max(axis=1) >= 0)
