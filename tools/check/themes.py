"""How often one of a piece's first five own themes overlaps a labelled theme.

    python -m tools.check.themes DATA

The themes are those of the task `themes-rhythm`, and their places in the recordings are
model-labelled, by `tools.fit.theme_labels`. An own theme overlaps one if its first statement shares
time with it; the stricter figures ask for four shared notes. Nothing in
`patterns/themes.py` was fitted on them.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from pcsearch.patterns.themes import notes_to_themes
from pcsearch.query import parse
from pcsearch.readers import read
from tools.fit.theme_labels import find_theme
from tools.support.tasks import read_task


def labelled(data: Path) -> list[tuple]:
    """For each piece: its notes, and its themes' notes."""
    cases = defaultdict(list)
    for case in read_task(data, "themes-rhythm"):
        for name in case["relevant"]:
            cases[name].append(case)
    pieces = []
    for name, own in cases.items():
        notes, places = read(data / name)[0].notes, []
        for pattern in (parse(case["query"]).pattern for case in own):
            beats = np.append(0, np.cumsum(pattern.gap[:-1]))
            places += [path[:, 0] for path in find_theme(pattern.pitch, beats, notes)]
        pieces.append((notes, places))
    return pieces


def overlaps(notes, places) -> list[bool]:
    themes = notes_to_themes(notes, 5)
    spans = [(notes.onset[place[0]], notes.onset[place[-1]]) for place in places]
    in_time = [any(t.start < end and start < t.end for start, end in spans) for t in themes]
    in_notes = [any(np.isin(t.notes, place).sum() >= 4 for place in places) for t in themes]
    return [any(in_time), any(in_notes), any(in_notes[:1])]


def main(data: Path) -> None:
    rows = [overlaps(*piece) for piece in labelled(data)]
    in_time, in_notes, first = np.mean(rows, axis=0)
    print(f"{len(rows)} pieces. One of five overlaps in time: {in_time:.2f}")
    print(f"One of five shares four notes: {in_notes:.2f}. The first does: {first:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
