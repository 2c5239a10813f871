"""One voice of an ABC tune, built up as its notes and bar lines are met."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass, field

from pcsearch.errors import ReadError
from pcsearch.readers.abc.fields import ACCIDENTALS
from pcsearch.readers.notation import (
    NOISE,
    START_SIGNS,
    Bar,
    Note,
    check_bars,
    check_chord,
    digits_to_ending,
    fifths_to_key,
    letter_to_pitch,
)


@dataclass
class Voice:
    part: int = 0
    key: dict[str, int] = field(default_factory=lambda: fifths_to_key(0))
    meter: tuple[int, int] | None = None
    unit: float = 0.5
    #: How far an accidental reaches in its bar: to the "pitch" in any octave, its "octave", "not".
    propagate: str = "pitch"
    #: Semitones from written to sounding, by what asked for them.
    shifts: dict[str, int] = field(default_factory=dict)
    drums: bool = False
    bars: list[Bar] = field(default_factory=lambda: [Bar(1)])
    now: float = 0
    accidentals: dict[int, int] = field(default_factory=dict)
    #: The last note, chord or rest: each note with its pitch before accidentals, and the length.
    last: list[tuple[int, Note]] = field(default_factory=list)
    last_length: float = 0
    broken: float = 1
    tuplet: float = 1
    tuplet_left: int = 0
    graces: int = 0
    #: The notes of the chord that is being read, and the length of its first.
    chord: list[tuple[int, Note]] | None = None
    chord_length: float = 0
    in_grace: bool = False
    #: Whether a repeat is open; if not, the bar after the last double bar, where one would start.
    in_repeat: bool = False
    strain: Bar | None = None
    #: Signs such as "segno" that wait for their note, and a bar that a Fine's note has ended.
    signs: frozenset[str] = frozenset()
    finished: Bar | None = None
    #: For each coda sign, the bar that a jump from it would leave.
    coda_exits: list[Bar] = field(default_factory=list)

    def fork(self, part: int) -> Voice:
        """A new voice with the settings of this one."""
        settings = (self.key, self.meter, self.unit, self.propagate, dict(self.shifts))
        return Voice(part, *settings)

    @property
    def bar_length(self) -> float:
        return 4 * self.meter[0] / self.meter[1] if self.meter else 0

    def add_note(self, accidental: str, letter: str, octaves: str, units: float) -> None:
        if (self.signs or self.finished) and not self.chord:
            self._place_signs()
        octave = 4 + letter.islower() + octaves.count("'") - octaves.count(",")
        natural = letter_to_pitch(letter.upper(), octave)
        reach = natural if self.propagate == "octave" else natural % 12
        if accidental and self.propagate != "not":
            self.accidentals[reach] = ACCIDENTALS[accidental]
        alter = ACCIDENTALS.get(accidental, self.accidentals.get(reach, self.key[letter.upper()]))
        pitch = natural + alter + sum(self.shifts.values())
        for before, held in () if accidental else self.last:
            if held.tied and before == natural:  # a tie carries its accidental over the bar line
                pitch = held.pitch
        note = Note(self.now, units * self.unit, pitch, self.part)
        if not self.drums:
            self.bars[-1].notes.append(note)
        if self.in_grace:
            self.graces += not self.chord
            note.length, note.grace = 0, self.graces
        if self.chord is not None:
            self.chord_length = self.chord_length if self.chord else note.length
            self.chord.append((natural, note))
            check_chord(len(self.chord))
        elif not self.in_grace:
            self.advance([(natural, note)], note.length)

    def close_chord(self, units: float) -> None:
        chord, self.chord = self.chord, None
        if chord and not self.in_grace:
            self.advance(chord, self.chord_length, units)

    def advance(self, notes: list[tuple[int, Note]], length: float, scale: float = 1) -> None:
        """Move past a note, a chord or a rest."""
        scale *= self.broken * (self.tuplet if self.tuplet_left > 0 else 1)
        for _, note in notes:
            note.length *= scale
        self.last, self.last_length = notes, length * scale
        self.now += self.last_length
        self.broken, self.graces, self.tuplet_left = 1, 0, self.tuplet_left - 1

    def tie(self) -> None:
        for _, note in self.chord[-1:] if self.chord else () if self.in_grace else self.last:
            note.tied = True

    def break_rhythm(self, signs: str) -> None:
        if self.broken != 1:  # more signs than the three that ABC has
            return
        short = 0.5 ** len(signs)
        before, self.broken = (2 - short, short) if signs[0] == ">" else (short, 2 - short)
        if self.now:
            self.now += self.last_length * (before - 1)
            self.last_length *= before
            for _, note in self.last:
                note.length *= before

    def start_tuplet(self, text: str) -> None:
        count, time, span = (int(number or 0) for number in [*text.split(":"), "", ""][:3])
        if not count:
            raise ReadError(f"({text} is not a tuplet.")
        compound = self.meter and self.meter[0] in (6, 9, 12)
        time = time or (3 if count in (2, 4, 8) or (compound and count not in (3, 6)) else 2)
        self.tuplet, self.tuplet_left = time / count, span or count

    def rest(self, length: float) -> None:
        self._place_signs()
        self.advance([], length)

    def rest_bars(self, count: int) -> None:
        self.rest(count * (self.bar_length or 4))

    def overlay(self) -> None:
        self.bars[-1].length = max(self.bars[-1].length, self.now)
        self.now, self.last = 0, []

    def split(self) -> Bar:
        """The bar that starts now, as a continuation of the last."""
        bar = self.bars[-1]
        bar.length, self.now = max(bar.length, self.now), 0
        if bar.length:
            check_bars(len(self.bars))
            self.bars.append(Bar(bar.number, bar.beat + bar.length, ending=bar.ending))
        return self.bars[-1]

    def bar_line(self, line: str, ending: str) -> None:
        self.close_chord(1)
        self.end_line()
        self.accidentals, self.in_grace, self.finished = {}, False, None
        before, bar = self.bars[-1], self.split()
        if bar is not before:
            self._number(before, bar, plain=line == "|" and not ending)
        if line.startswith(":") and line != ":" and len(self.bars) > 1:
            self.bars[-2].times = 2 if line == "::" else len(line) - len(line.lstrip(":")) + 1
            if not ending and 1 not in self.bars[-2].ending:
                self._close_last_ending(spare=1)
            if self.strain and self.strain is not bar and not self.in_repeat:
                self.strain.opens = True
            self.in_repeat, self.strain = False, None
        elif line in ("||", "|]", "[|") and not ending and bar is not before:
            self.strain = bar
        if line.endswith(":") and (line != ":" or bar is before):
            bar.opens = self.in_repeat = True
        if ending:
            if 1 in digits_to_ending(ending):
                self._close_last_ending()
            bar.ending = digits_to_ending(ending)
        elif line not in ("|", ":"):
            bar.ending = frozenset()

    def _number(self, before: Bar, bar: Bar, *, plain: bool) -> None:
        """An upbeat is bar 0, and a repeat sign inside a bar does not start another."""
        short = bar.beat < self.bar_length - NOISE
        if short and len(self.bars) == 2:
            before.number = 0
        elif short and not plain and not before.ending:
            return
        elif before.beat and bar.beat > self.bar_length + NOISE:
            before.number, before.beat = before.number + 1, 0  # the short bar was never completed
        whole = round(before.length / self.bar_length) if self.bar_length else 1
        bar.number, bar.beat = before.number + (1 if before.notes else max(1, whole)), 0

    def _close_last_ending(self, spare: int = 0) -> None:
        """A last ending that no double bar closed, and that runs on for more than `spare` bars, is
        as long as the ending before it."""
        runs = itertools.groupby(itertools.islice(reversed(self.bars), 1, None), lambda b: b.ending)
        ending, bars = next(runs, (None, iter(())))
        if not ending:
            return
        last = list(bars)
        ending, bars = next(runs, (None, iter(())))
        length = len(list(bars)) if ending else 1
        if len(last) > length + spare:
            for bar in last[:-length]:
                bar.ending = frozenset()

    def sign(self, name: str) -> None:
        if name == "coda":
            self.coda_exits.append(self.bars[-1])
        self.signs |= {name}

    def _place_signs(self) -> None:
        """Before a note or a rest: a segno or coda starts at it, and a Fine ends with it."""
        ended = self.finished is self.bars[-1] and not self.in_grace
        if self.now and (ended or self.signs & START_SIGNS):
            self.split()
        self.bars[-1].signs |= self.signs
        if "fine" in self.signs:
            self.finished = self.bars[-1]
        elif self.finished is not self.bars[-1]:
            self.finished = None
        self.signs = frozenset()

    def end_line(self) -> None:
        """A sign that ends a bar has no note if it stands beside the bar line, on either side."""
        if self.signs:
            bar = self.bars[-2 if not self.now and len(self.bars) > 1 else -1]
            bar.signs |= self.signs - START_SIGNS
            self.signs &= START_SIGNS

    def set_clef(self, text: str) -> None:
        """What `K:` and `V:` say about how the voice sounds."""
        text = re.sub(r'"[^"]*"', "", text)
        if found := re.search(r"\b(?:transpose|t)=([-+]?\d{1,2})", text):
            self.shifts["transpose"] = int(found[1])
        if found := re.search(r"\boctave=([-+]?\d)", text):
            self.shifts["octave"] = 12 * int(found[1])
        if found := re.search(r"\b(treble|bass|alto|tenor|perc|clef=[GFC])\d?([-+]8)?", text):
            self.shifts["clef"] = {None: 0, "+8": 12, "-8": -12}[found[2]]
            self.drums = found[1] == "perc"
