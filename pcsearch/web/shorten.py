"""A typed query without its last note, in whichever notation it is written."""

from __future__ import annotations

import contextlib
import itertools
import re

from pcsearch.errors import QueryError
from pcsearch.query import NOTATIONS, parse, tokens

_SEPARATORS = r"[\s,;|/–-]*"
_NOTE = r"\[[^\[\]]*\]\S*|[^\s,;|–-]+(?:-1|[\s-](?i:flat|sharp|natural))?"
_WORD = rf"{_SEPARATORS}(?:{_NOTE}){_SEPARATORS}$"
#: The last note with what belongs to it. Any notation that is not here has a word for each note.
_LAST = {
    "abc": r"[\s|<>(~.-]*(?:\[[^\[\]:]+\]|[_^=]*[A-Ga-gz][,']*)[\d/]*[\s|:\])<>-]*$",
    "pae": r"[\s/',\d.xbn^+{(]*[A-G-][\s/})+t]*$",
    "contour": r"[\s,]*\S\s*$",
    "intervals": r"[\s,;]*[+−-]?\d+[\s,;]*$",
}
#: Letter notes may be run together. Inside a word, b is a flat only after another letter.
_RUN = re.compile(r"(?:[A-G][#♯♭b]*\d?)+?([A-G][#♯♭b]*\d?)|[a-g#\d]+([acdefg]#?\d?)")
_EMPTY_FORM = re.compile(rf"(?i)\b(?:{'|'.join(NOTATIONS)}):(?:[\"“”']\s*[\"“”'])?(?!\S)")
_LOOKED_AT = 200


def without_last_note(text: str) -> str:
    """Words, filters and options stay. Text with no notes, or that cannot be read, stays whole."""
    notation, start, end = _music(text)
    end = len(text[:end].rstrip())
    start = max(start, end - _LOOKED_AT)
    last = re.search(_LAST.get(notation, _WORD), text[start:end])
    if last is None:
        return text
    cut = start + last.start()
    if notation == "letters" and (run := _RUN.fullmatch(last[0].strip())):
        cut = end - len(run[1] or run[2])
    shorter = text[:cut] + text[end:]
    return _EMPTY_FORM.sub("", shorter).strip()


def _music(text: str) -> tuple[str, int, int]:
    """The notation of the music, and where its last stretch lies."""
    found = tokens(text)
    for (kind, first, last), (_, start, end) in itertools.pairwise(found):
        if kind == "form" and (name := text[first : last - 1].strip().lower()) in NOTATIONS:
            quoted = text[start] in "\"'“„«‘"
            return name, start + quoted, end - quoted
    with contextlib.suppress(QueryError):
        for reading in parse(text).readings[:1]:
            if reading.places:
                return reading.notation, *reading.places[-1]
    # Among notes, a word that is no note is a slip, and is taken back as one.
    typed = [token for token in found if token[0] in ("note", "rest", "bracket", "error")]
    return ("", 0, typed[-1][2]) if any(token[0] == "note" for token in typed) else ("", 0, 0)
