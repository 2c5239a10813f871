"""What a reader returns for each piece of a file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.notes import Notes

#: Each reader of notation or tags, and the version that its pieces record. Raise it when it gives
#: other notes or fields for the same file, so that `sync` reads the file again.
VERSIONS = {"midi": 2, "musicxml": 2, "mei": 2, "kern": 2, "abc": 2, "pae": 2, "names": 2}
VERSIONS |= {"musescore": 1, "marc": 1, "gabc": 1, "volpiano": 1, "tags": 2}
#: A file's faulty tunes are named up to this many, and then only counted.
NAMED_FAULTS = 100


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
    return [replace(readings[0], faults=faults_to_notices(faults)), *readings[1:]]


def faults_to_notices(faults: list[str]) -> tuple[str, ...]:
    notices = [f"One tune is left out. {fault}" for fault in faults[:NAMED_FAULTS]]
    if len(faults) > NAMED_FAULTS:
        notices.append(f"In all, {len(faults):,} faulty tunes are left out.")
    return tuple(notices)


def with_title(reading: Reading, name: str, number: int | None = None) -> Reading:
    """A piece with no title is called by its file's name, and its number if the file has others."""
    if reading.metadata.get("title"):
        return reading
    title = f"{name} ({number})" if number else name
    return replace(reading, metadata={**reading.metadata, "title": title})
