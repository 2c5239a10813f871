"""Occurrences of a tune along the voice graphs of the pieces."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pcsearch.kernels import gapped, melody, paths
from pcsearch.kernels.postings import MELODY_STEPS
from pcsearch.kernels.voices import NAT
from pcsearch.ranking.candidates import (
    elect_spans,
    greatest,
    in_any_shift,
    rows_to_spans,
    skim,
)
from pcsearch.ranking.job import OPENING, Job
from pcsearch.ranking.tunes import pattern_to_gapped_tune, pattern_to_tune
from pcsearch.runtime.threads import run_all, share_out

LONGEST, LONGEST_GAPPED = 96, 48  # notes of a tune, so that scores fit 16 bits
POSTINGS = 1500  # read for each window wanted, at most
MARGIN = 24  # notes around a window, besides the tune's length
PEAKS = 500  # occurrences that are traced and weighed
SCANNED_NOTES = 720_000  # times shifts: so few are scanned whole
#: For each window that is asked for, a gapped search scans so many notes, or else takes these.
GAPPED_NOTES, GAPPED_WINDOWS = 1000, 4


@dataclass(frozen=True, eq=False)
class Paths:
    """Occurrences of a tune: each one's row, shift, alignment score in nats, path and cues."""

    rows: np.ndarray
    shifts: np.ndarray
    scores: np.ndarray
    paths: np.ndarray
    cues: np.ndarray
    cut: bool


def _spans(job: Job, scanned: float, windows: int) -> tuple[np.ndarray, bool]:
    """Where to look, and whether that leaves anything out. So many notes are `scanned` whole."""
    m = len(job.string)
    most = OPENING + 8 * m if job.query.at_start else None
    notes = np.minimum(job.corpus.length[job.rows], most).sum() if most else job.note_count
    contour = job.pattern.contour is not None and m > 4
    if job.query.candidates == "all" or notes <= scanned or contour:
        return rows_to_spans(job, job.rows, most), False
    spans = elect_spans(
        job,
        "melody",
        job.string,
        MELODY_STEPS,
        postings=POSTINGS * windows,
        windows=job.wanted(windows),
        margin=MARGIN + m,
    )
    spans = spans if len(spans) else skim(job, 5000 * windows)
    if most:
        spans[:, 2] = np.minimum(job.corpus.length[spans[:, 0]], most)
    return spans, True


def find_paths(job: Job, windows: int) -> Paths:
    """The best occurrences in that many windows."""
    spans, cut = _spans(job, SCANNED_NOTES / job.shifts, windows)
    return _best_paths(job, melody, pattern_to_tune(job), spans, cut)


def find_gapped_paths(job: Job, windows: int) -> Paths:
    """The same for pieces that may have lost many notes. One pass covers every shift, which pays
    for more windows."""
    spans, cut = _spans(job, GAPPED_NOTES * windows, GAPPED_WINDOWS * windows)
    return _best_paths(job, gapped, pattern_to_gapped_tune(job), in_any_shift(spans), cut)


def _best_paths(job: Job, kernels: Any, tune: Any, spans: np.ndarray, cut: bool) -> Paths:
    pieces, m = job.corpus.voices, len(job.string)
    wanted = PEAKS * max(1, -(-min(job.query.top, len(job.rows)) // 150))

    def peaks_of(batch: slice) -> np.ndarray:
        """Keys that hold a peak's score, then its span and chunk counted down."""
        some = spans[batch]
        chunks = (some[:, 2] - 1) // melody.CHUNK - some[:, 1] // melody.CHUNK + 1
        offsets = np.append(0, np.cumsum(chunks))
        peaks = kernels.find_peaks(tune, pieces, some, offsets)
        at = np.flatnonzero(peaks)
        span = np.searchsorted(offsets, at, side="right") - 1
        place = (at - offsets[span]) << 32 | span + batch.start
        return greatest(peaks[at] << 50 | 2**50 - 1 - place, wanted)

    peaks = run_all(peaks_of, share_out(spans[:, 2] - spans[:, 1], 2e6), job.cancel)
    keys = ~np.sort(greatest(np.concatenate([np.zeros(0, np.int64), *peaks]), wanted))[::-1]
    spans, reach = spans[keys & 2**32 - 1], 96 + 6 * m
    stop = (spans[:, 1] // melody.CHUNK + (keys >> 32 & 2**18 - 1) + 1) * melody.CHUNK
    spans[:, 2] = np.minimum(spans[:, 2], stop)
    spans[:, 1] = np.maximum(spans[:, 1], stop - reach)
    typed = (job.pattern.pitch.astype(np.int64), job.pattern.octave.copy(), job.pattern.gap.copy())

    def trace(batch: slice) -> tuple[np.ndarray, ...]:
        scores, found = kernels.trace_paths(
            tune, pieces, spans[batch], job.string, 1 << reach.bit_length()
        )
        return scores, found, paths.describe_paths(pieces, spans[batch], found, typed)

    traced = run_all(trace, share_out(np.ones(len(spans)), 5000) or [slice(0)], job.cancel)
    scores, found, cues = map(np.concatenate, zip(*traced, strict=True))
    kept = (found >= 0).any(axis=1)
    if job.query.at_start:
        kept &= np.where(found < 0, OPENING, found).min(axis=1) < OPENING
    return Paths(spans[kept, 0], spans[kept, 3], scores[kept] / NAT, found[kept], cues[kept], cut)
