"""Which stored pieces have the chords of some music, in any key and at any tempo.

Three passes, each within a budget. The tiles and shifts whose key fits the query's are chosen.
Those are aligned on the coarse scale, and the best of them again on the fine one.
"""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from pcsearch.harmony.frames import COARSE, FINE, Scale, notes_to_frames, spans_to_planes
from pcsearch.harmony.tiles import tiles_of
from pcsearch.kernels.chroma import UNIT
from pcsearch.kernels.harmony import WIDTH, best_scores
from pcsearch.notes import Notes
from pcsearch.runtime.threads import Cancel, run_all, share_out
from pcsearch.store.corpus import Corpus

#: Pairs of frames that a coarse pass may compare. At 1,000 hours that is about two keys a tile.
PAIRS = 1e9
FINALISTS = 100  # tiles, each in one shift, that the fine pass takes
#: How much of a long query counts: in the coarse pass of a large collection, and at most.
LEAST_SECONDS, MOST_SECONDS = 60, 600
#: The query is made so many times as long. Each alignment reaches twice as far again, at a cost.
COARSE_STRETCHES, STRETCHES = (0.7, 1.5), (0.55, 1.0, 1.8)
_BACKWARDS, _BEST_BACKWARDS = 30, 4
_RIVALS = slice(2, 8)  # of the ranks


@dataclass(frozen=True, eq=False)
class Found:
    """The best match in each of some pieces. Each field has an entry for each.

    `spans` are (row, first fine frame, stop, shift), and hold the match. A score of 1 is what one
    frame would gain from a perfect likeness with no hurdle. `chances` are what the best pieces of
    its kind, clean or noisy, score against the query played backwards, and `rivals` what
    the runners-up of its kind score. `seconds` are the pieces' lengths.
    """

    spans: np.ndarray
    scores: np.ndarray
    stretches: np.ndarray
    chances: np.ndarray
    rivals: np.ndarray
    seconds: np.ndarray

    @classmethod
    def joined(cls, parts: list[Found]) -> Found:
        return cls(*(np.concatenate([vars(part)[f.name] for part in parts]) for f in fields(cls)))


@dataclass(frozen=True, eq=False)
class Scan:
    """How to search a corpus. `pairs` and `finalists` are the budgets for each kind of piece."""

    corpus: Corpus
    allowed: np.ndarray
    shifts: int = 12
    pairs: float = PAIRS
    finalists: int = FINALISTS
    cancel: Cancel = None

    def find(self, notes: Notes) -> Found:
        """Noisy pieces score lower, so they compete for the budgets only with each other."""
        notes = notes[notes.onset < notes.onset.min() + MOST_SECONDS]
        kinds = (self.allowed & self.corpus.transcribed, self.allowed & ~self.corpus.transcribed)
        parts = [self._fine(notes, self._coarse(notes, kind)) for kind in kinds if kind.any()]
        return Found.joined(parts)

    def _coarse(self, notes: Notes, rows: np.ndarray) -> np.ndarray:
        """The best tiles of the rows in that mask, as (row, first coarse frame, stop, shift)."""
        tiles, start = tiles_of(self.corpus, self.cancel), float(notes.onset.min())
        some = np.flatnonzero(rows[tiles.spans[:, 0]])
        sizes = WIDTH * np.diff(tiles.bounds)[some]
        budget = self.pairs / (sum(COARSE_STRETCHES) * COARSE.rate)  # query's seconds by frames
        seconds = min(max(LEAST_SECONDS, budget / self.shifts / sizes.sum()), notes.seconds - start)
        notes = notes[notes.onset <= start + seconds]
        key = notes_to_frames(notes, COARSE, start=start).sum(axis=0, dtype=np.float32)
        keys = np.array([np.roll(key, shift) for shift in range(self.shifts)])
        fits = (tiles.keys[some] @ keys.T).ravel()
        count = max(self.finalists, int(budget / (seconds + 1) / sizes.mean()))
        least = np.partition(fits, -count)[-count] if count < len(fits) else -np.inf
        tile, shift = np.divmod(np.flatnonzero(fits >= least)[: 2 * count], self.shifts)
        tile = some[tile]
        laid = np.column_stack([tiles.bounds[tile], tiles.bounds[tile + 1], shift])
        scores = self._scores(notes, tiles.planes, laid, COARSE, COARSE_STRETCHES).max(axis=0)
        best = np.argsort(-scores, kind="stable")[: self.finalists]
        return np.column_stack([tiles.spans[tile[best]], shift[best]])

    def _fine(self, notes: Notes, tiles: np.ndarray) -> Found:
        seconds, margin = tiles_of(self.corpus).seconds, 2 * (notes.seconds - notes.onset.min())
        spans = tiles.copy()
        spans[:, 1] = FINE.rate * np.maximum(tiles[:, 1] / COARSE.rate - margin, 0)
        stops = np.minimum(tiles[:, 2] / COARSE.rate + margin, seconds[tiles[:, 0]])
        spans[:, 2] = FINE.rate * stops + 1
        spans = np.unique(spans, axis=0)
        distinct, place = np.unique(spans[:, :3], axis=0, return_inverse=True)
        planes, bounds = spans_to_planes(self.corpus, distinct, FINE, self.cancel)
        laid = np.column_stack([bounds[place.ravel()], bounds[place.ravel() + 1], spans[:, 3]])
        scores = self._scores(notes, planes, laid, FINE, STRETCHES)
        order = np.argsort(-scores.max(axis=0), kind="stable")
        best = order[np.sort(np.unique(spans[order, 0], return_index=True)[1])]
        backwards = self._scores(notes, planes, laid[best[:_BACKWARDS]], FINE, STRETCHES, way=-1)
        chance = np.sort(backwards.max(axis=0))[-_BEST_BACKWARDS:].mean()
        ranked = scores.max(axis=0)[best]
        rivals = np.r_[ranked, np.full(_RIVALS.stop, chance)][_RIVALS].mean()
        return Found(
            spans[best],
            ranked,
            np.array(STRETCHES)[scores.argmax(axis=0)[best]],
            np.full(len(best), chance),
            np.full(len(best), rivals),
            seconds[spans[best, 0]],
        )

    def _scores(
        self,
        notes: Notes,
        planes: np.ndarray,
        spans: np.ndarray,
        scale: Scale,
        stretches: tuple[float, ...],
        way: int = 1,
    ) -> np.ndarray:
        """scores[stretch, span]. Chance rises with about the stretch's root, which is undone."""
        start = float(notes.onset.min())
        queries = [notes_to_frames(notes, scale, by, start)[::way].copy() for by in stretches]
        scores = np.zeros((len(queries), len(spans)))

        def align(batch: slice) -> None:
            for k, query in enumerate(queries):
                scores[k, batch] = best_scores(query, planes, spans[batch], scale.costs)

        work = WIDTH * (spans[:, 1] - spans[:, 0]) * sum(map(len, queries))
        run_all(align, share_out(work, 5e7), self.cancel)
        return scores / (UNIT * np.sqrt(stretches)[:, None])
