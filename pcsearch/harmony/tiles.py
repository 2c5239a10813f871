"""The coarse frames of a whole corpus, in tiles of a few minutes."""

from __future__ import annotations

import weakref
from dataclasses import dataclass

import numpy as np

from pcsearch.harmony.frames import COARSE, spans_to_planes
from pcsearch.kernels import chroma
from pcsearch.runtime.threads import Cancel
from pcsearch.store.corpus import Corpus

TILE, OVERLAP = 256, 32  # frames


@dataclass(frozen=True, eq=False)
class Tiles:
    """They are derived on first use and held in memory, at about 50 MB for 1,000 hours.

    `spans` are (row, first frame, stop), `bounds` part the vectors of `planes` among them, and
    `keys` are their summed frames, of length 1. `seconds` has each row's length.
    """

    planes: np.ndarray
    spans: np.ndarray
    bounds: np.ndarray
    keys: np.ndarray
    seconds: np.ndarray


_known: weakref.WeakKeyDictionary[Corpus, Tiles] = weakref.WeakKeyDictionary()


def tiles_of(corpus: Corpus, cancel: Cancel = None) -> Tiles:
    if corpus not in _known:
        seconds = chroma.last_ends(corpus.voices)
        sizes = (seconds * COARSE.rate).astype(np.int64) + 1
        counts = np.maximum(1, -((OVERLAP - sizes) // (TILE - OVERLAP)))
        rows = np.repeat(np.arange(len(corpus)), counts)
        first = (np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]) * (TILE - OVERLAP)
        spans = np.column_stack([rows, first, np.minimum(first + TILE, sizes[rows])])
        planes, bounds = spans_to_planes(corpus, spans, COARSE, cancel)
        keys = np.add.reduceat(planes.sum(axis=2, dtype=np.int16), bounds[:-1], dtype=np.float32)
        keys /= np.linalg.norm(keys, axis=1, keepdims=True) + 1e-6
        _known[corpus] = Tiles(planes, spans, bounds, keys, seconds)
    return _known[corpus]
