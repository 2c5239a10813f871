"""The notes of one piece, as columns."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes.standardise import onsets_to_chords, seconds_to_milliseconds
from pcsearch.notes.track import Track

#: Each column's type, and the least and greatest value that it may hold.
COLUMNS: dict[str, tuple[type, float, float]] = {
    "pitch": (np.uint8, 0, 127),
    "onset": (np.float64, 0, limits.PIECE_SECONDS),
    "duration": (np.float64, 0, limits.PIECE_SECONDS),
    "velocity": (np.uint8, 0, 127),
    "part": (np.uint16, 0, 2**16 - 1),
    "bar": (np.int32, -(2**31), 2**31 - 1),
    "beat": (np.float32, -1e9, 1e9),
    "confidence": (np.float32, 0, 1),
}


@dataclass(frozen=True, eq=False)
class Notes:
    """One array a column, in standard order: by chord, then upward. Make one with `Notes.of`.

    Times are seconds, in whole milliseconds. `bar` is the printed bar number, `beat` the quarter
    notes since the bar line, and `confidence` the transcriber's, from 0 to 1. `notated` says that
    onsets are exact, as in a score, and not performed. `track` is the pitch that was heard, where
    the notes are a reading of one voice; a search matches that, and a store does not keep it.
    """

    pitch: np.ndarray
    onset: np.ndarray
    duration: np.ndarray
    velocity: np.ndarray
    part: np.ndarray | None = None
    bar: np.ndarray | None = None
    beat: np.ndarray | None = None
    confidence: np.ndarray | None = None
    notated: bool = False
    track: Track | None = dataclasses.field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        pitch: ArrayLike,
        onset: ArrayLike | None = None,
        duration: ArrayLike = 0.5,
        velocity: ArrayLike = 80,
        *,
        part: ArrayLike | None = None,
        bar: ArrayLike | None = None,
        beat: ArrayLike | None = None,
        confidence: ArrayLike | None = None,
        notated: bool = False,
    ) -> Notes:
        """Check MIDI pitches and their times in seconds, and put them in standard order.

        A single value serves for every note. Without onsets, the notes follow one another.

        >>> Notes.of([64, 60, 67], [0.02, 0.0, 0.5]).pitch
        array([60, 64, 67], dtype=uint8)
        """
        try:
            count = len(pitch)  # type: ignore[arg-type]
        except TypeError:
            raise ReadError("Pitches must be a sequence of MIDI numbers.") from None
        if count > limits.PIECE_NOTES:
            raise ReadError(f"A piece can have {limits.PIECE_NOTES:,} notes, not {count:,}.")
        if onset is None:
            lengths = _column("duration", duration, count)
            onset = np.cumsum(lengths) - lengths
        given = (pitch, onset, duration, velocity, part, bar, beat, confidence)
        columns: dict[str, Any] = {
            name: _column(name, values, count)
            for place, (name, values) in enumerate(zip(COLUMNS, given, strict=True))
            if values is not None or place < 4
        }
        start = seconds_to_milliseconds(columns["onset"])
        columns["onset"] = start / 1000
        columns["duration"] = seconds_to_milliseconds(columns["duration"]) / 1000
        by_time = np.argsort(start, kind="stable")
        chord = onsets_to_chords(start[by_time], notated=notated)
        order = by_time[np.argsort(chord * 128 + columns["pitch"][by_time], kind="stable")]
        return cls(
            **{name: column[order] for name, column in columns.items()}, notated=bool(notated)
        )

    def columns(self) -> dict[str, np.ndarray]:
        """The columns that this piece has. `Notes.of(**columns, notated=...)` is the inverse."""
        return {name: column for name in COLUMNS if (column := getattr(self, name)) is not None}

    @property
    def seconds(self) -> float:
        """When the last note ends."""
        return float((self.onset + self.duration).max(initial=0))

    def __len__(self) -> int:
        return len(self.pitch)

    def __getitem__(self, which: slice | np.ndarray) -> Notes:
        """The notes picked by a slice, a mask or an array of indices."""
        picked: dict[str, Any] = {name: column[which] for name, column in self.columns().items()}
        return dataclasses.replace(self, **picked)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Notes):
            return NotImplemented
        ours, theirs = self.columns(), other.columns()
        return (
            self.notated == other.notated
            and ours.keys() == theirs.keys()
            and all(np.array_equal(ours[name], theirs[name]) for name in ours)
        )


def _column(name: str, values: ArrayLike | None, count: int) -> np.ndarray:
    dtype, least, greatest = COLUMNS[name]
    try:
        column = np.empty(count)
        column[:] = np.asarray(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ReadError(f"The {name} must be one number for each of the {count} notes.") from None
    if count and not least <= column.min() <= column.max() <= greatest:
        wrong = column[~((column >= least) & (column <= greatest))][0]
        raise ReadError(f"A note's {name} is {wrong:g}; it must be from {least:,} to {greatest:,}.")
    return (np.rint(column) if issubclass(dtype, np.integer) else column).astype(dtype)
