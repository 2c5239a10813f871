"""A chant, note by note. It has no rhythm, so each note is one beat."""

from __future__ import annotations

from dataclasses import dataclass, field

from pcsearch.readers.notation.bars import Bar, Note, check_bars, check_notes
from pcsearch.readers.notation.spelling import letter_to_pitch

#: Steps count the white keys from C0.
MIDDLE_C = 28


@dataclass
class Chant:
    bars: list[Bar] = field(default_factory=lambda: [Bar(1)])
    #: Semitones, by step.
    accidentals: dict[int, int] = field(default_factory=dict)
    count: int = 0

    def add(self, step: int, *, b_flat: bool = False) -> None:
        letter, bar = "CDEFGAB"[step % 7], self.bars[-1]
        alter = self.accidentals.get(step, -(b_flat and letter == "B"))
        bar.notes.append(Note(bar.length, 1, letter_to_pitch(letter, step // 7) + alter))
        bar.length += 1
        self.count += 1
        check_notes(self.count)

    def bar_line(self) -> None:
        if self.bars[-1].notes:
            self.bars.append(Bar(len(self.bars) + 1))
            check_bars(len(self.bars))
