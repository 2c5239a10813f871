"""A piano roll in characters, with a match's notes marked."""

from __future__ import annotations

import dataclasses

import numpy as np
from rich.text import Text

from pcsearch.notes import Notes
from pcsearch.notes.display import seconds_to_clock
from pcsearch.notes.names import pitch_to_name
from pcsearch.query import ANY, Pattern
from pcsearch.results import Hit, Occurrence

#: A cell is empty, or the start or the rest of another note, or of a matched one.
_GLYPHS = {False: " ╺━█▆", True: " o-#="}
_STYLES = ("", "dim", "dim", "bold green", "green")
_LABEL = 5
#: Semitones shown above and below the matched notes, where they fit.
_CONTEXT = 12


def with_heard(
    notes: Notes, place: Hit | Occurrence, pattern: Pattern | None
) -> tuple[Notes, Hit | Occurrence]:
    """Add the line that was heard in a recording to its notes. Those that fit the query match."""
    if not place.heard or pattern is None or len(pattern) < len(place.heard):
        return notes, place
    rows = np.vstack([place.heard, np.column_stack([notes.pitch, notes.onset, notes.duration])])
    both = Notes.of(rows[:, 0], rows[:, 1], rows[:, 2], bar=np.arange(len(rows)))
    assert both.bar is not None  # it says where each note has been sorted to
    asked, sorted_to = pattern.pitch[: len(place.heard)], np.argsort(both.bar).tolist()
    fits = (asked == ANY) | ((asked + place.shift - rows[: len(asked), 0]) % 12 == 0)
    matches = tuple((k, sorted_to[k]) for k in np.flatnonzero(fits).tolist())
    return dataclasses.replace(both, bar=None), dataclasses.replace(place, matches=matches)


def piano_roll(
    notes: Notes, place: Hit | Occurrence, width: int, height: int, *, ascii_only: bool = False
) -> list[Text]:
    """Lines of at most `width` cells: a pitch a line, and a last line of bars or times.

    Of a match too long to draw, the opening is shown. Pitches without a matched note are left
    out, the farthest first, to keep within `height` lines.
    """
    columns = max(8, width - _LABEL)
    matched = np.zeros(len(notes), bool)
    matched[[index for _, index in place.matches]] = True
    start, end = _stretch(notes, place, matched, columns)
    inside = (notes.onset < end) & (notes.onset + notes.duration >= start)
    notes, matched = notes[inside], matched[inside]
    if not len(notes):
        return []
    scale = columns / (end - start)
    firsts = np.floor((notes.onset - start) * scale).astype(int)
    lasts = np.floor((notes.onset + notes.duration - start) * scale).astype(int)

    grid = np.zeros((128, columns), np.uint8)
    for k in np.lexsort((firsts, matched)):
        head = 3 if matched[k] else 1
        grid[notes.pitch[k], max(firsts[k], 0) : max(lasts[k], 0)] = head + 1
        if firsts[k] >= 0:
            grid[notes.pitch[k], min(firsts[k], columns - 1)] = head

    glyphs, lines = _GLYPHS[ascii_only], []
    for pitch in _rows(notes.pitch, matched, height - 1):
        line = Text()
        line.append(f"{pitch_to_name(pitch):<{_LABEL - 1}}", "" if grid[pitch].max() > 2 else "dim")
        line.append("|" if ascii_only else "│", "dim")
        for cell in grid[pitch]:
            line.append(glyphs[cell], _STYLES[cell])
        line.rstrip()
        lines.append(line)
    return [*lines, Text(" " * _LABEL + _axis(notes, firsts, start, scale, columns), "dim")]


def pairing(pattern: Pattern, notes: Notes, place: Hit | Occurrence, width: int) -> list[Text]:
    """The query's notes over the notes that they matched, as many as fit on a line."""
    found = dict(place.matches)
    ours, theirs = Text("Query "), Text("Piece ")
    for k, pitch in enumerate(pattern.pitch[:width].tolist()):
        asked = "?" if pitch == ANY else pitch_to_name(pitch, bool(pattern.octave[k]))
        heard = pitch_to_name(notes.pitch[found[k]]) if k in found else "-"
        room = max(len(asked), len(heard)) + 1
        if len(ours) + room + 4 > width:
            ours.append(" ...", "dim")
            break
        ours.append(f" {asked}".ljust(room), "" if k in found else "yellow")
        theirs.append(f" {heard}".ljust(room), "green" if k in found else "yellow")
    return [ours, theirs]


def _stretch(
    notes: Notes, place: Hit | Occurrence, matched: np.ndarray, columns: int
) -> tuple[float, float]:
    onsets = np.unique(notes.onset[matched] if matched.any() else notes.onset)
    onsets = onsets[onsets >= place.start - 0.1]
    end = float(onsets[columns // 2]) if len(onsets) > columns // 2 else place.end
    margin = max((end - place.start) / 12, 0.1)
    return max(0.0, place.start - margin), end + margin


def _rows(pitch: np.ndarray, matched: np.ndarray, height: int) -> list[int]:
    """From the top down. Silent pitches stay if there is space, so that leaps keep their size."""
    marked = np.unique(pitch[matched] if matched.any() else pitch).astype(int)
    sounding = np.unique(pitch).astype(int)
    distance = np.abs(sounding[:, None] - marked).min(axis=1)
    order = np.argsort(distance, kind="stable")
    near = sounding[order][distance[order] <= _CONTEXT]
    whole = marked[-1] - marked[0] < height
    rows = set(range(marked[0], marked[-1] + 1)) if whole else set(near[:height].tolist())
    for other in near.tolist() if whole else ():
        wider = range(min(other, *rows), max(other, *rows) + 1)
        if len(wider) <= height:
            rows = set(wider)
    if matched.any():
        rows |= set(marked.tolist())
    return sorted(rows, reverse=True)


def _axis(notes: Notes, firsts: np.ndarray, start: float, scale: float, columns: int) -> str:
    if notes.bar is None:
        step = int(np.ceil(10 / scale))
        seconds = range(int(np.ceil(start / step)) * step, int(start + columns / scale) + 1, step)
        marks = [(int((second - start) * scale), seconds_to_clock(second)) for second in seconds]
    else:
        changes = np.flatnonzero(np.diff(notes.bar, prepend=notes.bar[0] - 1))
        marks = [(max(0, int(firsts[k])), f"bar {notes.bar[k]}") for k in changes]
    axis = ""
    for column, label in marks:
        if (not axis or column > len(axis) + 1) and column + len(label) <= columns:
            axis = axis.ljust(column) + label
    return axis
