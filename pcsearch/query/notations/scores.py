"""Notations that files have too, and that their readers read: ABC and Plaine & Easie."""

from __future__ import annotations

import importlib
import re
from collections.abc import Sequence

from pcsearch.errors import ReadError
from pcsearch.query.music import check_count
from pcsearch.query.notations.notation import Music, Notation, shaped_as
from pcsearch.query.pattern import Pattern
from pcsearch.query.syntax import Span

_TYPOGRAPHY = str.maketrans("‘’′“”\xa0\u202f−–", "'''\"\"  --")
#: What letter names never have: a field, an accidental, a rest, a triplet, an octave mark.
_SURELY_ABC = re.compile(
    r"\[[KLM]:|[\^=][A-Ga-g]|(?<!\w)_[A-Ga-g]|\bz\d?\b|\(3[A-Ga-g]|^[^']*[a-g]'"
)
#: What they may have: a length, a dotted pair, or notes run together beside a digit or a bar line.
_PERHAPS_ABC = re.compile(
    r"[A-Ga-g]\d?/|[A-Ga-g][<>][A-Ga-g]|[A-Ga-g][AC-Gac-g].{0,40}[\d|]|[\d|] ?[A-Ga-g][AC-Gac-g]"
)
_SEPARATED = re.compile(r"[A-Ga-g]#?([/>])[A-Ga-g]b?\1[A-Ga-g]")
_ONE_LINE_FIELD = re.compile(r"(?<!\S)([LM]): ?(\S+)")
_ONE_LINE_KEY = re.compile(r"(?<!\S)K: ?(\S+(?: (?i:maj|min|mix|dor|phr|lyd|loc|aeo|ion)\w*)?)")


def _pattern(reader: str, text: str, place: Span) -> Pattern | None:
    module = importlib.import_module(f"pcsearch.readers.{reader}")
    try:
        notes = module.text_to_notes(text.translate(_TYPOGRAPHY))
    except ReadError as error:
        raise place.error(str(error)) from None
    check_count(len(notes), place)
    return Pattern.from_notes(notes) if len(notes) else None


def _read_abc(runs: Sequence[Span]) -> list[Music]:
    text = runs[0].text
    if "\n" not in text.strip() and (key := _ONE_LINE_KEY.search(text)):
        # A tune that was pasted into a box has lost its line breaks.
        fields = [*_ONE_LINE_FIELD.findall(text[: key.start()]), ("K", key[1])]
        text = "".join(f"{name}:{value}\n" for name, value in fields) + text[key.end() :]
    return [Music("ABC", _pattern("abc", text, runs[0]))]


def _guess_abc(runs: Sequence[Span]) -> list[Music]:
    text = runs[0].raw
    if _SURELY_ABC.search(text) or (_PERHAPS_ABC.search(text) and not _SEPARATED.search(text)):
        return [] if runs[1:] else _read_abc(runs)
    return []


ABC = Notation(
    "abc",
    '"[K:D] A2 FA"',
    "ABC notation.",
    _read_abc,
    guess=_guess_abc,
    accepts=shaped_as("ABC_WORD"),
    words=re.compile(r"\S+"),
    own_punctuation=True,
)
PLAINE_AND_EASIE = Notation(
    "pae",
    '"\'4C8DE"',
    "Plaine & Easie notation.",
    lambda runs: [Music("Plaine & Easie", _pattern("pae", runs[0].text, runs[0]))],
)
