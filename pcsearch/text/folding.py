"""Text with the differences of writing taken out: case, accents and transliteration."""

from __future__ import annotations

import re
import unicodedata

#: Letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | {"♯": "#", "♭": "b", "\\": "/"}
    | dict.fromkeys(map(chr, range(0x300, 0x370)), "")
)
#: Chinese and Japanese put no spaces between words, so each character counts as one.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
#: With the vowel signs of Indic scripts and Thai, which \w leaves out.
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0eff])"

_UMLAUT = re.compile(r"(?<=[aou])e")
#: What English, German, French and Polish write for one sound, replaced in this order.
_SOUNDS = [
    (written.encode(), sound.encode())
    for sound, spellings in (
        ("c", "tsch|tch|sch|sh|kh|ch|ck|k"),
        ("f", "ph"),
        ("v ", "ff "),
        ("v", "w"),
        ("i", "y|j|ii"),
        ("s", "sz|z"),
    )
    for written in spellings.split("|")
]
#: Shorter words that sound alike are often different words, as Bach and back are.
SOUND_LETTERS = 6


def fold(text: str) -> str:
    """Drop case and accents, and make both path separators `/`."""
    if text.isascii():
        return text.lower().replace("\\", "/")
    plain = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", plain)


def drop_umlauts(folded: str) -> str:
    """Make ue, oe and ae what ü, ö and ä fold to."""
    return _UMLAUT.sub("", folded)


def words_to_sounds(words: list[bytes]) -> list[bytes]:
    """Folded words, respelled so that the transliterations of a name are the same.

    >>> set(words_to_sounds([b"tchaikovsky", b"tschaikowsky", b"cajkovskij"]))
    {b'caicovsci'}
    """
    joined = b" ".join([*words, b""])
    for written, sound in _SOUNDS:
        joined = joined.replace(written, sound)
    return joined.split(b" ")[:-1]
