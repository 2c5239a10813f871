"""What a reader returns for each piece of a file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.notes import Notes

#: Each reader of notation, and the version that its pieces record. Raise it when the reader gives
#: other notes or fields for the same file, so that `sync` reads the file again.
VERSIONS = {"midi": 1, "musicxml": 1, "mei": 1, "kern": 1, "abc": 1, "pae": 1, "names": 1}


@dataclass(frozen=True)
class Reading:
    """`metadata` and `source` are as in `Piece`. `source` has the `reader` and its `version`.

    A file's first reading lists its `faults`: where and why other tunes of it were left out.
    `evidence` is what a listener heard beside the notes: by name, uint8 frames x columns.
    """

    notes: Notes
    metadata: dict[str, Any] = field(default_factory=dict)
    source: dict[str, Any] = field(default_factory=dict)
    faults: tuple[str, ...] = ()
    evidence: dict[str, np.ndarray] = field(default_factory=dict)


def with_faults(readings: list[Reading], faults: list[str]) -> list[Reading]:
    """The sound tunes of a file. If it has none, the first fault refuses it."""
    if not faults:
        return readings
    if not readings:
        raise ReadError(faults[0] + " No other tune can be read either." * (len(faults) > 1))
    left_out = tuple(f"One tune is left out. {fault}" for fault in faults)
    return [replace(readings[0], faults=left_out), *readings[1:]]
