"""When a typed name fits a name that is written in another form."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable

from pcsearch.text.folding import LETTER, SOUND_LETTERS, drop_umlauts, fold, words_to_sounds

_WORD = re.compile(rf"{LETTER}+|[,/(]")
_PARTICLES = frozenset(("van", "von", "de", "der", "den", "di", "da", "du", "le", "la", "y"))
#: Given names lie within this many words of the surname.
_REACH = 3


def text_to_names(text: str) -> str:
    """Folded words in one transliteration, each with a space on both sides. A comma is a word."""
    return f" {' '.join(filter(None, map(_word_to_name, _WORD.findall(fold(text)))))} "


@functools.lru_cache(maxsize=2**16)
def _word_to_name(folded: str) -> str:
    """The first letter stays as it was written, since initials must fit it."""
    word = drop_umlauts(folded)
    if len(word) < SOUND_LETTERS:
        return "" if word in _PARTICLES else word
    return f"{word[0]}:{words_to_sounds([word.encode()])[0].decode()}"


def name_test(value: str) -> Callable[[str], bool]:
    """A test of `text_to_names`: the surname is there, and given names or initials beside it."""
    names = [name for name in text_to_names(value).split() if name not in ",/("]
    surnames = {
        f"{_sound(name)} ": k for k, name in enumerate(names) if len(name) > 2 or len(names) == 1
    }
    if re.search(r"\d", value) or len(names) > 2 * _REACH:
        surnames = {}

    def test(text: str) -> bool:
        return any(
            sound in text and _fits(names[k], names[:k] + names[k + 1 :], text.split())
            for sound, k in surnames.items()
        )

    return test


def _sound(name: str) -> str:
    return name.rpartition(":")[2]


def _fits(surname: str, given: list[str], words: list[str]) -> bool:
    places = [k for k, word in enumerate(words) if _sound(word) == _sound(surname)]
    if not given or len(words) == 1:
        return bool(places)
    letters = [part for name in given for part in (name if len(name) <= _REACH else [name])]
    initials = "".join(name[0] for name in given)
    for place in places:
        before = _up_to_comma(words[:place][::-1])[::-1]
        has_comma = words[place + 1 : place + 2] == [","]
        after = _up_to_comma(words[place + 1 + has_comma :])
        if after and not has_comma and len(after[0]) > 1:  # the C of "Nocturne in C" is no initial
            after = [word for word in after if len(word) > 1]
        for theirs in (before, after):
            if any(_among(ours, theirs) for ours in (given, letters)) or initials in theirs:
                return True
    return False


def _up_to_comma(words: list[str]) -> list[str]:
    near = words[:_REACH]
    return near[: next((k for k, word in enumerate(near) if word in ",/("), len(near))]


def _among(ours: list[str], theirs: list[str]) -> bool:
    """Whether ours come in order among theirs, as whole names or initials."""
    rest = iter(theirs)
    return all(any(_same(name, other) for other in rest) for name in ours)


def _same(one: str, other: str) -> bool:
    return one[0] == other[0] if 1 in (len(one), len(other)) else _sound(one) == _sound(other)
