"""The keys under which a piece's text is indexed, and a query's words are looked up.

    nocturne     a word
    9            a number
    9 op         a number, with the word before it
    =c# minor    a musical key
    .js          initials

A change here changes what is stored: raise `store.word_index.VERSION` with it.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pcsearch.text.folding import LETTER, UNSPACED, drop_umlauts, fold

KEY_BYTES = 24
TITLE_FIELDS = ("title", "other_titles")
#: The fields that hold a person's name.
PERSON_FIELDS = ("composer", "artist", "album_artist", "performer", "arranger", "author")
TONIC = re.compile(r"[a-g][#b]?")
MODES = ("major", "minor")
#: How much a word counts in each place, in percent. Music by Bach comes before music about him.
_PERSON, _TITLE, _FILE_NAME, _OTHER_FIELD, _FOLDER = 101, 100, 95, 85, 80
#: A title that is a file's name often starts with the composer.
_LEADING_NAME = re.compile(r"([^\W\d_]+)(?:,| - )")
_LINKS = ("http://", "https://")

_WORD = re.compile(rf"[{UNSPACED}]|\b[a-g]#|{LETTER}+|\d+")
_ASCII_WORD = re.compile(r"\b[a-g]#|[a-z]+|\d+")  # the same, in a third of the time
_SIGN = re.compile(r"\b([a-g])[- ]?(sharp|flat)\b")
_GERMAN_KEY = re.compile(r"\b([a-h])(is|e?s|)[- ](dur|moll)\b")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
_SAME = {"nr": "no", "n": "no", "num": "no", "number": "no", "nos": "no", "opus": "op", "kv": "k"}
_SAME |= {"maj": "major", "min": "minor"}
_APOSTROPHE = re.compile(r"['’`´]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_INITIALS = re.compile(
    r"(?:^|[,;(/&] ?| - | by )([A-Z])[^\s,.;]*+[. ]+([A-Z])(?:[^\s,.;]*+[. ]+([A-Z]))?"
)
_INITIAL = re.compile(r"\b([A-Z])\.(?! ?\d)")
_DOTTED_INITIALS = re.compile(r"\b(?:[^\W\d_](?:\. ?| (?=[^\W\d_]\b))){1,2}[^\W\d_]\b(?![.\s]*\d)")


def text_to_words(text: str) -> list[str]:
    """Folded words and numbers, with one spelling for keys and for No. and Op.

    >>> text_to_words("Fuer_Elise, Nr.05 in cis-Moll")
    ['fur', 'elise', 'no', '5', 'in', 'c#', 'minor']
    """
    plain = fold(text).replace("_", " ")
    if "sharp" in plain or "flat" in plain:
        plain = _SIGN.sub(lambda found: found[1] + "b#"[found[2] == "sharp"], plain)
    if "dur" in plain or "moll" in plain:
        plain = _GERMAN_KEY.sub(_english_key, plain)
    plain = drop_umlauts(_ORDINAL.sub("", plain))
    words = (_ASCII_WORD if plain.isascii() else _WORD).findall(plain)
    return [(w.lstrip("0") or "0") if w[0] == "0" else _SAME.get(w, w) for w in words]


def _english_key(found: re.Match[str]) -> str:
    letter, ending, mode = found.groups()
    sign = "#" if ending == "is" else "b" if ending or letter == "b" else ""
    return f"{letter.replace('h', 'b')}{sign} {MODES[mode == 'moll']}"


def join_initials(text: str) -> str:
    """J. S. becomes JS. Letters that may be a key or an article, as in "a B flat", stay."""

    def joined(found: re.Match[str]) -> str:
        letters = re.sub(r"[. ]", "", found[0])
        return letters if "." in found[0] or re.search("(?i)[h-z]", letters) else found[0]

    return _DOTTED_INITIALS.sub(joined, text)


def encode(key: str) -> bytes:
    return key.encode(errors="replace")[:KEY_BYTES]


def cell_to_texts(cell: Any) -> list[str]:
    """A field's values as text. A list is several values, and a blank is none."""
    if isinstance(cell, list | tuple):
        return [text for item in cell for text in cell_to_texts(item)]
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return [] if cell is None or cell == "" else [str(cell)]


def split_path(path: str) -> tuple[str, str]:
    """The folders and the file's name, whichever system wrote the path."""
    folders, _, name = path.replace("\\", "/").rpartition("/")
    return folders, name


def piece_to_keys(path: str, metadata: Mapping[str, Any]) -> dict[str, int]:
    """Each key of a piece, with the weight of the best place that it stands in."""
    folders, name = split_path(path)
    stem, _, suffix = name.rpartition(".")
    texts = [(_FOLDER, folders), (_FILE_NAME, stem), (_FILE_NAME, suffix)]
    for field, cell in metadata.items():
        is_person = field in PERSON_FIELDS
        weight = _PERSON if is_person else _TITLE if field in TITLE_FIELDS else _OTHER_FIELD
        texts += [(weight, text) for text in cell_to_texts(cell) if not text.startswith(_LINKS)]
    if leading := _LEADING_NAME.match(str(metadata.get("title", ""))):
        texts.append((_PERSON, leading[1]))
    keys: dict[str, int] = {}
    for weight, text in sorted(texts):
        found = _short_text_to_keys(text) if len(text) < 300 else _text_to_keys(text)
        keys.update(dict.fromkeys(found, weight))
    return keys


def _text_to_keys(text: str) -> list[str]:
    words = text_to_words(text)
    keys = words + list(_pairs(words))
    if (other := _CAMEL_HUMP.sub(" ", _APOSTROPHE.sub("", text))) != text:
        keys += text_to_words(other)  # FurElise is fur and elise too, and d'eau is deau
    if (other := join_initials(text)) != text:
        keys += text_to_words(other)
    for letters in _INITIALS.findall(text):
        keys += [f".{''.join(letters[:count]).lower()}" for count in (2, 3)]
    return keys + [f".{letter.lower()}" for letter in _INITIAL.findall(text)]


_short_text_to_keys = functools.lru_cache(maxsize=4096)(_text_to_keys)


def _pairs(words: list[str]) -> Iterator[str]:
    for place, (before, word) in enumerate(itertools.pairwise(words)):
        if word.isdigit():
            if not before.isdigit():
                yield f"{word} {before}"
        elif word in MODES and TONIC.fullmatch(before):
            yield f"={before} {word}"
        elif before == "in" and TONIC.fullmatch(word) and "minor" not in words[place : place + 3]:
            yield f"={word} major"
