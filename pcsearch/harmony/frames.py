"""Chroma frames of notes and of stored pieces, on a coarse and a fine scale."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pcsearch.kernels import chroma
from pcsearch.kernels.harmony import WIDTH, frames_to_planes
from pcsearch.notes import Notes
from pcsearch.runtime.threads import Cancel, run_all, share_out
from pcsearch.store.corpus import Corpus


class Scale(NamedTuple):
    """How frames are made and aligned. `kernels.chroma` and `kernels.harmony` explain the parts."""

    rate: float
    blur: float
    reach: int
    hurdle: float
    charge: float

    @property
    def costs(self) -> tuple[int, int]:
        return round(self.hurdle * chroma.UNIT), round(self.charge * chroma.UNIT)


COARSE = Scale(rate=1.0, blur=0.25, reach=4, hurdle=0.45, charge=0.1)
FINE = Scale(rate=3.0, blur=0.0, reach=8, hurdle=0.33, charge=0.1)


def notes_to_frames(notes: Notes, scale: Scale, stretch: float = 1, start: float = 0) -> np.ndarray:
    """The frames from the second `start` on, with the music made `stretch` times as long."""
    sure = np.ones(len(notes)) if notes.confidence is None else notes.confidence.astype(float)
    columns = (notes.pitch.astype(np.int64), sure, notes.onset - start, notes.duration.copy())
    return chroma.notes_to_frames(*columns, (scale.rate * stretch, scale.blur, scale.reach))


def spans_to_planes(
    corpus: Corpus, spans: np.ndarray, scale: Scale, cancel: Cancel = None
) -> tuple[np.ndarray, np.ndarray]:
    """The frames of each (row, first frame, stop) as planes, and the bounds between their vectors.

    A span is made longer, to fill its last vector.
    """
    sizes = -((spans[:, 1] - spans[:, 2]) // WIDTH)
    spans = np.column_stack([spans[:, :2], spans[:, 1] + WIDTH * sizes])
    bounds = np.concatenate([[0], np.cumsum(sizes)])
    planes = np.empty((bounds[-1], 12, WIDTH), np.int8)

    def derive(batch: slice) -> None:
        frames = chroma.spans_to_frames(corpus.voices, spans[batch], scale[:3])
        planes[bounds[batch.start] : bounds[batch.stop]] = frames_to_planes(frames)

    run_all(derive, share_out(sizes, 3000), cancel)
    return planes, bounds
