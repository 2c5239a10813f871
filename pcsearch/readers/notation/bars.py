"""Music as it is printed. All times are in quarter notes."""

from __future__ import annotations

import enum
import re
from dataclasses import dataclass, field, replace

from pcsearch import limits
from pcsearch.errors import ReadError

CHORD_NOTES = 128
#: Times that differ by less are the same.
NOISE = 1e-6


class Join(enum.Enum):
    """Whether a note carries on an earlier one that is `tied`."""

    NEVER = enum.auto()
    #: The format marks only the start of a tie, which leads to the very next note.
    IF_NEXT = enum.auto()
    #: The end of the tie is marked, so there may be a gap, as in a written-out arpeggio.
    MARKED = enum.auto()


@dataclass(slots=True)
class Note:
    """`offset` is from the start of its `Bar`. Grace notes count from 1 up to their main note."""

    offset: float
    length: float
    pitch: int
    part: int = 0
    grace: int = 0
    tied: bool = False
    join: Join = Join.IF_NEXT


@dataclass(slots=True)
class Bar:
    """A bar; or, where a repeat or a section starts inside one, the piece of it from `beat` on."""

    number: int
    beat: float = 0
    length: float = 0
    notes: list[Note] = field(default_factory=list)
    #: Offsets, and the quarter notes a minute from there.
    tempos: list[tuple[float, float]] = field(default_factory=list)
    #: A repeat starts here.
    opens: bool = False
    #: A repeat ends here, and is played so many times in all.
    times: int = 0
    #: The passes on which this bar is played, if it is under a bracket.
    ending: frozenset[int] = frozenset()
    #: "segno" and "coda" stand at its start; "dacapo", "dalsegno", "tocoda" and "fine" at its end.
    signs: frozenset[str] = frozenset()
    #: By sign, its name, where a score has several: a jump leads to the sign of the same name.
    names: dict[str, str] = field(default_factory=dict)
    #: The repeats that a jump passes through are taken again if one of their bars says so.
    after_jump: bool = False
    #: Notes that are played only on some passes.
    occasional: list[tuple[frozenset[int], Note]] = field(default_factory=list)
    #: The name of the section that starts here.
    section: str = ""


START_SIGNS = frozenset({"segno", "coda"})


def cut_bar(bar: Bar, offset: float) -> tuple[Bar, Bar]:
    """A bar in two pieces. Each has the signs of its own end."""

    def later(note: Note) -> Note:
        return replace(note, offset=max(0, note.offset - offset))

    at = offset - NOISE
    first = replace(bar, length=offset, times=0, signs=bar.signs & START_SIGNS)
    first.notes = [note for note in bar.notes if note.offset < at]
    first.tempos = [(when, rate) for when, rate in bar.tempos if when < at]
    first.occasional = [(passes, note) for passes, note in bar.occasional if note.offset < at]
    second = replace(bar, beat=bar.beat + offset, length=bar.length - offset, opens=False)
    second.signs, second.section = bar.signs - START_SIGNS, ""
    second.notes = [later(note) for note in bar.notes if note.offset >= at]
    second.tempos = [(when - offset, rate) for when, rate in bar.tempos if when >= at]
    second.occasional = [(passes, later(n)) for passes, n in bar.occasional if n.offset >= at]
    return first, second


def digits_to_ending(text: str) -> frozenset[int]:
    """The passes of a bracket such as "1, 3" or "1-3"."""
    passes: set[int] = set()
    for first, last in re.findall(r"(\d{1,2})(?:-(\d{1,2}))?", text[:100]):
        passes.update(range(int(first), int(last or first) + 1))
    return frozenset(passes)


def check_notes(count: int) -> None:
    if count > limits.PIECE_NOTES:
        raise ReadError(
            f"With its repeats, the piece passes the limit of {limits.PIECE_NOTES:,} notes."
        )


def check_chord(count: int) -> None:
    if count > CHORD_NOTES:
        raise ReadError(f"A chord has more than {CHORD_NOTES} notes. Check that it is closed.")


def check_letters(text: str) -> None:
    """Refuse at once what would take long to parse only to pass the limit on notes."""
    if len(text) > limits.PIECE_NOTES:
        data = text.encode(errors="replace")
        if len(data) - len(data.translate(None, b"ABCDEFGabcdefg")) > limits.PIECE_NOTES:
            raise ReadError(f"The piece passes the limit of {limits.PIECE_NOTES:,} note letters.")


def check_bars(count: int) -> None:
    if count > limits.UNFOLDED_BARS:
        raise ReadError(
            f"With its repeats, the piece passes the limit of {limits.UNFOLDED_BARS:,} bars."
        )
