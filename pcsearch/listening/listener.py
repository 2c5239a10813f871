"""What a listener is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pcsearch.listening.activations import FRAME_SAMPLES, Block
from pcsearch.notes import Notes


@dataclass(frozen=True)
class Recording:
    """`tuning` is in cents from A = 440. The sound was decoded at `rate`, which corrects it."""

    path: Path
    tuning: float
    rate: int
    seconds: float

    @property
    def frame_seconds(self) -> float:
        """The true length of one frame of a `Block`."""
        return FRAME_SAMPLES / self.rate


@dataclass(frozen=True)
class Heard:
    """Evidence is uint8, frames by columns, under a name that a channel knows."""

    notes: Notes | None = None
    evidence: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Listener:
    """One way from sound to notes or evidence.

    `version` rises whenever the same sound would be heard otherwise. `noisy` says that its
    notes, if it gives any, are searched as a transcription's: with some wrong, and some lost.

    `follow` reads the stream of blocks, which all listeners share, and yields what it wants to
    keep. It must yield every so often, since blocks are held until the last listener has had them.
    `conclude` is then given those parts, and the notes that earlier listeners heard. If it gives
    notes, they take the place of those.
    """

    name: str
    version: int
    conclude: Callable[[Recording, list[Any], Notes], Heard]
    follow: Callable[[Iterator[Block]], Iterator[Any]] | None = None
    noisy: bool = True
