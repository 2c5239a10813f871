"""Music laid out for printing. Times are quarter notes from the bar line."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Head:
    """`index` is the note's place in its piece or query. With no `spelling`, it is a cross."""

    pitch: int
    spelling: int | None
    index: int
    tied_back: bool = False
    tied_on: bool = False


@dataclass(frozen=True)
class Chord:
    """A rest if it has no heads. One that is not `timed` has no stem."""

    start: Fraction
    length: Fraction
    heads: tuple[Head, ...] = ()
    graces: tuple[Head, ...] = ()
    timed: bool = True


Voice = list[Chord]


@dataclass(frozen=True)
class Measure:
    """Each staff has one or two voices. A beam stays within one `pulse`."""

    number: int | None
    staves: list[list[Voice]]
    pulse: Fraction = Fraction(1)


@dataclass(frozen=True)
class Sheet:
    """`bass` says which staves have the bass clef. `fifths` is the key signature."""

    measures: list[Measure]
    bass: list[bool]
    fifths: int = 0
