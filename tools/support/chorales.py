"""music21's Bach chorales, and its own search in them."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from music21 import corpus, note, search, stream

import pcsearch


def chorale_paths(every: int = 1) -> list[Path]:
    names = sorted(set(corpus.chorales.Iterator(returnType="filename")))
    paths = [corpus.getWork(name) for name in names[::every]]
    return [Path(min(path) if isinstance(path, list) else path) for path in paths]


@contextlib.contextmanager
def stored(paths: list[Path]) -> Iterator[pcsearch.Index]:
    with tempfile.TemporaryDirectory() as folder, pcsearch.Index(folder, create=True) as index:
        assert not index.add(*paths).failed
        yield index


def parts_of(score: stream.Score) -> list[list[note.Note]]:
    """Each part's notes, with no rests, and a tied note once."""
    return [
        [
            n
            for n in part.recurse().getElementsByClass(note.Note)
            if not n.tie or n.tie.type == "start"
        ]
        for part in score.parts
    ]


def as_stream(notes: list[note.Note]) -> stream.Stream:
    line = stream.Stream()
    for place, one in enumerate(notes):
        line.coreInsert(place, one, setActiveSite=False)
    line.coreElementsChanged()
    return line


def transpositions(names: str, shifts: range) -> list[list[note.Note]]:
    return [[note.Note(note.Note(n).pitch.midi + s) for n in names.split()] for s in shifts]


def _same_class(_, ours: note.Note, wanted: note.Note) -> bool | None:
    return None if ours.pitch.pitchClass == wanted.pitch.pitchClass else False


def music21_search(line: stream.Stream, patterns: list[list[note.Note]]) -> list[tuple]:
    """The notes of each match of any of the patterns, by pitch class, whatever the spelling."""
    found = []
    for pattern in patterns:
        searcher = search.StreamSearcher(line, pattern)
        searcher.algorithms = [_same_class]
        found += [match.els for match in searcher.run()]
    return found
