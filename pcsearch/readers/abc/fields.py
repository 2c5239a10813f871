"""The values of ABC's fields. Lengths are in quarter notes."""

from __future__ import annotations

import html
import re
import unicodedata

from pcsearch.errors import ReadError
from pcsearch.readers.notation import check_bars, fifths_to_key
from pcsearch.readers.notation.spelling import SHARPS_IN_ORDER

ACCIDENTALS = {"^": 1, "^^": 2, "_": -1, "__": -2, "=": 0}
_MODES = {"lyd": 1, "maj": 0, "ion": 0, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3}
_MODES |= {"phr": -4, "loc": -5}
_KEY = re.compile(
    r"([A-G]|[a-g](?=[#b♯♭]?(?:m|dor|lyd|phr|\s|$)))([#b♯♭]?)\s*"
    r"(?i:(lyd|maj|ion|mix|dor|min|aeo|phr|loc|m(?![a-z]))[a-z]*+(?!=))?"
)
_FRACTION = re.compile(r"(\d{1,4})\s*/\s*(\d{1,4})")
_MARKS = "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b\u0328\u0304\u0307"
_ACCENTS = dict(zip("`'^~\"cuvH;=.", _MARKS, strict=True))
_SPELLED = "ss AE ae OE oe AA aa DH dh TH th /O /o /L /l /D /d % & \\"
_LIGATURES = dict(zip(_SPELLED.split(), "ßÆæŒœÅåÐðÞþØøŁłĐđ%&\\", strict=True))
_ESCAPE = re.compile(
    r"(\{)?\\(?:(?:u|U(?=[0-9a-fA-F]{8})0000)(?P<code>[0-9a-fA-F]{4})"
    rf"|(?P<ligature>{'|'.join(map(re.escape, _LIGATURES))})"
    rf"|(?P<accent>[{re.escape(''.join(_ACCENTS))}])(?P<letter>[A-Za-z]))(?(1)\}})"
)


def text_to_key(text: str, current: dict[str, int]) -> dict[str, int]:
    """The signature of `K:`. One that only changes the clef keeps the `current` signature."""
    key = current
    if re.match(r"(?:H|[A-H]is|[B-G]es|[AE]s)\b", text):
        raise ReadError(f"K:{text[:20]} is not a key. In German spelling, H is B and Es is Eb.")
    if text.startswith(("Hp", "HP")):
        key = fifths_to_key(2)
    elif text.lower().startswith("none"):
        key = fifths_to_key(0)
    elif not text.lower().startswith(("bass", "alto", "clef")) and (found := _KEY.match(text)):
        fifths = SHARPS_IN_ORDER.index(found[1].upper()) - 1
        fifths += {"": 0, "#": 7, "♯": 7, "b": -7, "♭": -7}[found[2]]
        fifths += _MODES[(found[3] or "maj").lower()]
        key = fifths_to_key(0 if re.search(r"\bexp\b", text) else fifths)
    elif text and not re.match(r"(?i)treble|bass|alto|tenor|bari|perc|[\^_=]|[\w-]+=", text):
        raise ReadError(f"K:{text[:20]} is not a key. Write one such as K:D, K:F#m or K:Ador.")
    signs = re.findall(r"(\^\^?|__?|=)([A-Ga-g])", re.sub(r"\b[a-z]{2,}=\S+", "", text))
    return key | {letter.upper(): ACCIDENTALS[sign] for sign, letter in signs}


def text_to_meter(text: str) -> tuple[int, int] | None:
    if text.startswith("C"):
        return (2, 2) if text.startswith("C|") else (4, 4)
    beats, _, unit = text.partition("/")
    counts, units = re.findall(r"\d{1,4}", beats), re.findall(r"\d{1,4}", unit)
    if counts and units and int(units[0]):
        return sum(map(int, counts)), int(units[0])
    return None


def text_to_unit(text: str) -> float:
    found = _FRACTION.match("1/1" if text == "1" else text)
    if not found or not int(found[1]) or not int(found[2]):
        raise ReadError(f"L:{text[:20]} is not a note length. Write one such as L:1/8.")
    return 4 * int(found[1]) / int(found[2])


def text_to_tempo(text: str, unit: float) -> float:
    """Quarter notes a minute, or 0. In the old forms, Q:120 and Q:C2=120, the beat is in units."""
    beat, _, rate = re.sub(r'"[^"]*"', "", text).rpartition("=")
    if not (count := re.search(r"\d{1,4}(\.\d+)?", rate)):
        return 0
    length = sum(4 * int(a) / int(b) for a, b in _FRACTION.findall(beat) if int(b))
    units = re.search(r"[CL](\d)", beat)
    return float(count[0]) * (length or unit * (int(units[1]) if units else 1))


def text_to_order(text: str) -> str:
    """The parts that a header's `P:` plays: "A(BC)2" is ABCBC."""
    if not re.fullmatch(r"[A-Z\d(). ]+", text):
        return ""
    groups, last = [""], ""
    for token in re.findall(r"[A-Z()]|\d{1,9}", text):
        if token == "(":
            groups.append("")
        elif token.isdecimal():
            check_bars(sum(map(len, groups)) + len(last) * int(token))
            groups[-1] += last * (int(token) - 1)
        elif token != ")" or len(groups) > 1:
            last = groups.pop() if token == ")" else token
            groups[-1] += last
    return "".join(groups)


def unescape(text: str) -> str:
    r"""Accents written as \"u, \u00fc or &uuml;."""

    def replace(found: re.Match[str]) -> str:
        if found["code"]:
            return html.unescape(f"&#x{found['code']};")
        return _LIGATURES.get(found["ligature"]) or found["letter"] + _ACCENTS[found["accent"]]

    return unicodedata.normalize("NFC", html.unescape(_ESCAPE.sub(replace, text)))
