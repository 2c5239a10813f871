"""The lines of a store's pieces, drawn when first needed and then kept in memory."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np

from pcsearch.kernels import lines as layout
from pcsearch.kernels.chord_labels import chord_line
from pcsearch.kernels.pattern_scan import MISSING
from pcsearch.notes import Notes, chords, notes_to_chords
from pcsearch.notes.bars import bar_lines
from pcsearch.notes.standardise import seconds_to_milliseconds
from pcsearch.runtime.threads import Cancel, run_all
from pcsearch.store import Snapshot, records
from pcsearch.store.corpus import Corpus

#: What each `voice=` draws, and whether from each part or from the piece as a whole.
_DRAWN = {
    "outer": (layout.TOP | layout.BASS, True),
    "top": (layout.TOP, False),
    "bass": (layout.BASS, False),
    "any": (layout.WHOLE, True),
}
#: What a second of a note is worth to a triad that has it, to a seventh chord, and to any other.
_IN_TRIAD, _IN_SEVENTH, _OUTSIDE = 0.58, 0.5, -0.15
_DRAWN_AT_ONCE = 64
_OPENING = 500  # notes, which reach past bar 1
_NOTHING = np.zeros(0)


@dataclass(frozen=True, eq=False)
class Drawn:
    """One piece's lines. `arrays` are by their columns in a table of pieces."""

    arrays: dict[int, np.ndarray]
    notated: bool


class Lines:
    """Of one state of a store. What an `earlier` state drew is kept for the unchanged pieces.

    Threads may share it: two that draw one piece at once agree on whose is kept.
    """

    def __init__(self, snapshot: Snapshot, earlier: Lines | None = None) -> None:
        self._seals = dict(snapshot.piece_seals())
        self._drawn: dict[tuple[str, int], Drawn] = {}
        self._tables: dict[str, tuple[Corpus, np.ndarray, np.ndarray]] = {}
        self._order: np.ndarray | None = None
        if earlier:
            for key, drawn in list(earlier._drawn.items()):
                if self._seals.get(key[1]) == earlier._seals[key[1]]:
                    self._drawn[key] = drawn

    def order(self, corpus: Corpus) -> np.ndarray:
        """The corpus's rows, in order of id."""
        if self._order is None:
            self._order = np.argsort(corpus.id)
        return self._order

    def drawn(self, voice: str, piece_id: int) -> Drawn:
        """Of a piece that has been in a `table`."""
        return self._drawn[voice, piece_id]

    def table(
        self, snapshot: Snapshot, corpus: Corpus, voice: str, rows: np.ndarray, cancel: Cancel
    ) -> np.ndarray:
        """The kernels' table of some rows of the corpus. `voice` may be `chords` too."""
        made_for, table, ready = self._tables.get(voice, (None, _NOTHING, _NOTHING))
        if made_for is not corpus:  # a table has its addresses, and after a fork it is made again
            table = np.zeros((len(corpus), layout.COLUMNS), np.int64)
            ready = np.zeros(len(corpus), bool)
            self._tables[voice] = corpus, table, ready
        waiting = rows[~ready[rows]]
        for start in range(0, len(waiting), _DRAWN_AT_ONCE):
            some = waiting[start : start + _DRAWN_AT_ONCE]
            table[some] = self._fill(snapshot, corpus, voice, some, cancel)
            ready[some] = True
        return table[rows]

    def _fill(
        self, snapshot: Snapshot, corpus: Corpus, voice: str, rows: np.ndarray, cancel: Cancel
    ) -> np.ndarray:
        table = np.zeros((len(rows), layout.COLUMNS), np.int64)
        for column, name in enumerate(("graph", "onset", "duration")):
            table[:, column] = corpus.address[name][rows]
        table[:, layout.NOTE_COUNT], ids = corpus.length[rows], corpus.id[rows].tolist()
        stored = {
            k: snapshot.load(records.numbered(records.NOTES, piece_id), f"piece {piece_id}")
            for k, piece_id in enumerate(ids)
            if (voice, piece_id) not in self._drawn
        }

        def draw(k: int) -> None:
            drawn = _draw(table[k], stored[k], voice, bool(corpus.transcribed[rows[k]]))
            self._drawn.setdefault((voice, ids[k]), drawn)

        run_all(draw, list(stored), cancel)
        for row, piece_id in zip(table, ids, strict=True):
            fill_row(row, self._drawn[voice, piece_id])
        return table


def fill_row(row: np.ndarray, drawn: Drawn) -> None:
    """Point a row of a table at arrays, which the caller keeps alive."""
    for column, array in drawn.arrays.items():
        row[column] = array.ctypes.data
    row[layout.SIZE], row[layout.NOTATED] = len(drawn.arrays[layout.NOTES]), drawn.notated
    if layout.WORDS in drawn.arrays:
        row[layout.NOTE_COUNT] = row[layout.SIZE]


def _draw(piece: np.ndarray, record: dict, voice: str, is_noisy: bool) -> Drawn:
    part, bar, beat = (records.record_to_column(record, name) for name in ("part", "bar", "beat"))
    piece[layout.NOTATED] = record["notated"]
    if bar is not None and beat is not None and bar[0] == 0:
        beat = beat + (bar == 0) * np.float32(_upbeat(records.record_to_notes(record)[:_OPENING]))
    count, arrays = piece[layout.NOTE_COUNT], {}
    if any(column is not None for column in (part, bar, beat)):
        arrays[layout.MARKS] = marks = np.full((count, 3), MISSING, np.int32)
        marks[:, 0] = MISSING if part is None or voice == "chords" else part
        marks[:, 1] = MISSING if bar is None else bar
        marks[:, 2] = (np.float32(np.nan) if beat is None else beat).view(np.int32)
    if voice == "chords":
        columns = layout.WORDS, layout.ONSETS, layout.DURATIONS, layout.STEPS, layout.NOTES
        line = chord_line(piece, is_noisy, *_chord_tables())
        arrays |= zip((*columns, layout.ORIGIN), line, strict=True)
        return Drawn(arrays, record["notated"])
    arrays[layout.STEPS], arrays[layout.NOTES] = _draw_lines(piece, part, voice)
    return Drawn(arrays, record["notated"])


def _upbeat(notes: Notes) -> float:
    """The quarter notes that bar 0 lacks beside bar 1. Stored beats count from its first note."""
    times = bar_lines(notes)[1]
    assert notes.bar is not None and notes.beat is not None
    inside = np.flatnonzero((notes.bar > 0) & (notes.beat > 0.1))
    if len(times) < 3 or not len(inside):
        return 0.0
    onset = notes.onset[inside[0]]
    pace = (onset - times[times < onset].max(initial=0)) / notes.beat[inside[0]]
    lacking = (times[2] - 2 * times[1] + notes.onset[0]) / max(pace, 1e-6) - notes.beat[0]
    return max(0.0, round(24 * lacking) / 24)


def _draw_lines(piece: np.ndarray, part: np.ndarray | None, voice: str) -> tuple[np.ndarray, ...]:
    (drawn, by_part), count = _DRAWN[voice], piece[layout.NOTE_COUNT]
    order, bounds = np.arange(count), np.array([0, count])
    if part is not None and by_part:
        order = np.argsort(part, kind="stable")
        bounds = np.flatnonzero(np.diff(part[order].astype(np.int64), prepend=-1, append=-1))
    return layout.draw_lines(piece, order, bounds, drawn)


def notes_to_lines(notes: Notes, voice: str) -> np.ndarray:
    """The lines that `find` would draw if the notes were stored: indices, with -1 after each."""
    starts = np.diff(notes_to_chords(notes), prepend=-1)
    onset, duration = map(seconds_to_milliseconds, (notes.onset, notes.duration))
    words = (notes.pitch | starts << 7).astype(np.uint64) << np.uint64(48)
    columns = words, onset.astype(np.uint32), np.minimum(duration, 2**16 - 1).astype(np.uint16)
    piece = np.zeros(layout.COLUMNS, np.int64)
    piece[: layout.NOTE_COUNT] = [column.ctypes.data for column in columns]
    piece[layout.NOTE_COUNT], piece[layout.NOTATED] = len(notes), notes.notated
    return _draw_lines(piece, notes.part, voice)[1]


@functools.cache
def _chord_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The label of each set of pitch classes; and the labels that can be fitted, with weights."""
    exact, labels, weights = np.zeros(2**12, np.int64), [], []
    for kind, (steps, _) in chords.KINDS.items():
        for root in range(12):
            classes = [(root + step) % 12 for step in steps]
            bits = sum(1 << c for c in classes)
            exact[bits] = label = kind << 4 | root
            if kind == chords.MAJOR | chords.MINOR_SEVENTH:
                exact[bits ^ 1 << classes[2]] = label
            if not kind & (chords.AUGMENTED | chords.DIMINISHED_SEVENTH):
                inside = _IN_SEVENTH if steps[3:] else _IN_TRIAD
                labels.append(label)
                weights.append([inside if c in classes else _OUTSIDE for c in range(12)])
    return exact, np.array(labels), np.array(weights, np.float32).T.copy()
