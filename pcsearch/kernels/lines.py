"""The lines in which exact patterns are sought, and shuffled copies of them.

A piece's lines lie one after another in two arrays. `notes` holds indices of the piece's notes,
and -1 after each line. `steps` holds the semitones up from the note before, modulo 12; or, where a
line keeps whole chords, 1 for a chord's first note and 0 for its others.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from pcsearch.kernels.jit import array_at, inline, kernel
from pcsearch.kernels.voices import note_pitch, starts_chord

#: A row of a table of pieces: addresses, but for `NOTE_COUNT`, `SIZE` and `NOTATED`. Where the
#: first three are not the piece's own notes, `ORIGIN` gives the note that each stands for.
WORDS, ONSETS, DURATIONS, NOTE_COUNT, STEPS, NOTES, SIZE, ORIGIN, MARKS, NOTATED = range(10)
COLUMNS = 10
TOP, BASS, WHOLE = 1, 2, 4  # what is drawn from each part
NO_STEP = 255
PADDING = 96  # of `steps`, for vector loads
COVER_MILLISECONDS = 200
LEGATO = 2  # semitones: in a performance, notes so near overlap and are still one line
KIND_BITS = 0xFF  # of a word that stands for a chord
_MIDDLE = 12 * 2700  # of a shuffled line's pitches, which wander over 16 bits


@inline
def covers(end: Any, onset: Any, duration: Any) -> Any:
    """Whether a note that is held until `end` sounds past a later one's middle, or well into it."""
    return 2 * (end - np.int64(onset)) > min(np.int64(duration), 2 * COVER_MILLISECONDS)


@inline
def sounds_of(piece: np.ndarray) -> Any:
    """The words, onsets and durations of a row of a table."""
    count = piece[NOTE_COUNT]
    return (
        array_at(piece[WORDS], count, np.uint64),
        array_at(piece[ONSETS], count, np.uint32),
        array_at(piece[DURATIONS], count, np.uint16),
    )


@inline
def lines_of(piece: np.ndarray) -> Any:
    size = piece[SIZE]
    return array_at(piece[STEPS], size + PADDING, np.uint8), array_at(piece[NOTES], size, np.int32)


@inline
def _outer_line(sounds: Any, outer: Any, side: int, legato: int, lines: Any, size: int) -> int:
    """Append those of the chords' outer notes that the line's last note does not cover.

    A note covers none within `legato` semitones of it.
    """
    (words, onsets, durations), (steps, notes) = sounds, lines
    last, end, first = 0, np.int64(0), size
    for note in outer:
        pitch = note_pitch(words[note])
        hidden = (side * (last - pitch) > legato) & covers(end, onsets[note], durations[note])
        steps[size], notes[size] = np.uint32(pitch + 132 - last) % np.uint32(12), note
        size += not hidden
        last = last if hidden else pitch
        end = end if hidden else np.int64(onsets[note]) + np.int64(durations[note])
    steps[first], steps[size], notes[size] = NO_STEP, NO_STEP, -1
    return size + 1


@kernel
def draw_lines(piece: np.ndarray, order: np.ndarray, bounds: np.ndarray, drawn: int) -> Any:
    """`steps` and `notes`. Each part is the notes `order[bounds[k] : bounds[k + 1]]`."""
    sounds = sounds_of(piece)
    words, room = sounds[0], 2 * (len(order) + len(bounds))
    steps, notes = np.full(room + PADDING, NO_STEP, np.uint8), np.empty(room, np.int32)
    chord, number = np.empty(len(words), np.int32), 0
    for n in range(len(words)):
        number += starts_chord(words[n])
        chord[n] = number
    lowest, highest = np.empty(len(words) + 1, np.int32), np.empty(len(words), np.int32)
    size, legato = 0, 0 if piece[NOTATED] else LEGATO
    for k in range(len(bounds) - 1):
        part, count, previous = order[bounds[k] : bounds[k + 1]], 0, chord[0] - 1
        for note in part:
            is_new, previous = chord[note] != previous, chord[note]
            lowest[count] = note
            count += is_new
            highest[count - 1] = note
            if drawn == WHOLE:
                steps[size], notes[size], size = is_new, note, size + 1
        if drawn == WHOLE:
            notes[size], size = -1, size + 1
        before = size
        if drawn & TOP:
            size = _outer_line(sounds, highest[:count], 1, legato, (steps, notes), size)
        if drawn & BASS:
            middle, size = (
                size,
                _outer_line(sounds, lowest[:count], -1, legato, (steps, notes), size),
            )
            if middle - before == size - middle == len(part) + 1:
                size = middle  # the part is one line
    steps[size : size + PADDING] = NO_STEP
    return steps[: size + PADDING].copy(), notes[:size].copy()


@kernel
def shuffle_lines(piece: np.ndarray, whole: bool, rounds: int, seed: np.uint64) -> Any:
    """Copies of a piece's lines, in each of which the notes, or the whole chords, change places.

    Each takes along its length, and the interval and the time to the next. Gives the copies' words,
    onsets, durations, steps and notes; their pitches take 16 bits.
    """
    (words, onsets, durations), (steps, notes) = sounds_of(piece), lines_of(piece)
    total = rounds * len(notes)
    new_words, new_onsets = np.zeros(total, np.uint64), np.zeros(total, np.uint32)
    new_durations, new_notes = np.zeros(total, np.uint16), np.full(total, -1, np.int32)
    new_steps = np.full(total + PADDING, NO_STEP, np.uint8)
    starts, order = np.empty(len(notes), np.int64), np.empty(len(notes), np.int64)
    state, size, count = seed, 0, 0
    for _ in range(rounds):
        for at in range(len(notes)):
            if notes[at] >= 0:
                starts[count], order[count] = at, count
                count += not whole or steps[at] == 1
                continue
            starts[count] = at
            for k in range(count - 2, 0, -1):  # the last has no next, and stays
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = np.int64(state >> np.uint64(33)) * (k + 1) >> 31
                order[k], order[other] = order[other], order[k]
            pitch, time, step = _MIDDLE, np.int64(100), NO_STEP
            for k in order[:count]:
                top = notes[starts[k + 1] - 1]
                for j in range(starts[k], starts[k + 1]):
                    note = notes[j]
                    own = pitch + note_pitch(words[note]) - note_pitch(words[top])
                    new_words[size] = own << 48 | np.int64(words[note]) & KIND_BITS
                    new_onsets[size] = time + np.int64(onsets[note]) - np.int64(onsets[top])
                    new_durations[size], new_notes[size] = durations[note], size
                    new_steps[size], size = steps[j] if whole else step, size + 1
                if k < count - 1:
                    following = notes[starts[k + 2] - 1]
                    leap = note_pitch(words[following]) - note_pitch(words[top])
                    pitch, step = pitch + leap, leap % 12
                    time += np.int64(onsets[following]) - np.int64(onsets[top])
            size, count = size + 1, 0
    return new_words, new_onsets, new_durations, new_steps, new_notes


@kernel
def pitches(piece: np.ndarray, notes: np.ndarray) -> np.ndarray:
    words, found = sounds_of(piece)[0], np.empty(len(notes), np.int64)
    for k in range(len(notes)):
        found[k] = note_pitch(words[notes[k]])
    return found
