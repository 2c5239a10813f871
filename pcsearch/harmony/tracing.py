"""Where in a stored piece a match lies, frame by frame and note by note."""

from __future__ import annotations

import numpy as np

from pcsearch.harmony.frames import FINE, notes_to_frames, spans_to_planes
from pcsearch.harmony.scan import MOST_SECONDS
from pcsearch.kernels import chroma, harmony
from pcsearch.notes import Notes
from pcsearch.store.corpus import Corpus

SLACK = 0.5  # seconds by which a note may miss the place that the frames give it


def trace_notes(corpus: Corpus, span: np.ndarray, stretch: float, notes: Notes) -> np.ndarray:
    """path[i]: the piece's note for note i, or -1, along a match that a scan has `Found`."""
    start, (row, first, _, shift) = float(notes.onset.min()), span
    query = notes_to_frames(notes[notes.onset < start + MOST_SECONDS], FINE, stretch, start)
    planes, _ = spans_to_planes(corpus, span[None, :3], FINE)
    steps = harmony.best_path(np.roll(query, shift, axis=1), planes, FINE.costs, harmony.NEVER)
    # Half a frame on is its middle. The path is drawn out by a frame at each end.
    steps = np.vstack([steps[:1, :2] - 1, steps[:, :2], steps[-1:, :2] + 1]) + 0.5
    ours, theirs = start + steps[:, 0] / (FINE.rate * stretch), (first + steps[:, 1]) / FINE.rate
    inside = np.flatnonzero((notes.onset >= ours[0]) & (notes.onset <= ours[-1]))
    times = np.interp(notes.onset[inside], ours, theirs)
    classes = (notes.pitch[inside].astype(np.int64) + shift) % 12
    string, onsets = chroma.stored_notes(corpus.voices, row)
    path = np.full(len(notes), -1, np.int64)
    path[inside] = harmony.pair_notes(classes, times, string, onsets, SLACK)
    if path.max() < 0:  # only held notes agree, but a hit needs a place
        nearest = np.abs(notes.onset - ours[0]).argmin()
        path[nearest] = np.abs(onsets - theirs[0]).argmin()
    return path
