"""A line of ABC music, symbol by symbol."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING

from pcsearch.errors import ReadError
from pcsearch.readers.abc.voice import Voice

if TYPE_CHECKING:
    from pcsearch.readers.abc.tune import Tune

_LENGTH = r"\d{0,6}(?:/{1,8}\d{0,6})?"
_ENDING = r"\d{1,2}(?:[-,]\d{1,2})*+"
_SYMBOL = re.compile(
    rf"""
    (?P<note>(?P<sign>\^\^?|__?|=)?(?:(?<=[\^_])\d?/\d?)?
        (?P<letter>[A-Ga-g])(?P<octaves>[,']*+)(?P<length>{_LENGTH}))
    |(?P<space>[\s`\\$)]++|y\d*+)
    |(?P<text>"[^"]*+"?)
    |(?P<field>\[[A-Za-z]:[^\]]*+\]?)
    |(?P<bar>(?P<line>(?::\ |:*+)\[?\|[|\]]*+(?:(?<=\])(?=:++\|)|:*+)|:++\]?)
        (?:\s?\[(?=\d))?(?P<ending>{_ENDING})?)
    |(?P<bracket>\[{_ENDING})
    |(?P<chord>\[)
    |(?P<chord_end>\]{_LENGTH})
    |(?P<rest>[zx]{_LENGTH})
    |(?P<bars>[ZX]\d{{0,4}})
    |(?P<tuplet>\(\d{{1,2}}(?::\d{{0,2}}){{0,2}})
    |(?P<tie>-{_LENGTH})
    |(?P<broken><{{1,3}}|>{{1,3}})
    |(?P<grace>\{{/?|\}})
    |(?P<overlay>&)
    |(?P<decoration>![^!\s|]{{0,40}}!|\+[^+\s|]{{0,40}}\+|[(.~!HLMOPSTuv])
    |(?P<unknown>.)
    """,
    re.VERBOSE,
)
#: A chord as ABC 1 wrote it, +CEG+, which is not a decoration such as +ff+.
_OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[\^_=]{0,2}[A-Ga-g][,']{0,4}[\d/]{0,4}){2,12})\+")
#: What word processors and other programs make of ABC's characters.
_PLAIN = str.maketrans("’‘“”„–—", '\'\'"""--')
_SIGNS = {"segno": "segno", "s": "segno", "fine": "fine", "dacoda": "tocoda", "tocoda": "tocoda"}
_SIGNS |= {"coda": "coda", "o": "coda"}
_SIGNS |= {f"dc{end}": "dacapo" for end in ("", "alfine", "alcoda")} | {"dacapo": "dacapo"}
_SIGNS |= {f"ds{end}": "dalsegno" for end in ("", "alfine", "alcoda")}


def is_prose(line: str) -> bool:
    """Whether a line is words. Most words hold a note's letter, so they must not be played."""
    bare = re.sub(r'"[^"]*+"|![^!]*+!|\+[^+]*+\+|\[[A-Za-z]:[^\]]*+\]?', "", line.translate(_PLAIN))
    return "|" not in bare and bool(re.search(r"[h-tw]|[H-W]{3}", bare))


def read_music(tune: Tune, line: str, *, strict: bool) -> None:
    """In a file, symbols that we do not know are passed over, as the standard asks."""
    for found in _SYMBOL.finditer(_OLD_CHORD.sub(r"[\1]", line.translate(_PLAIN))):
        kind, text, voice = found.lastgroup, found[0], tune.voice
        if kind == "note":
            units = _length(found["length"])
            voice.add_note(found["sign"] or "", found["letter"], found["octaves"], units)
        elif kind == "bar":
            voice.bar_line(found["line"].replace(" ", ""), found["ending"] or "")
        elif kind == "field":
            tune.read_field(text[1], text[3:].rstrip("]").strip())
        elif text in tune.symbols:
            _read_symbol(voice, "decoration", tune.symbols[text])
        elif kind == "unknown" and (strict or text in "♯♭"):
            raise ReadError(
                f"{text!r} has no meaning there in ABC. Notes are A to G; "
                "^ before one is a sharp and _ a flat, and z is a rest."
            )
        elif kind != "space":
            _read_symbol(voice, kind, text)
    tune.voice.end_line()


def _read_symbol(voice: Voice, kind: str | None, text: str) -> None:
    if kind == "chord":
        voice.close_chord(1)
        voice.chord = []
    elif kind == "chord_end":
        voice.close_chord(_length(text[1:]))
    elif kind == "rest" and voice.chord is None and not voice.in_grace:
        voice.rest(_length(text[1:]) * voice.unit)
    elif kind == "bars":
        voice.rest_bars(int(text[1:] or 1))
    elif kind == "bracket":
        voice.bar_line("[", text[1:])
    elif kind == "tuplet":
        voice.start_tuplet(text[1:])
    elif kind == "tie":
        voice.tie()
        if text[1:] and voice.chord is None:  # "A-2" holds the note for two more units
            more = _length(text[1:]) * voice.unit
            voice.now += more
            for _, note in voice.last:
                note.length, note.tied = note.length + more, False
    elif kind == "broken" and not voice.in_grace:
        voice.break_rhythm(text)
    elif kind == "grace":
        voice.in_grace = text != "}"
    elif kind == "overlay":
        voice.overlay()
    elif kind == "decoration" and (sign := _SIGNS.get(re.sub(r"[!+.]", "", text.lower()))):
        voice.sign(sign)


@functools.lru_cache(256)
def _length(text: str) -> float:
    top, _, bottom = text.partition("/")
    divisor = int(bottom.lstrip("/") or 2) * 2 ** bottom.count("/") if "/" in text else 1
    if not divisor:
        raise ReadError(f"{text} is not a length.")
    return int(top or 1) / divisor
