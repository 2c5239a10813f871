"""Whether an exact pattern starts on a given note of a line. docs/patterns.md has the definition.

All ways to go on are followed together, a note at a time. A *way* is a row of `ways`, with the
range of tempos that still fits it in the same row of `paces`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import inline
from pcsearch.kernels.lines import KIND_BITS, covers

#: What a pattern says of each note. `PITCH` is -1 for any, and `DIRECTION` is `FREE` for any.
PITCH, HAS_OCTAVE, DIRECTION, KIND = range(4)
FREE = 2
#: The settings of a scan.
ERRORS, DIATONIC, TRANSPOSE, CHORDAL, PITCH_BITS = range(5)
#: A way: its place in the lines; the place and the pattern's index of its last matched note; the
#: notes since then; its errors before them; the index of its last note with a pitch, and how far
#: that lies from the exact interval; the transposition modulo 12, and in full; the way before it.
AT, MATCHED, INDEX, STRAYS, WRONG, PITCHED, DRIFT, SHIFT, ANCHOR, PARENT = range(10)
FIELDS = 10
UNSET = 1 << 20
MOST_PASSED = 15  # chords that a held note may pass over
WIDEST = 2048  # ways of one length
NONE, TOO_MANY = -1, -2
#: Bit n: an interval of n semitones and one of n + 1 can have the same number.
SAME_NUMBER = sum(1 << n for n in (1, 3, 5, 6, 8, 10))


@inline
def pitch_of(word: np.uint64, bits: int) -> Any:
    return np.int64(word >> np.uint64(48)) & bits


@inline
def _next_chord(steps: np.ndarray, at: int, chordal: int) -> int:
    at += 1
    while chordal and steps[at] == 0:
        at += 1
    return at


@inline
def _successors(music: Any, at: int, settings: Any, found: np.ndarray) -> int:
    """Put the places that may follow `at` in `found`, and count them."""
    words, onsets, durations, steps, notes = music
    if not settings[CHORDAL]:
        found[0] = at + 1
        return 1 if notes[at + 1] >= 0 else 0
    own = pitch_of(words[notes[at]], settings[PITCH_BITS])
    end = np.int64(onsets[notes[at]]) + np.int64(durations[notes[at]])
    count, below, above, at = 0, -1, UNSET, _next_chord(steps, at, 1)
    for _ in range(MOST_PASSED + 1):
        if notes[at] < 0:
            break
        low, high, held, stop = below, above, True, _next_chord(steps, at, 1)
        for place in range(at, stop):
            note = notes[place]
            pitch = pitch_of(words[note], settings[PITCH_BITS])
            found[count] = place
            count += low < pitch < high
            below = max(below, pitch) if pitch <= own else below
            above = min(above, pitch) if pitch >= own else above
            held &= covers(end, onsets[note], durations[note])
        if not held:
            break
        at = stop
    return count


@inline
def _take_pitch(way: np.ndarray, wanted: np.ndarray, i: int, pitch: int, settings: Any) -> bool:
    """Whether a pitch fits note `i` of the pattern. If so, the way is brought up to date."""
    offset, drift = pitch - wanted[i, PITCH], 0
    if way[PITCHED] < 0:
        way[SHIFT] = offset % 12
        if way[SHIFT] and not settings[TRANSPOSE]:
            return False
    else:
        drift = (offset - way[SHIFT] + 6) % 12 - 6
        change = drift - way[DRIFT]
        if abs(drift) > settings[DIATONIC] or abs(change) > 1:
            return False
        narrower = (wanted[i, PITCH] - wanted[way[PITCHED], PITCH] + min(change, 0)) % 12
        if change and not SAME_NUMBER >> narrower & 1:
            return False
    if wanted[i, HAS_OCTAVE]:
        if way[ANCHOR] != UNSET and way[ANCHOR] != offset - drift:
            return False
        way[ANCHOR] = offset - drift
    way[PITCHED], way[DRIFT] = i, drift
    return True


@inline
def _take_note(music: Any, pattern: Any, settings: Any, i: int, way: Any, pace: Any) -> bool:
    """Whether the note at the way's end fits note `i` of the pattern, in pitch and in time."""
    (words, onsets, durations, steps, notes), (wanted, lengths, slack) = music, pattern
    note = notes[way[AT]]
    pitch = pitch_of(words[note], settings[PITCH_BITS])
    if np.int64(words[note]) & KIND_BITS & wanted[i, KIND] != wanted[i, KIND]:
        return False
    if wanted[i, PITCH] >= 0 and not _take_pitch(way, wanted, i, pitch, settings):
        return False
    if way[INDEX] >= 0:
        before, beats = notes[way[MATCHED]], 0.0
        is_directed = wanted[i, DIRECTION] != FREE and way[INDEX] == i - 1
        leap = pitch - pitch_of(words[before], settings[PITCH_BITS])
        if is_directed and max(-1, min(leap, 1)) != wanted[i, DIRECTION]:
            return False
        for k in range(way[INDEX], i):
            beats += lengths[k]
        if beats > 0:
            own = (np.int64(onsets[note]) - np.int64(onsets[before])) / beats
            pace[0], pace[1] = max(pace[0], own), min(pace[1], own)
    if i == len(wanted) - 1 and lengths[i] > 0:
        following, held = notes[_next_chord(steps, way[AT], settings[CHORDAL])], durations[note]
        gap = np.inf if following < 0 else np.int64(onsets[following]) - np.int64(onsets[note])
        pace[0] = max(pace[0], min(held, gap) / lengths[i])
        pace[1] = min(pace[1], max(held, gap) / lengths[i])
    way[MATCHED], way[INDEX], way[STRAYS] = way[AT], i, 0
    return pace[0] <= pace[1] * slack


@inline
def _is_new(ways: np.ndarray, paces: np.ndarray, first: int, new: int) -> bool:
    """Whether no way from `first` on can go wherever the new one can."""
    for old in range(first, new):
        field = 0
        while field < PARENT and ways[old, field] == ways[new, field]:
            field += 1
        if field == PARENT and paces[old, 0] <= paces[new, 0] and paces[old, 1] >= paces[new, 1]:
            return False
    return True


@inline
def best_way(music: Any, pattern: Any, settings: Any, start: int, scratch: Any) -> Any:
    """The last way of the best occurrence from `start`, or `NONE` or `TOO_MANY`; and its errors.

    The best has the fewest errors, then the earliest last note, then the least shift.
    """
    (ways, paces, following), size = scratch, len(pattern[0])
    notes, most = music[4], settings[ERRORS]
    for field in range(FIELDS):
        ways[0, field] = 0
    ways[0, INDEX] = ways[0, PITCHED] = -1
    ways[0, ANCHOR] = UNSET if settings[TRANSPOSE] else 0
    paces[0, 0], paces[0, 1] = 0.0, np.inf
    best, least, old, count, level = NONE, 1 << 62, 0, 1, 1
    while old < count:
        if old == level:
            level = count
        following[0], wrong, strays = start, ways[old, WRONG], ways[old, STRAYS]
        for k in range(_successors(music, ways[old, AT], settings, following) if old else 1):
            # -1 takes the note as a stray. Else so many notes of the pattern are skipped.
            for skipped in range(-1 if old and wrong + strays < most else 0, most - wrong + 1):
                i, errors = ways[old, INDEX] + 1 + skipped, wrong + max(strays, skipped)
                if i >= size or errors > most:
                    break
                if count - level >= WIDEST or count == len(ways):
                    return TOO_MANY, 0
                way, pace = ways[count], paces[count]
                for field in range(PARENT):
                    way[field] = ways[old, field]
                way[AT], way[PARENT] = following[k], old
                pace[0], pace[1] = paces[old, 0], paces[old, 1]
                if skipped < 0:
                    way[STRAYS] += 1
                elif _take_note(music, pattern, settings, i, way, pace):
                    way[WRONG], errors = errors, errors + size - 1 - i
                else:
                    continue
                if _is_new(ways, paces, level, count):
                    rank = errors << 40 | np.int64(notes[way[AT]]) << 4 | way[SHIFT]
                    if skipped >= 0 and errors <= most and rank < least:
                        best, least, most = count, rank, errors
                    count += 1
        old += 1
    return best, most
