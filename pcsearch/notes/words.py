"""Typed notes, a word at a time, as queries and text files both have them: `F#4:1/2`, `CDE`."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable
from fractions import Fraction

from pcsearch.notes.names import ACCIDENTAL, name_to_pitch

#: The pitch of a `?`, and of every note of a contour.
ANY = -1
#: Pitches, each with whether its octave is known.
Pitches = tuple[tuple[int, bool], ...]
#: Reads one word, or raises ValueError with a message for the user.
Speller = Callable[[str], Pitches]

_PLAIN = r"[^\s,;|\[\]\u200b\ufeff\-‐‑–—]"
#: A hyphen parts words, except in C-1, in a length and in E-flat.
WORD = re.compile(
    rf"\[|\](?::{_PLAIN}*)?"
    rf"|(?:{_PLAIN}++|(?<=[A-Ga-g#♯♭])-(?=1(?!\d))|(?<=:)-|[-\s](?=(?i:flat|sharp|natural)))++"
)
LONGEST_BEATS = 10_000
RULE = "Notes are A to G, with # or b."
GERMAN = re.compile(r"(?:[a-h]is|[b-h]es|[ae]s)\d?")

_NUMBER = re.compile(r"\d{1,12}/\d{1,12}|\+?(?:\d{1,12}(?:\.\d{0,20})?|\.\d{1,20})(?:e[+-]?\d\d?)?")
_SIGNS = {"flat": "♭", "sharp": "♯", "natural": "♮"}
_SIGN_WORD = re.compile(r"[-\s]?(flat|sharp|natural)", re.IGNORECASE | re.ASCII)
_NAME = re.compile(rf"[A-Ga-g]{ACCIDENTAL}(?:-1|[0-9])?")
#: Notes run together. Here a B is always a note; flats are marked ♭ beforehand.
_IN_RUN = re.compile(r"[A-Ga-g](?:[#♯]{1,2}|♭{1,2}|[𝄪𝄫♮])?[0-9]?|\?")


def shown(text: str) -> str:
    """A user's words as an error message repeats them: short, quoted and printable."""
    return f'"{mark_unprintable(text[:40])}{"..." if len(text) > 40 else ""}"'


def mark_unprintable(text: str) -> str:
    return "".join(c if c.isprintable() else "\ufffd" for c in text)


def text_to_fraction(text: str, greatest: int) -> Fraction:
    """An exact number from 0 to `greatest`, written as 2, 1.5 or 3/4."""
    if not _NUMBER.fullmatch(text):
        raise ValueError(text)
    try:
        number = Fraction(text)
    except ZeroDivisionError:
        raise ValueError(text) from None
    if number > greatest:
        raise ValueError(text)
    return number


def spelling_advice(word: str) -> str:
    lower = word.lower()
    if re.fullmatch(r"h[#b♯♭]?\d?", lower):
        return f"{RULE} In German spelling, H is B."
    if GERMAN.fullmatch(lower):
        return f"{RULE} In German spelling, Fis is F# and Es is Eb."
    if re.fullmatch(r"[a-g][#b♯♭]?\d\d+", lower):
        return "Octaves go from -1 to 9, and a length follows a colon, as in C4:2."
    return f"{RULE} An octave and a length may follow, as in F#4:1/2."


def plain_signs(word: str) -> str:
    word = word.replace("\ufe0f", "").replace("\ufe0e", "").replace("＃", "#").replace("\xa0", " ")
    return _SIGN_WORD.sub(lambda found: _SIGNS[found[1].lower()], word)


def letters_to_pitches(word: str, b_is_flat: bool | None = None) -> Pitches:
    """`F#4`, `E flat`, or notes run together, such as `CDEFG`.

    `b_is_flat` says what the B of `GABC` is. Without it, such a word is refused.
    """
    plain = plain_signs(word)
    is_doubtful = b_is_flat is False and re.fullmatch("(?:[A-G]BB?|[a-g]b)[0-9]?", plain)
    if _NAME.fullmatch(plain) and not is_doubtful:
        return (name_to_pitch(plain),)
    # Where notes are capitals and some b follows one, case tells flats from Bs.
    cased = re.search("[A-G]b", plain) and not re.search("[ac-g]", plain)
    if cased or b_is_flat:
        flats = "([A-G])(bb?)" if cased else "([A-Ga-g])([bB])(?![#♯♭𝄪𝄫♮])"
        plain = re.sub(flats, lambda found: found[1] + "♭" * len(found[2]), plain)
    names = _IN_RUN.findall(plain)
    if not names or "".join(names) != plain:
        raise ValueError(f"{shown(word)} is not a note. {spelling_advice(word)}")
    if b_is_flat is None and not cased and re.search("[A-Ga-g][bB]", plain):
        raise ValueError(
            f"In {shown(word)}, a B could be a note or a flat. Put spaces between the notes."
        )
    return tuple((ANY, False) if name == "?" else name_to_pitch(name) for name in names)


def read_word(word: str, spell: Speller) -> tuple[Pitches, float]:
    """A word's pitches, of which a rest or bracket has none, and its length in beats or NaN."""
    name, colon, length = word.partition(":")
    if not name:
        raise ValueError(
            "A length follows its note with no space, as in C:2. Write repeats out in full."
        )
    if name.lower() in ("r", "rest", "[", "]"):
        pitches: Pitches = ()
    else:
        pitches = spell(name) if name.strip("?") else ((ANY, False),) * len(name)
    return pitches, _beats(length) if colon else math.nan


def _beats(text: str) -> float:
    try:
        if len(text) == 1 and not text.isdigit():
            beats = unicodedata.numeric(text)  # ½
        else:
            beats = float(text_to_fraction(text, LONGEST_BEATS))
        if 1e-6 <= beats <= LONGEST_BEATS:
            return beats
    except ValueError:
        pass
    if text.startswith(("\\", "/")) and not text[1:].isdigit():
        raise ValueError('To search with a file, write file:"its path".')
    raise ValueError(f"{shown(text)} is not a length. Give beats above 0, such as 2, 0.5 or 1/3.")
