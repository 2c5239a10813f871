"""A small collection of public-domain music, and queries to try on it."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

TUNES = Path(__file__).with_name("tunes.abc")


class Example(NamedTuple):
    """A query, what it shows, and the title that it should find."""

    query: str
    about: str
    title: str


EXAMPLES = (
    Example("E D# E D# E B D C A", "Type a few notes", "Für Elise"),
    Example("E E F G G F E D C C D E", "Any key will do", "Ode to Joy"),
    Example(
        "G4:3/4 G4:1/4 A4:1 G4:1 C5:1 B4:2 G4:3/4 G4:1/4 A4:1 G4:1 D5:1 C5:2",
        "Octaves and lengths help",
        "Happy Birthday",
    ),
    Example("D G A B C D G G E C ? E F# G", "? is a note you forget", "Minuet in G"),
    Example("D A B F# G D G A D A B F#", "A bass line is found too", "Canon in D"),
    Example('solfege:"do re mi do do re mi do mi fa sol"', "Solfège", "Frère Jacques"),
    Example('degrees:"1 1 5 5 6 6 5 4 4 3 3"', "Scale degrees", "Twinkle, Twinkle, Little Star"),
    Example('abc:"A c2d e>^fe d2B G>AB"', "ABC notation", "Greensleeves"),
    Example("G G G Eb F F F D composer:beethoven", "A filter narrows the search", "Symphony No. 5"),
    Example("composer:dvorak", "A filter alone lists pieces", "Largo from the New World Symphony"),
)
