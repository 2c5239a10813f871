"""When a filter's text fits a field's text."""

from __future__ import annotations

import fnmatch
import math
import re
from collections.abc import Callable

from pcsearch.text.folding import LETTER, UNSPACED, fold

_WORD = re.compile(rf"[{UNSPACED}]|{LETTER}+#?|\d+(?:\.\d+)?")
_WORD_OR_WILDCARD = re.compile(rf"{_WORD.pattern}|[*?]")
_ARTICLE = re.compile(r"^ (the|an?|l[ea]?|les|der|die|das|il|el|de|het)( .+)")
_LEADING_ZEROS = re.compile(r" 0+(?=\d)")
_NUMBER = re.compile(r"(?:^-)?\d+(?:\.\d+)?")


def text_to_phrase(text: str) -> str:
    """Folded words, each with a space on both sides. Text with no word stays as it is, folded."""
    folded = fold(text)
    return _LEADING_ZEROS.sub(" ", f" {' '.join(_WORD.findall(folded)) or folded.strip()} ")


def text_to_path(text: str) -> str:
    """Folded folders and name, each with `/` on both sides."""
    return f"/{fold(text).strip('/')}/"


def text_to_number(text: str) -> float:
    """The first number, such as the year of a date, or NaN."""
    found = _NUMBER.search(text)
    return float(found[0]) if found else math.nan


def matcher(value: str, is_path: bool) -> tuple[Callable[[str], str], Callable[[str], object]]:
    """The form that a field's text must be put in for this value, and a test of that form."""
    # A ? that ends a word is punctuation, as in a title that asks something.
    wild = "*" in value or bool(re.search(r"\?" if is_path else r"\?\w", value))
    if is_path and (wild or re.search(r"[/\\]", value)):
        form, wanted = text_to_path, text_to_path(value)
    elif wild:
        form, wanted = text_to_phrase, _glob_words(value)
    else:
        form, wanted = text_to_phrase, text_to_phrase(value)
    if not wild:
        # Catalogues move an article to the end: "Miller of Dale, The".
        moved = _ARTICLE.sub(r"\2\1 ", wanted)
        return form, lambda text: wanted in text or moved in text
    if not wanted.strip("* "):
        return form, lambda text: True
    if is_path and wanted.startswith("/*"):
        wanted = wanted[1:]
    # fnmatch never backtracks into a star. Brackets are common in titles, so they stay literal.
    glob = re.compile(fnmatch.translate(f"*{wanted}*".replace("[", "[[]")))
    itself = form(value)  # a pasted title fits itself, whatever signs it holds
    return form, lambda text: text == itself or glob.match(text)


def _glob_words(value: str) -> str:
    """As `text_to_phrase`, but a wildcard stays joined to whatever it touched."""
    folded = re.sub(r"(?<!\?)\?++(?![\w*])", " ", fold(value))
    glob, end, was_wild = "", -1, False
    for found in _WORD_OR_WILDCARD.finditer(folded):
        wild = found[0] in "*?"
        glob += found[0] if found.start() == end and (wild or was_wild) else f" {found[0]}"
        end, was_wild = found.end(), wild
    return _LEADING_ZEROS.sub(" ", f"{glob} ")
