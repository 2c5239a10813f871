"""The punctuation that is forgiven in typed or pasted notes."""

from __future__ import annotations

import re
import unicodedata

_WIDE = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)}
_NARROW = str.maketrans(_WIDE | {ord("、"): ",", ord("。"): " "})
_IGNORED = re.compile(r"""[(){}"“”„«»「」【】→>!…·•]|\.(?!\d)""")
#: Lengths come first, so that the slash of C:1/2 stays.
_SLASH = re.compile(r"(:\d+/\d+)|/")
_SINGLE_QUOTED = re.compile(r"(?<![\w#♯♭'’])['‘]([^'‘’]*+)['’]")
_DETACHED_SIGN = re.compile(r"(?<![^\s,;|\[-])([A-Ga-g]) ([#♯♭]\d?(?::\S+)?)(?![^\s,;|\]-])")
_WHOLE_BRACKET = re.compile(r"\s*\[[^\[\]]*+\]\s*")


def tidy(text: str) -> str:
    """The text with such punctuation blanked. It keeps its length, so places in it still hold.

    >>> tidy("(E/D #/E).")
    ' E D#  E  '
    """
    text = _IGNORED.sub(" ", text.translate(_NARROW))
    if "/" in text:
        text = _SLASH.sub(lambda found: found[1] or " ", text)
    return _DETACHED_SIGN.sub(r"\1\2 ", _SINGLE_QUOTED.sub(r" \1 ", text))


def without_brackets(text: str) -> str | None:
    """If one pair of square brackets holds all of the text, the text with those blanked."""
    return re.sub(r"[\[\]]", " ", text) if _WHOLE_BRACKET.fullmatch(text) else None
