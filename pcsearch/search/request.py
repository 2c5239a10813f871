"""One search, as channels and published rankers are given it."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

import numpy as np

from pcsearch.query import ANY, Pattern, Query
from pcsearch.runtime.caching import cached
from pcsearch.runtime.threads import Cancel
from pcsearch.search import background
from pcsearch.store import Snapshot
from pcsearch.store.corpus import Corpus

#: With `at=start`, a match begins within this many notes.
OPENING = 24
HUM_NOTES = 120
#: So few notes fit almost anywhere.
FEW_NOTES = 4
#: The tunefulness of what is surely a tune. That of chords is its negative.
SURELY_TUNE = 8.0


@dataclass(frozen=True, eq=False)
class Request:
    """`allowed` marks the rows of the corpus that the filters let through.

    With `quick`, a search that finds nothing convincing is not widened.
    """

    snapshot: Snapshot
    corpus: Corpus
    query: Query
    pattern: Pattern
    allowed: np.ndarray
    cancel: Cancel = None
    quick: bool = False

    @cached
    def rows(self) -> np.ndarray:
        return np.flatnonzero(self.allowed)

    @cached
    def note_count(self) -> int:
        """Of the allowed pieces."""
        return int(self.corpus.length @ self.allowed)

    @cached
    def string(self) -> np.ndarray:
        """The query's pitch classes, with `ANY` kept."""
        return np.where(self.pattern.pitch == ANY, ANY, self.pattern.pitch % 12).astype(np.int64)

    @cached
    def surprises(self) -> dict[str, np.ndarray]:
        """The nats of each note of the query, as a `tune` and as flattened `chords`."""
        found = background.surprises(self.string)
        # A voice that slides about tells next to nothing with each note, though no tune does so.
        return {k: np.minimum(v, 0.7) for k, v in found.items()} if self.is_speech else found

    @cached
    def is_speech(self) -> bool:
        """Talk is transcribed as short notes that slide by semitones, and music very seldom."""
        notes = self.pattern.notes
        if notes is None or notes.confidence is None or len(notes) < 30:
            return False
        slides = np.mean(abs(np.diff(self.pattern.pitch)) == 1)
        return bool(slides > 0.22 and np.median(notes.duration) < 0.17)

    @cached
    def has_chords(self) -> bool:
        """A few double stops or grace notes leave a tune a tune."""
        return bool((np.diff(self.pattern.chord) == 0).sum() > 0.1 * len(self.string))

    @property
    def is_sung(self) -> bool:
        """The query has the pitch track of a voice, or of one instrument."""
        return self.pattern.notes is not None and self.pattern.notes.track is not None

    @property
    def is_hum(self) -> bool:
        """It is that voice alone, and its notes are too few to be trusted for themselves."""
        return self.is_sung and not self.has_chords and len(self.string) <= HUM_NOTES

    @cached
    def has_rhythm(self) -> bool:
        return bool(2 * (self.pattern.gap > 0).sum() >= len(self.string))

    @cached
    def tunefulness(self) -> float:
        """Nats in favour of the query being a tune and not flattened chords."""
        if self.has_chords:
            return -SURELY_TUNE
        # Nobody writes flattened chords with a rhythm, or only a few notes of them.
        if self.has_rhythm or self.pattern.contour is not None or len(self.string) <= FEW_NOTES:
            return SURELY_TUNE
        nats = (self.surprises["chords"] - self.surprises["tune"]).sum()
        return float(np.clip(nats, -SURELY_TUNE, SURELY_TUNE))

    @cached
    def information(self) -> float:
        """The nats that the query tells, in no key. What it repeats tells nothing more, and a
        rhythm tells where the lengths change."""
        if self.pattern.contour is not None:
            return float(np.log(2) * (len(self.string) - 1))
        changes = np.diff(np.log(np.maximum(self.pattern.gap, 1e-9)), prepend=np.nan)
        changes = np.sign(np.nan_to_num(changes)) * (abs(changes) > 0.3)
        steps = np.diff(self.string, prepend=self.string[0]) % 12
        runs = np.convolve(3 * steps + changes + 1, 36.0 ** np.arange(4))[: len(steps)]
        new = np.unique(runs, return_index=True)[1]
        nats = self.surprises["tune" if self.tunefulness > 0 else "chords"] + abs(changes)
        return float(nats[new[new > 0]].sum())

    @property
    def shifts(self) -> int:
        """How many shifts to try, from 0 up. A contour is in no key."""
        return 12 if self.query.transpose and self.pattern.contour is None else 1

    def among(self, mask: np.ndarray) -> Request:
        """The same search in those of its pieces that `mask` marks."""
        return dataclasses.replace(self, allowed=self.allowed & mask)

    def part(self, notes: np.ndarray) -> Request:
        """The same search for some of the query's notes, one from a chord, as a line."""
        old = self.pattern
        gaps = np.where(np.diff(old.chord, prepend=-1) > 0, old.gap, 0)
        starts = np.searchsorted(old.chord, old.chord[notes])
        gap = np.append(np.add.reduceat(gaps[: starts[-1] + 1], starts)[:-1], np.nan)
        contour = None if old.contour is None else old.contour[notes]
        line = Pattern(old.pitch[notes], old.octave[notes], old.chord[notes], gap, contour)
        return dataclasses.replace(self, pattern=line)
