"""Occurrences and counts as people read them, and the commands that ask for them."""

from __future__ import annotations

import itertools
import re
import shutil
import sys
from typing import TYPE_CHECKING

from pcsearch.notes.display import counted, printable, seconds_to_clock
from pcsearch.patterns.occurrences import Occurrences
from pcsearch.patterns.records import PatternOccurrence
from pcsearch.patterns.tables import HEADINGS, Table, occurrence_to_cells
from pcsearch.repl.terminal import say, tell
from pcsearch.runtime.threads import Cancel

if TYPE_CHECKING:
    from pcsearch.repl.session import Session

_PAGE = 20
_BY = re.compile(r'(?:^|\s)by=("[^"]*"|\S+)')


def print_occurrences(found: Occurrences) -> None:
    """Each as it comes, and then how many."""
    count, pieces, last = 0, 0, None
    for one in found:
        _print_occurrence(one, first=not count)
        count, pieces, last = count + 1, pieces + (one.id != last), one.id
    _remark(f"{counted(count, 'occurrence')} in {counted(pieces, 'piece')}. {found.reading}")


def print_counts(counts: Table, reading: str) -> None:
    if sys.stdout.isatty():
        print(counts)
    else:
        for row in itertools.chain([tuple(counts.columns)], counts.rows()):
            say(*("" if cell is None else cell for cell in row))
    _remark(reading)


def _print_occurrence(one: PatternOccurrence, first: bool) -> None:
    from rich.cells import set_cell_size

    if not sys.stdout.isatty():
        say(*occurrence_to_cells(one))
        return
    width = min(max(shutil.get_terminal_size().columns - 62, 16), 60)
    for number, title, *rest in [HEADINGS] * first + [occurrence_to_cells(one)]:
        title = set_cell_size(printable(title), width)
        print("{:>6}  {}  {:>7} {:>7} {:>4} {:>5}  {}".format(number, title, *rest))


def _remark(text: str) -> None:
    if sys.stdout.isatty():
        tell(text, "dim")
    else:
        say(f"# {text}")


def find(session: Session, words: str) -> None:
    """At the prompt, the first few. Piped, all."""
    if not sys.stdout.isatty():
        print_occurrences(session.store.find(words))
        return

    def work(cancel: Cancel) -> tuple[list[PatternOccurrence], str]:
        found = session.store.find(words, cancel=cancel)
        return list(itertools.islice(found, _PAGE)), f"{found.summary()} {found.reading}"

    session.wait_until_warm()
    page, summary = session.run("Finding", work)
    for k, one in enumerate(page):
        _print_occurrence(one, first=not k)
    _remark(summary + " `pcsearch find` lists them all." * (len(page) == _PAGE))


def count(session: Session, words: str) -> None:
    fields = [name.strip('"') for name in _BY.findall(words)]
    pattern = _BY.sub(lambda found: " " * len(found[0]), words)

    def work(cancel: Cancel) -> tuple[Table, str]:
        found = session.store.find(pattern, cancel=cancel)
        return found.count(*fields), found.reading

    session.wait_until_warm()
    print_counts(*session.run("Counting", work))


def themes(session: Session, words: str) -> None:
    from pcsearch.repl.hits import choose

    hit, _ = choose(session, words)
    found = session.run("Finding", lambda _: session.store.themes(hit.id))
    for theme in found:
        say(seconds_to_clock(theme.start), counted(len(theme.starts), "time"), theme.query)
    _remark(f"{counted(len(found), 'theme')} of {hit.title}.")
