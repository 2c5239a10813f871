"""Queries to try, made from the collection itself."""

from __future__ import annotations

from pcsearch.demo import Example
from pcsearch.errors import PcsearchError
from pcsearch.index import Index
from pcsearch.notes import Notes, notes_to_chords
from pcsearch.notes.names import pitch_to_name
from pcsearch.query import quote
from pcsearch.runtime.threads import Cancel
from pcsearch.web.engraving.spelling import find_key

_SHOWN, _TRIED = 4, 8
_NOTES = 14


def find_examples(index: Index, cancel: Cancel = None) -> list[Example]:
    """The openings of a few pieces that find them, and a filter."""
    count, found = len(index), dict[str, Example]()
    for start in sorted({count * k // _TRIED for k in range(_TRIED)}):
        for piece in index.browse(start=start, limit=1).pieces:
            try:
                query = _opening(index.notes(piece.id))
                hits = index.search(f"{query} top=1", cancel=cancel)
            except PcsearchError:  # it has just been removed, or has no line to speak of
                continue
            if hits.convincing and hits[0].title == piece.title:
                found[piece.title] = Example(query, piece.title, piece.title)
        if len(found) == _SHOWN:
            break
    filters = [f"composer:{quote(name)}" for name in index.field_values("composer")[:1]]
    return [*found.values(), *(Example(q, "A filter alone lists pieces", "") for q in filters)]


def _opening(notes: Notes) -> str:
    """The top notes of the first chords, but for those that lie under a note that still sounds."""
    notes = notes[: 40 * _NOTES]
    chords = notes_to_chords(notes)
    tops = {chord: k for k, chord in enumerate(chords.tolist())}.values()
    line: list[int] = []
    until = 0.0
    for k in tops:
        if not line or notes.pitch[k] > line[-1] - 5 or notes.onset[k] > until - 0.1:
            line.append(int(notes.pitch[k]))
            until = notes.onset[k] + notes.duration[k]
    flats = find_key(line).fifths < 0
    return " ".join(pitch_to_name(pitch, False, flats=flats) for pitch in line[:_NOTES])
