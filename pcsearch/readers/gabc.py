"""GABC, Gregorio's notation of chant. Each note is one beat, and each bar line starts a bar."""

from __future__ import annotations

import re
from pathlib import Path

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import read_text, text_to_lines
from pcsearch.readers.headers import label_to_field, to_reading
from pcsearch.readers.notation import Bar, bars_to_notes
from pcsearch.readers.notation.chant import MIDDLE_C, Chant
from pcsearch.readers.reading import Reading

#: The places on the staff, from below. The lowest line is d.
_PLACES = "abcdefghijklmnp"
#: The step on a clef's line: the C above middle C, or the F above it.
_CLEFS = {"c": MIDDLE_C + 7, "f": MIDDLE_C + 3}
_FIELDS = {"name": "title", "author": "composer", "date": "year", "office_part": "genre"}
_KEPT = ("mode", "occasion", "book", "manuscript", "commentary", "arranger", "transcriber")
#: What is not music: text that may hold a bracket, and comments.
_ASIDE = re.compile(r"<(v|alt|sp)>[^\n]{0,500}?</\1>|\$.|%[^\n]*+\n?")
_SYLLABLE = re.compile(r"([^()]*+)(?:\(([^()]*+)\)|.|$)")
_SIGN = re.compile(
    r"""(?<!@)\[[^\]]*+\]?|[a-np]\+
    |(?P<clef>[cf]b?[1-5])(?:@[cf]b?[1-5])?
    |(?P<place>[a-npA-NP])(?:(?P<accidental>[xyXY\#])|(?P<shapes>[^a-npA-NP\[,;:`]*+))
    |(?P<bar>::|[,;:`])""",
    re.VERBOSE,
)
_ALTERATIONS = {"x": -1, "y": 0, "#": 1}


def read(path: Path) -> list[Reading]:
    text = "\n".join(text_to_lines(read_text(path, limits.TEXT_BYTES)))
    *heads, body = re.split(r"(?m)^[ \t]*+%%+[ \t]*+$", text)
    header = {}
    for name, value in re.findall(r"(?m)^[ \t]*+([\w-]++):(.*)", "".join(heads)):
        field = label_to_field(name)
        value = re.sub(r"</?\w+>|;+\s*(%.*)?$", "", value[:1000])
        header[_FIELDS.get(field, field)] = value
    bars = _body_to_bars(body, neume_lines=bool(header.get("nabc_lines")))
    kept = {name: header.get(name, "") for name in (*_FIELDS.values(), *_KEPT)}
    return [to_reading(bars_to_notes(bars), "gabc", kept)]


def _body_to_bars(body: str, *, neume_lines: bool) -> list[Bar]:
    """As in the Solesmes books, an accidental holds to the end of its word, or to a bar line."""
    chant, clef, flat = Chant(), "", False
    for words, notes in _SYLLABLE.findall(_ASIDE.sub("", body)):
        if words[:1].isspace():
            chant.accidentals = {}
        # Old neumes, which have no pitch, alternate with the notes.
        for sign in _SIGN.finditer(" ".join(notes.split("|")[::2]) if neume_lines else notes):
            if sign["clef"]:
                clef, flat, chant.accidentals = sign["clef"], "b" in sign["clef"], {}
            elif sign["bar"]:
                chant.bar_line()
                chant.accidentals = {}
            elif sign["place"] and not clef:
                raise ReadError("A note stands before any clef. Start with one such as (c4).")
            elif sign["place"]:
                line = 2 * int(clef[-1]) + 1
                step = _CLEFS[clef[0]] + _PLACES.index(sign["place"].lower()) - line
                if sign["accidental"]:
                    chant.accidentals[step] = _ALTERATIONS[sign["accidental"].lower()]
                else:
                    # A doubled virga or stropha is sung as often.
                    for _ in range(max(1, *map(sign["shapes"][:6].count, "vs"))):
                        chant.add(step, b_flat=flat)
    return chant.bars
