"""Finds the bars of a stored score again, from its notes' seconds, bar numbers and beats."""

from __future__ import annotations

import itertools
import math
import statistics
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from pcsearch.notes import Notes
from pcsearch.readers.notation.timing import DEFAULT_TEMPO

#: Notes that are looked at before and after the start of a passage.
_BEFORE, _AFTER = 300, 900
_LONGEST_BAR = 32
#: Grace notes start at most so many seconds before their beat.
_GRACE_SECONDS = 1.0


@dataclass
class Tone:
    """A note of a score. A grace note has the `onset` of its main note, and no `seconds`."""

    index: int
    pitch: int
    part: int
    onset: float
    seconds: float
    bar: int
    beat: Fraction


@dataclass
class Bar:
    """`origin` is the second of its bar line, and `pace` the seconds in a quarter note."""

    tones: list[Tone] = field(default_factory=list)
    origin: float = 0.0
    pace: float = 0.0
    length: Fraction = Fraction(0)

    def beat_at(self, seconds: float) -> Fraction:
        """Stored times are rounded, so this is a beat that a note has, or a simple fraction."""
        beat = (seconds - self.origin) / self.pace
        slack = 0.004 / self.pace + 0.01
        own = sorted({tone.beat.denominator for tone in self.tones})
        simple = (Fraction(round(beat * n), n) for n in (1, 2, 4, 3, 8, 6, *own, 16))
        choices = itertools.chain((tone.beat for tone in self.tones), simple)
        return next((b for b in choices if abs(b - beat) < slack), Fraction(round(beat * 4), 4))


def notes_to_bars(notes: Notes, start: float) -> list[Bar]:
    """The bars around a second, in playing order. Bars in which no note starts are left out."""
    bars: list[Bar] = []
    last = None
    for tone in _tones(notes, int(np.searchsorted(notes.onset, start))):
        if last is None or tone.bar != last.bar or tone.beat < last.beat:
            bars.append(Bar())
        bars[-1].tones.append(last := tone)
    for bar in bars:
        first = bar.tones[0]
        later = {tone.beat: tone.onset for tone in bar.tones if tone.beat > first.beat}
        slopes = [(onset - first.onset) / float(beat - first.beat) for beat, onset in later.items()]
        bar.pace = statistics.median_high(slopes[len(slopes) // 2 :] or [0.0])
    paces = [bar.pace for bar in bars if bar.pace > 0] or [60 / DEFAULT_TEMPO]
    for bar in bars:
        bar.pace = bar.pace if bar.pace > 0 else statistics.median(paces)
        bar.origin = bar.tones[0].onset - float(bar.tones[0].beat) * bar.pace
    for bar, following in itertools.pairwise(bars):
        _pass_on_graces(bar, following)
    for k, bar in enumerate(bars):
        if k + 1 < len(bars):
            spanned = max(1, bars[k + 1].tones[0].bar - bar.tones[0].bar)
            length = (bars[k + 1].origin - bar.origin) / spanned / bar.pace
            if length < bar.tones[-1].beat:  # a repeat leads from within the bar to an upbeat
                length = (bars[k + 1].tones[0].onset - bar.origin) / bar.pace
        else:
            length = max(t.onset + t.seconds - bar.origin for t in bar.tones) / bar.pace
        least = Fraction(math.floor(bar.tones[-1].beat * 4) + 1, 4)
        bar.length = max(least, Fraction(round(min(length, _LONGEST_BAR) * 4), 4))
    return bars


def _pass_on_graces(bar: Bar, following: Bar) -> None:
    """Grace notes that end a bar have the beat of its last line. They lead to the next note."""
    main = following.tones[0]
    while len(bar.tones) > 1:
        tone = bar.tones[-1]
        due = bar.origin + float(tone.beat) * bar.pace
        if (
            tone.beat == bar.tones[0].beat
            or abs(due - main.onset) > 0.02
            or tone.onset > due - 0.004
        ):
            return
        bar.tones.pop()
        moved = replace(tone, onset=main.onset, seconds=0.0, bar=main.bar, beat=main.beat)
        following.tones.insert(0, moved)


def _tones(notes: Notes, middle: int) -> list[Tone]:
    assert notes.bar is not None and notes.beat is not None
    first = max(0, middle - _BEFORE)
    part = np.zeros(len(notes), int) if notes.part is None else notes.part
    columns = (notes.pitch, part, notes.onset, notes.duration, notes.bar, notes.beat)
    rows = zip(*(column[first : middle + _AFTER].tolist() for column in columns), strict=True)
    tones = [
        Tone(index, pitch, part, onset, seconds, bar, Fraction(beat).limit_denominator(96))
        for index, (pitch, part, onset, seconds, bar, beat) in enumerate(rows, first)
        if 0 <= beat < 8 * _LONGEST_BAR
    ]
    main: dict[tuple[int, Fraction], float] = {}
    for tone in reversed(tones):
        onset = main.get((tone.bar, tone.beat), math.inf)
        if 0 < onset - tone.onset < min(_GRACE_SECONDS, 12 * tone.seconds):
            tone.onset, tone.seconds = onset, max(0.0, tone.onset + tone.seconds - onset - 0.002)
        else:
            main[tone.bar, tone.beat] = tone.onset
    return sorted(tones, key=lambda tone: (tone.onset, tone.bar, tone.beat))
