"""A segment's columns of melody evidence. They are empty if none of its pieces has any, and a
segment that was written without them is taken to have none.

Each piece has a run of bytes in `heard`: the costs of its sketch, the first frame of each of the
sketch's steps, and its frames. `heard-sizes` says how many steps and frames those are.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pcsearch.notes import evidence

SIZES = np.dtype([("steps", "<u4"), ("frames", "<u4")])
TYPES: dict[str, Any] = {"heard": "u1", "heard-sizes": SIZES}
#: The bytes that one step of a sketch takes: for its costs, and for its first frame.
COST_BYTES, START_BYTES = 13, 4

Columns = dict[str, np.ndarray]
_NONE: Columns = {name: np.zeros(0, kind) for name, kind in TYPES.items()}


def derive(heard: Mapping[str, np.ndarray]) -> Columns:
    """Of one piece."""
    frames = heard.get(evidence.MELODY)
    if frames is None or frames.shape[1:] != (evidence.COLUMNS,) or not len(frames):
        return _NONE
    from pcsearch.kernels.sketch import evidence_to_sketch

    frames = np.array(frames, order="C")
    costs, starts = evidence_to_sketch(frames)
    return {
        "heard": np.concatenate([costs.ravel(), starts.view("u1"), frames.ravel()]),
        "heard-sizes": np.array([(len(starts), len(frames))], SIZES),
    }


def sizes(columns: Columns) -> np.ndarray:
    """A row for each piece."""
    given = columns["heard-sizes"]
    return given if len(given) else np.zeros(len(columns["pieces"]), SIZES)


def byte_counts(columns: Columns) -> np.ndarray:
    steps, frames = (sizes(columns)[name].astype(np.int64) for name in ("steps", "frames"))
    return (COST_BYTES + START_BYTES) * steps + evidence.COLUMNS * frames


def only(columns: Columns, kept: np.ndarray) -> Columns:
    """Of the pieces that `kept` marks."""
    heard = columns["heard"][np.repeat(kept, byte_counts(columns))]
    return {"heard": heard, "heard-sizes": sizes(columns)[kept]} if len(heard) else _NONE


def join(parts: Sequence[Columns]) -> Columns:
    heard = np.concatenate([part["heard"] for part in parts])
    if not len(heard):
        return _NONE
    return {"heard": heard, "heard-sizes": np.concatenate([sizes(part) for part in parts])}
