"""One pattern in one state of a store, a bounded batch of occurrences at a time."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pcsearch.errors import CancelledError, QueryError
from pcsearch.kernels import lines as layout
from pcsearch.kernels import pattern_scan as found_as
from pcsearch.kernels.pattern_match import PITCH
from pcsearch.patterns.lines import Drawn, Lines, fill_row
from pcsearch.patterns.syntax import PatternQuery
from pcsearch.patterns.variants import Variants
from pcsearch.runtime.caching import cached
from pcsearch.runtime.threads import Cancel, run_all, share_out, thread_count
from pcsearch.store import Snapshot
from pcsearch.store.corpus import Corpus

_ROOM = 4096  # occurrences that one call may find before it stops, at the end of a piece
_CALL_NOTES = 2**24  # for one variant that its probes prune well
_SHUFFLED_NOTES, _MOST_ROUNDS = 8192, 64  # a short piece is shuffled many times
_BEAT_NOISE = 0.01


class Batch(NamedTuple):
    """Occurrences in order, with the columns of `kernels.pattern_scan`. `PIECE` counts in the
    scan's `rows`."""

    found: np.ndarray
    paths: np.ndarray
    sounds: np.ndarray


@dataclass(frozen=True, eq=False)
class Scan:
    """`rows` are those of the corpus to look in, in the order of the answers."""

    snapshot: Snapshot
    corpus: Corpus
    lines: Lines
    wanted: PatternQuery
    rows: np.ndarray
    cancel: Cancel = None

    @cached
    def variants(self) -> Variants:
        return Variants.of(self.wanted)

    @property
    def voice(self) -> str:
        return "chords" if self.wanted.is_chords else self.wanted.voice

    def batches(self) -> Iterator[Batch]:
        """No piece's occurrences are split between batches."""
        probes = self.variants.arrays[3]
        is_pruned = probes[:, 2].min() > 2 and not self.wanted.errors
        notes = _CALL_NOTES // (len(probes) * (1 if is_pruned else 16))
        runs = share_out(self.corpus.length[self.rows], notes)
        width = thread_count()
        for wave in (runs[k : k + width] for k in range(0, len(runs), width)):
            tables = [self._table(self.rows[run]) for run in wave]
            firsts = run_all(self._call, tables, self.cancel)
            for run, table, (batch, done) in zip(wave, tables, firsts, strict=True):
                start = run.start
                while True:
                    batch.found[:, found_as.PIECE] += start
                    yield self._on_beats(batch)
                    start, table = start + done, table[done:]
                    if not len(table):
                        break
                    batch, done = self._call(table)

    def counts(self) -> np.ndarray:
        """For each row."""
        counts = np.zeros(len(self.rows), np.int64)
        for batch in self.batches():
            np.add.at(counts, batch.found[:, found_as.PIECE], 1)
        return counts

    def chances(self) -> np.ndarray:
        """For each row, the mean count in shuffled copies of its lines. A piece always gets the
        same shuffles, whatever else is in the store."""
        table, in_any_key = self._table(self.rows), self
        if not self.wanted.query.transpose:  # a shuffled line wanders out of its key
            query = dataclasses.replace(self.wanted.query, transpose=True)
            wanted = dataclasses.replace(self.wanted, query=query)
            in_any_key = dataclasses.replace(self, wanted=wanted)

        def chance(k: int) -> float:
            return self._chance(in_any_key, self.rows[k], table[k])

        return np.array(run_all(chance, range(len(table)), self.cancel))

    def _chance(self, scan: Scan, row: int, piece: np.ndarray) -> float:
        """A place in a shuffled line keeps the beat, and the key, of the note that stood there."""
        size = piece[layout.SIZE]
        rounds = min(max(_SHUFFLED_NOTES // size, 1), _MOST_ROUNDS)
        arrays = layout.shuffle_lines(piece, self.voice == "any", rounds, self.corpus.digest[row])
        columns = layout.WORDS, layout.ONSETS, layout.DURATIONS, layout.STEPS, layout.NOTES
        copy = np.zeros((1, layout.COLUMNS), np.int64)
        fill_row(copy[0], Drawn(dict(zip(columns, arrays, strict=True)), piece[layout.NOTATED]))
        found = scan._call(copy, pitch_bits=0xFFFF)[0].found
        if not len(found):
            return 0.0
        own = self.lines.drawn(self.voice, int(self.corpus.id[row])).arrays
        first, last = found[:, found_as.FIRST] % size, found[:, found_as.LAST] % size
        notes = own[layout.NOTES]
        # Where the bass is the top line too, the piece itself has one occurrence and not two.
        earliest = np.empty(piece[layout.NOTE_COUNT] + 1, np.int64)
        earliest[notes[::-1]] = np.arange(size)[::-1]
        fresh = np.cumsum(np.append(0, earliest[notes] == np.arange(size)))
        kept, note = fresh[last + 1] > fresh[first], notes[first]
        if self.wanted.beat:
            if layout.MARKS not in own:
                return 0.0
            stood = own[layout.ORIGIN][note] if layout.ORIGIN in own else note
            kept &= self._is_on_beat(own[layout.MARKS][stood, 2])
        if scan is not self:
            opening = self.variants.arrays[0][found[:, found_as.VARIANT], 0]
            off = layout.pitches(piece, note) - opening[:, PITCH]
            kept &= (opening[:, PITCH] < 0) | (np.where(opening[:, 1], off, off % 12) == 0)
        return float(kept.sum() / rounds)

    def _table(self, rows: np.ndarray) -> np.ndarray:
        return self.lines.table(self.snapshot, self.corpus, self.voice, rows, self.cancel)

    def _call(self, table: np.ndarray, pitch_bits: int = 127) -> tuple[Batch, int]:
        if self.cancel is not None and self.cancel():
            raise CancelledError("The search was cancelled.")
        wanted = self.wanted
        switches = wanted.intervals == "diatonic", wanted.query.transpose, self.voice == "any"
        settings = (wanted.errors, *map(int, switches), pitch_bits)
        found, paths, sounds, done = found_as.scan(table, self.variants.arrays, settings, _ROOM)
        if done < 0:
            raise QueryError(
                "This pattern can take too many paths through some piece's chords. "
                "Give more of its notes, allow fewer errors, or leave out voice=any."
            )
        kept = _one_a_note(found, wanted.errors)
        return Batch(found[kept], paths[kept], sounds[kept]), done

    def _is_on_beat(self, beats: np.ndarray) -> np.ndarray:
        """`beats` are the bits of float32s, or `MISSING`."""
        off = beats.view(np.float32)[:, None] + 1 - np.array(self.wanted.beat)
        return (np.abs(off) < _BEAT_NOISE).any(axis=1) & (beats != found_as.MISSING)

    def _on_beats(self, batch: Batch) -> Batch:
        if not self.wanted.beat:
            return batch
        kept = self._is_on_beat(batch.found[:, found_as.BEAT])
        return Batch(*(column[kept] for column in batch))


def _one_a_note(found: np.ndarray, errors: int) -> np.ndarray:
    """The indices, in order, of the best occurrence from each note. One with errors must also be
    the best that ends on its last note."""
    piece, first, last, wrong, variant, shift = found[:, :6].T.astype(np.int64)
    starts = piece << 32 | first
    order = np.lexsort((((wrong << 32 | last) << 12 | variant) << 4 | shift, starts))
    order = order[np.diff(starts[order], prepend=-1) != 0]
    if not errors:
        return order
    ends = (piece << 32 | last)[order]
    by_end = np.lexsort((wrong[order], ends))
    kept = wrong[order] == 0
    kept[by_end[np.diff(ends[by_end], prepend=-1) != 0]] = True
    return order[kept]
