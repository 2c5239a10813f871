"""What the score readers share. Each parses its format into `Bar`s; the rest happens here."""

from pcsearch.readers.notation.bars import (
    NOISE,
    START_SIGNS,
    Bar,
    Join,
    Note,
    check_bars,
    check_chord,
    check_letters,
    check_notes,
    cut_bar,
    digits_to_ending,
)
from pcsearch.readers.notation.repeats import unfold, unfold_sections
from pcsearch.readers.notation.spelling import fifths_to_key, letter_to_pitch
from pcsearch.readers.notation.timing import bars_to_notes

__all__ = [
    "NOISE",
    "START_SIGNS",
    "Bar",
    "Join",
    "Note",
    "bars_to_notes",
    "check_bars",
    "check_chord",
    "check_letters",
    "check_notes",
    "cut_bar",
    "digits_to_ending",
    "fifths_to_key",
    "letter_to_pitch",
    "unfold",
    "unfold_sections",
]
