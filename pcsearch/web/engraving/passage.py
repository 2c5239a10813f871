"""A few bars of a stored score, shared out among staves and voices."""

from __future__ import annotations

import statistics
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.web.engraving.barring import Bar, Tone, notes_to_bars
from pcsearch.web.engraving.sheet import Chord, Head, Measure, Sheet, Voice
from pcsearch.web.engraving.spelling import Key, passage_key, spell

LEAST_BARS, MOST_BARS = 5, 8
SHOWN_STAVES = 4
_MIDDLE_C = 60
_HAND = 16  # semitones


def is_engravable(notes: Notes) -> bool:
    return notes.notated and notes.bar is not None and notes.beat is not None


def passage_to_sheet(
    notes: Notes, start: float, end: float, focus: int, least: int = LEAST_BARS
) -> Sheet:
    """The bars from `start` to `end`, in seconds. Of many parts, those nearest note `focus`'s."""
    around = notes_to_bars(notes, start) if is_engravable(notes) else []
    bars = [bar for bar in around if bar.tones[-1].onset >= start - 5e-4][:MOST_BARS]
    del bars[max(least, sum(bar.tones[0].onset < end for bar in bars)) :]
    if not bars:
        raise ReadError("That passage has no bars to engrave.")
    first = next(k for k, bar in enumerate(around) if bar is bars[0])
    near = [t for bar in around[max(0, first - 2) : first + len(bars) + 2] for t in bar.tones]
    key = passage_key(notes.pitch.tolist(), [tone.pitch for tone in near])
    staves = _staves([tone for bar in bars for tone in bar.tones], _for_two_hands(around), focus)
    pulse = _pulse(around)
    measures = []
    held: list[Tone] = []
    for bar in bars:
        # A piece that starts with an upbeat has no rests before it.
        begin = bar.tones[0].beat if bar.origin < -0.01 else Fraction(0)
        held = [tone for tone in held if bar.beat_at(tone.onset + tone.seconds) > 0]
        on = [[t for t in held + bar.tones if t.index in staff] for staff in staves]
        voices = [_voices(_chords(tones, bar, key), begin, bar.length) for tones in on]
        measures.append(Measure(bar.tones[0].bar, voices, pulse))
        held += bar.tones
    bass = [statistics.mean(staff.values()) < _MIDDLE_C - 0.5 for staff in staves]
    return Sheet(measures, bass, key.fifths)


def _for_two_hands(bars: list[Bar]) -> set[int]:
    """The parts that often start notes together that one hand could not reach."""
    chords: dict[int, dict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
    for tone in (tone for bar in bars for tone in bar.tones if tone.seconds):
        chords[tone.part][tone.onset].append(tone.pitch)
    wide = {
        part: sum(max(c) - min(c) > _HAND for c in own.values()) for part, own in chords.items()
    }
    return {part for part, own in chords.items() if len(chords) == 1 or wide[part] > len(own) / 25}


def _staves(tones: list[Tone], two_handed: set[int], focus: int) -> list[dict[int, int]]:
    """Each staff's notes, from index to pitch. A part for two hands takes two, if it is wide."""
    parts: dict[int, dict[int, int]] = defaultdict(dict)
    for tone in tones:
        parts[tone.part][tone.index] = tone.pitch
    staves = []
    for number, part in sorted(parts.items()):
        wide = min(part.values()) < _MIDDLE_C - 7 and max(part.values()) > _MIDDLE_C + 9
        if wide and number in two_handed:
            staves.append({k: pitch for k, pitch in part.items() if pitch >= _MIDDLE_C})
            staves.append({k: pitch for k, pitch in part.items() if pitch < _MIDDLE_C})
        else:
            staves.append(part)
    wanted = next((n for n, staff in enumerate(staves) if focus in staff), 0)
    first = max(0, min(wanted - 1, len(staves) - SHOWN_STAVES))
    return staves[first : first + SHOWN_STAVES]


def _pulse(bars: list[Bar]) -> Fraction:
    """A dotted quarter in compound time, and else a quarter."""
    length = statistics.mode(bar.length for bar in bars)
    beats = [tone.beat % 3 for bar in bars for tone in bar.tones]
    swings = 2 * beats.count(Fraction(3, 2)) > beats.count(Fraction(1)) + beats.count(Fraction(2))
    compound = length % Fraction(3, 2) == 0 and (length % 1 != 0 or swings)
    return Fraction(3, 2) if compound else Fraction(1)


def _chords(tones: list[Tone], bar: Bar, key: Key) -> list[Chord]:
    """Notes that start and end together, cut at the bar lines, in order and from the top."""
    heads: dict[tuple[Fraction, Fraction], list[Head]] = defaultdict(list)
    graces: dict[Fraction, list[Head]] = defaultdict(list)
    for tone in tones:
        back = tone.onset < bar.tones[0].onset
        start, end = Fraction(0) if back else tone.beat, bar.beat_at(tone.onset + tone.seconds)
        head = Head(tone.pitch, spell(tone.pitch, key), tone.index, back, end > bar.length)
        if end > start:
            heads[start, min(end, bar.length)].append(head)
        else:
            graces[start].append(head)
    order = sorted(heads, key=lambda span: (span[0], -heads[span][-1].pitch))
    return [Chord(a, b - a, tuple(heads[a, b]), tuple(graces.pop(a, ()))) for a, b in order]


def _voices(chords: list[Chord], begin: Fraction, end: Fraction) -> list[Voice]:
    """At most two, the upper first. A third voice joins a chord, or cuts a held note short."""
    voices: list[Voice] = [[], []]
    for chord in chords:
        free = [v for v in voices if not v or v[-1].start + v[-1].length <= chord.start]
        pitch = chord.heads[0].pitch
        voice = free[0] if free else min(voices, key=lambda v: abs(v[-1].heads[0].pitch - pitch))
        if not free:
            last = voice.pop()
            if last.start == chord.start:
                length = min(last.length, chord.length)
                chord = replace(last, length=length, heads=last.heads + chord.heads)
            else:
                heads = tuple(replace(head, tied_on=False) for head in last.heads)
                voice.append(replace(last, length=chord.start - last.start, heads=heads))
        voice.append(chord)
    used = [voice for voice in voices if voice]
    used.sort(key=lambda voice: -statistics.mean(chord.heads[-1].pitch for chord in voice))
    return [_with_rests(voice, begin, end) for voice in used or [[]]]


def _with_rests(voice: Voice, now: Fraction, end: Fraction) -> Voice:
    filled = []
    for chord in [*voice, Chord(end, Fraction(0))]:
        if chord.start > now:
            filled.append(Chord(now, chord.start - now))
        filled.append(chord)
        now = chord.start + chord.length
    return filled[:-1]
