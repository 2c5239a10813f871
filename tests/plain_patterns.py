"""The definition in docs/patterns.md, written out with no regard for speed."""

import itertools
import math
from typing import NamedTuple

from pcsearch.notes import notes_to_chords

SAME_NUMBER = [{1, 2}, {3, 4}, {5, 6}, {6, 7}, {8, 9}, {10, 11}]


class Note(NamedTuple):
    index: int
    pitch: int
    onset: int
    duration: int


class Wanted(NamedTuple):
    """One note of a pattern. `pitch` and `length` may be None."""

    pitch: int | None
    octave: bool = False
    length: float | None = None


def covers(held, later):
    return held.onset + held.duration > later.onset + min(later.duration / 2, 200)


def parts_of(notes, apart):
    """Each part as a list of chords."""
    chord, parts = notes_to_chords(notes), {}
    for n in range(len(notes)):
        note = Note(
            n, int(notes.pitch[n]), *(round(1000 * c[n]) for c in (notes.onset, notes.duration))
        )
        part = notes.part[n] if apart and notes.part is not None else 0
        parts.setdefault(part, {}).setdefault(chord[n], []).append(note)
    return [list(chords.values()) for chords in parts.values()]


def outer_line(chords, side, legato):
    line = []
    for chord in chords:
        note = chord[-1 if side > 0 else 0]
        if not (line and side * (line[-1].pitch - note.pitch) > legato and covers(line[-1], note)):
            line.append(note)
    return [[note] for note in line]


def lines_of(notes, voice):
    if voice == "any":
        return parts_of(notes, True)
    sides = {"outer": (1, -1), "top": (1,), "bass": (-1,)}[voice]
    parts = parts_of(notes, voice == "outer")
    return [outer_line(part, side, 0 if notes.notated else 2) for part in parts for side in sides]


def successors(line, k, note, voice):
    passed = []
    for later in range(k + 1, min(len(line), k + 17)):
        for other in line[later]:
            low, high = sorted((note.pitch, other.pitch))
            if not any(low <= between.pitch <= high for between in passed):
                yield later, other
        if voice != "any" or not all(covers(note, other) for other in line[later]):
            return
        passed += line[later]


def paths(line, k, note, voice, longest):
    yield [(k, note)]
    if longest > 1:
        for step in successors(line, k, note, voice):
            yield from ([(k, note), *rest] for rest in paths(line, *step, voice, longest - 1))


def alignments(notes, size, most):
    """Pairs of (note of the path, note of the pattern), from its first note to its last."""
    for count in range(max(1, size - most), min(notes, size) + 1):
        for ours in itertools.combinations(range(notes), count):
            if ours[0] or ours[-1] != notes - 1:
                continue
            for theirs in itertools.combinations(range(size), count):
                pairs = list(zip(ours, theirs, strict=True))
                inside = sum(max(b - a, d - c) - 1 for (a, c), (b, d) in itertools.pairwise(pairs))
                if (errors := theirs[0] + inside + size - 1 - theirs[-1]) <= most:
                    yield pairs, errors


def shift_of(matched, diatonic, transpose):
    """Or None if the pitches do not fit."""
    pitched = [(note, wanted) for note, wanted in matched if wanted.pitch is not None]
    if not pitched:
        return 0
    shift = (pitched[0][0].pitch - pitched[0][1].pitch) % 12
    strays = [(note.pitch - wanted.pitch - shift + 6) % 12 - 6 for note, wanted in pitched]
    whole = {n.pitch - w.pitch - s for (n, w), s in zip(pitched, strays, strict=True) if w.octave}
    if max(map(abs, strays)) > diatonic or len(whole) > 1:
        return None
    if not transpose and (shift or whole - {0}):
        return None
    for (a, x), (b, y) in itertools.pairwise(pitched):
        steps = {(b.pitch - a.pitch) % 12, (y.pitch - x.pitch) % 12}
        if len(steps) > 1 and steps not in SAME_NUMBER:
            return None
    return shift


def keeps_time(line, path, pairs, pattern, slack):
    ranges = []
    for (a, c), (b, d) in itertools.pairwise(pairs):
        if None not in (lengths := [wanted.length for wanted in pattern[c:d]]):
            ranges.append([(path[b][1].onset - path[a][1].onset) / sum(lengths)] * 2)
    if pairs[-1][1] == len(pattern) - 1 and (length := pattern[-1].length):
        k, last = path[-1]
        gap = line[k + 1][0].onset - last.onset if k + 1 < len(line) else math.inf
        ranges.append(sorted((last.duration / length, gap / length)))
    return all(a[0] <= b[1] * (slack + 1e-9) for a in ranges for b in ranges)


def find(notes, patterns, voice="outer", errors=0, diatonic=False, transpose=True):
    """(first note, last note, errors, shift) of each occurrence."""
    best, slack = {}, 1.04 if notes.notated else 1.33
    for line, (variant, pattern) in itertools.product(lines_of(notes, voice), enumerate(patterns)):
        starts = [(k, note) for k, chord in enumerate(line) for note in chord]
        ways = {
            n: list(alignments(n, len(pattern), errors))
            for n in range(1, len(pattern) + errors + 1)
        }
        for path in (path for start in starts for path in paths(line, *start, voice, len(ways))):
            for pairs, wrong in ways[len(path)]:
                shift = shift_of([(path[a][1], pattern[b]) for a, b in pairs], diatonic, transpose)
                if shift is not None and keeps_time(line, path, pairs, pattern, slack):
                    first, rank = path[0][1].index, (wrong, path[-1][1].index, variant, shift)
                    best[first] = min(best.get(first, rank), rank)
    return [
        (first, last, wrong, shift)
        for first, (wrong, last, _, shift) in sorted(best.items())
        if not wrong or (wrong, first) == min((b[0], k) for k, b in best.items() if b[1] == last)
    ]
