"""Plain text of note names, as in a query: `E5 D#5 [A3 C4]:2 r:1/2`.

Headings may stand above the notes.
"""

from __future__ import annotations

import functools
import math
import re
import unicodedata
from pathlib import Path

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.notes.words import ANY, WORD, Pitches, letters_to_pitches, plain_signs, read_word
from pcsearch.readers.files import read_text, text_to_lines
from pcsearch.readers.headers import to_reading
from pcsearch.readers.notation import check_letters
from pcsearch.readers.notation.timing import DEFAULT_TEMPO
from pcsearch.readers.reading import Reading

#: Quotation marks, and the mark that DOS ends a file with.
_SPACES = str.maketrans('"“”\x1a', "    ")
#: A note or a near miss, such as H or C#44; or notes run together, but not a word such as Cage.
_NEAR = re.compile(
    r"(?:(?i:[a-h][#♯♭♮bx𝄪𝄫]{0,2}-?\d*|r|rest|\[|\])"
    r"|(?:[A-G][#♯♭b]{0,2}+\d?)++|(?:[a-g][#♯♭]{0,2}\d?)++)(?::.*)?"
)
_COMMENT = re.compile(r"(?:^|\s)(?://|%).*|^\s*#.*|\s#\s.*")
_FIELD = re.compile(r"(?i)\s*(title|composer|year)\s*:(.*)")
#: Where names with no octave stay, however long a scale runs on.
_LOWEST, _MIDDLE, _HIGHEST = 24, 65, 107


def looks_like_notes(text: str) -> bool:
    """Whether nearly all the words are notes, as they are not in lyrics or a read-me."""
    shares = [_count_notes(words) for _, words in _split(text)[1]]
    notes, words = sum(count for count, _ in shares), sum(count for _, count in shares)
    return notes >= 3 and notes >= 0.8 * words


def read(path: Path) -> list[Reading]:
    text = read_text(path, limits.TEXT_BYTES)
    check_letters(text)
    header, lines = _split(text)
    return [to_reading(_lines_to_notes(lines), "names", header)]


def _split(text: str) -> tuple[dict[str, str], list[tuple[int, list[str]]]]:
    """The header, and the words of each line from the first that is mostly notes."""
    header: dict[str, str] = {}
    heading = ""
    lines: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text_to_lines(text), 1):
        if found := _FIELD.match(line):
            header[found[1].lower()] = found[2]
            continue
        line = unicodedata.normalize("NFC", _COMMENT.sub("", line))
        words = WORD.findall(plain_signs(line.translate(_SPACES)))
        if words and (lines or 2 * _count_notes(words[:100])[0] >= len(words[:100])):
            lines.append((number, words))
        elif words:
            heading = heading or line
    return {"title": heading} | header, lines


def _count_notes(words: list[str]) -> tuple[int, int]:
    """How many words are notes or near misses, out of how many."""
    return sum(bool(_NEAR.fullmatch(word)) for word in words), len(words)


@functools.lru_cache(4096)
def _read_word(word: str) -> tuple[Pitches, float | None]:
    names, beats = read_word(word, letters_to_pitches)
    if (ANY, False) in names:
        raise ValueError("A piece needs every note. Write one, or the rest r, in place of ?.")
    return names, None if math.isnan(beats) else beats


def _each_note(word: str) -> list[tuple[tuple[int, bool] | None, float | None]]:
    """A rest or a bracket has no name. Of notes run together, the last has the length."""
    names, beats = _read_word(word)
    return [*((name, None) for name in names[:-1]), (names[-1] if names else None, beats)]


def _lines_to_notes(lines: list[tuple[int, list[str]]]) -> Notes:
    rows: list[tuple[int, float, float]] = []
    chord: list[tuple[int, float | None]] | None = None
    now, before = 0.0, _MIDDLE
    for number, words in lines:
        try:
            events = [(word, *note) for word in words for note in _each_note(word)]
        except ValueError as error:
            raise ReadError(f"Line {number}: {str(error).rstrip('.')}.") from None
        for word, name, beats in events:
            if not name and (word[0] == "]") != (chord is not None):
                raise ReadError(f"Line {number}: write a chord as [C E G].")
            if name:
                before = _place(*name, before, upward=bool(chord))
            if word == "[":
                chord = []
            elif chord is not None and name:
                chord.append((before, beats))
            else:
                sounding = chord or ([(before, beats)] if name else [])
                beats = beats or min((own for _, own in sounding if own), default=1)
                rows += [(pitch, now, own or beats) for pitch, own in sounding]
                # The next chord is placed by this one's first note, or chords would climb.
                now, before, chord = now + beats, sounding[0][0] if sounding else before, None
    if chord is not None:
        raise ReadError("The last chord needs a closing ].")
    if not rows:
        raise ReadError("This text has no line of note names, such as C4 E4 G4 or C E G.")
    pitches, onsets, lengths = zip(*rows, strict=True)
    seconds = 60 / DEFAULT_TEMPO
    return Notes.of(
        pitches, [t * seconds for t in onsets], [t * seconds for t in lengths], notated=True
    )


def _place(pitch: int, has_octave: bool, before: int, *, upward: bool) -> int:
    """With no octave, a note is the nearest to the one before; in a chord, the next above it."""
    if has_octave:
        return pitch
    placed = before + ((pitch - before - 1) % 12 + 1 if upward else (pitch - before + 5) % 12 - 5)
    highest = 127 if upward else _HIGHEST
    return placed - 12 * (placed > highest) + 12 * (placed < _LOWEST)
