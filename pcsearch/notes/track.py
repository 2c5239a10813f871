"""The pitch of one voice, frame by frame."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pcsearch.errors import ReadError
from pcsearch.runtime.caching import cached

FRAME_SECONDS = 256 / 22050
VOICED_NOISE = 0.3
#: Each column's greatest value, and the decimals that are kept of it, so that it is short as JSON.
TRACK_COLUMNS = {"pitch": (127, 2), "noise": (1, 3), "level": (100_000, 6)}


@dataclass(frozen=True, eq=False)
class Track:
    """For each frame of `FRAME_SECONDS`: the MIDI pitch, unrounded; the share of the frame's power
    that is not periodic, which is the doubt in that pitch; and the RMS level, of full scale."""

    pitch: np.ndarray
    noise: np.ndarray
    level: np.ndarray

    @classmethod
    def of(cls, pitch: ArrayLike, noise: ArrayLike, level: ArrayLike) -> Track:
        """Check and round the columns."""
        try:
            columns = np.array([pitch, noise, level], np.float64)
        except (TypeError, ValueError, OverflowError):
            columns = np.zeros(0)
        if columns.ndim != 2:
            raise ReadError("A track needs a pitch, a noise and a level for each frame.")
        for column, (name, (most, decimals)) in zip(columns, TRACK_COLUMNS.items(), strict=True):
            if not ((column >= 0) & (column <= most)).all():
                raise ReadError(f"A track's {name} must be from 0 to {most:,}.")
            column.round(decimals, out=column)
        return cls(*columns)

    @cached
    def loudness(self) -> np.ndarray:
        """The level as a share of the clip's loud notes."""
        periodic = self.level[self.noise < VOICED_NOISE]
        return self.level / max(np.percentile(periodic, 90) if len(periodic) else 0, 1e-4)

    @cached
    def voiced(self) -> np.ndarray:
        return (self.noise < VOICED_NOISE) & (self.loudness > 0.06)

    def __len__(self) -> int:
        return len(self.pitch)

    def __getitem__(self, frames: slice) -> Track:
        return Track(self.pitch[frames], self.noise[frames], self.level[frames])
