"""The paths through the pieces that fit a lattice best."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from pcsearch.kernels import sung
from pcsearch.kernels.sung_paths import PIECE_CUES, SINGING_CUES, describe_paths
from pcsearch.runtime.threads import Cancel, run_all, share_out
from pcsearch.search.channels.sung.lattice import Lattice
from pcsearch.search.channels.sung.profiles import head_start, sung_profile

CUE_NAMES = ("alignment", *SINGING_CUES, *PIECE_CUES)
BATCH_NOTES = 1e5


class Paths(NamedTuple):
    """`notes[path, cut]` is the note of the piece that begins at a cut, or -1. `keys` are the
    semitones from the piece up to the singer."""

    rows: np.ndarray
    notes: np.ndarray
    keys: np.ndarray
    cues: np.ndarray

    def only(self, which: np.ndarray) -> Paths:
        return Paths(*(column[which] for column in self))

    @property
    def firsts(self) -> np.ndarray:
        return np.asarray(np.where(self.notes < 0, 2**62, self.notes).min(axis=1))


def reach(lattice: Lattice, line: Any) -> Any:
    """How many notes of a piece a path may span."""
    return np.where(line, 8 + 3 * len(lattice) // 2, 48 + 4 * len(lattice))


def chunk_offsets(spans: np.ndarray, chunk: int) -> np.ndarray:
    """Where each span's chunks start among those of all, and then where they end."""
    return np.append(0, np.cumsum((spans[:, 2] - 1) // chunk - spans[:, 1] // chunk + 1))


def best_paths(
    lattice: Lattice,
    pieces: Any,
    spans: np.ndarray,
    wanted: int,
    cancel: Cancel = None,
    charges: dict[str, float] | None = None,
) -> Paths:
    """The best that end in different chunks of the spans, which are those of `kernels/sung.py`."""
    query = sung_profile(lattice, charges)

    def peaks_of(batch: slice) -> np.ndarray:
        some = spans[batch]
        return np.asarray(sung.find_peaks(query, pieces, some, chunk_offsets(some, sung.CHUNK)))

    batches = share_out(spans[:, 2] - spans[:, 1], BATCH_NOTES)
    peaks = np.concatenate([np.zeros((0, 3)), *run_all(peaks_of, batches, cancel)])
    best = np.argsort(-peaks[:, 0], kind="stable")[: min(wanted, np.count_nonzero(peaks[:, 0]))]
    spans = spans[np.searchsorted(chunk_offsets(spans, sung.CHUNK), best, "right") - 1]
    spans[:, 2] = peaks[best, 1] + 1
    spans[:, 1] = np.maximum(spans[:, 1], spans[:, 2] - reach(lattice, spans[:, 3]))
    ring = 1 << int((spans[:, 2] - spans[:, 1]).max(initial=sung.CHUNK)).bit_length()
    scores, notes = sung.trace_paths(query, pieces, spans, ring)
    spans, notes, scores = spans[scores > 0], notes[scores > 0], scores[scores > 0]
    ends = query[0][sung.CLOSING, sung.OTHER_CUT].astype(np.int64)
    *cues, keys = describe_paths(pieces, spans, notes, lattice.table, lattice.times, ends)
    scores += query[1][sung.MIDDLE] * (notes != 0).all(axis=1) - head_start(lattice)
    found = Paths(spans[:, 0], notes, keys, np.column_stack([scores, *cues]))
    # Paths that begin alike and end in neighbouring chunks are one occurrence.
    return found.only(np.unique(found.rows << 32 | found.firsts, return_index=True)[1])
