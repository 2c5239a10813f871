"""The REPL's help."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pcsearch.errors import QueryError
from pcsearch.query import FORMS, NOTATIONS, OPTIONS
from pcsearch.repl.terminal import console, tell

if TYPE_CHECKING:
    from pcsearch.demo import Example

Rows = Sequence[tuple[str, str]]

_FIRST: Rows = (
    ("E D# E D# E B D C A", "A tune, in any key"),
    ("G4:1 G4:1 G4:1 Eb4:4", "With octaves, and lengths in beats"),
    ("chopin nocturne", "Words of a title, a name or a path"),
    ("C D E C composer:bach", "With a filter"),
    ('file:"clip.mp3"', "A recording or a score"),
)

#: Each topic's examples, with what they mean.
TOPICS: dict[str, Rows] = {
    "notes": (
        ("C G A C G# B D", "Notes are A to G, in either case, with # or b."),
        ("E5 D#5 E5", "An octave is optional. Middle C is C4."),
        ("C4:1/2 Eb4:0.25 r:1 G4:2", "So is a length in beats. r is a rest."),
        ("[F A C] [G B D]", "Chords."),
        ("C D ? F G", "? is any one note."),
        *(
            (it.example.strip('"'), it.help)
            for name, it in NOTATIONS.items()
            if it.guess and name != "letters"
        ),
    ),
    "words": (
        ("fur elise", "Titles, fields and paths. Order, case, accents and slips do not matter."),
        ("chopin Bb G F G F Eb", "Beside notes, words say where to look first."),
        ("nocturne -chopin", "A minus leaves out the pieces with a word."),
    ),
    "forms": [(f"{name}:{example}", about) for name, (example, about) in FORMS.items()],
    "filters": (
        ("composer:bach", "Any field of the store. Tab offers fields and values."),
        ('title:"cello suite"', "Several words."),
        ("composer:bach|handel", "Either."),
        ("-composer:liszt", "All but these."),
        ("year:1900..1950", "A range."),
        ("path:*/live/*", "* stands for any text."),
        ("kind:audio", "audio, midi or score. Filters alone list pieces."),
    ),
    "options": [(f"{name}={option.values[0]}", option.help) for name, option in OPTIONS.items()],
}


def print_help(topic: str, commands: Rows, examples: Sequence[Example]) -> None:
    if not topic:
        tell("Type a query and press Enter:")
        print_rows([(example.query, example.about) for example in examples[:4]] or _FIRST)
        tell("Then use a command. A number alone shows that hit.")
        print_rows(commands)
        tell("Tab completes. Up and Ctrl-R recall. Ctrl-C cancels.", "dim")
        return
    every = [*commands, *(row for rows in TOPICS.values() for row in rows)]
    starts = tuple(f"{topic}{sign}" for sign in " =:")
    rows = TOPICS.get(topic) or [row for row in every if row[0].lstrip("/").startswith(starts)]
    if not rows:
        raise QueryError(f"There is no help on that. The topics are {', '.join(TOPICS)}.")
    print_rows(rows)


def print_rows(rows: Rows) -> None:
    from rich.table import Table
    from rich.text import Text

    shown = console()
    table = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    table.add_column(style="cyan", overflow="fold", max_width=max(10, shown.width * 3 // 5))
    table.add_column(overflow="fold")
    for typed, about in rows:
        table.add_row(Text(typed), Text(about))
    shown.print(table)
