"""The format of a file whose suffix does not tell, by how the file starts."""

from __future__ import annotations

import re
from pathlib import Path

from pcsearch.readers.files import bytes_to_text, open_bytes

START_BYTES = 2**16
_LINE = r"(?:^|[\r\n])[ \t]*+"
_MARC = r"<(\w+:)?(datafield|controlfield|leader)[\s>]"
#: A cell of a table, with the separators on its two sides.
VOLPIANO_HEADING = r'(?im)(?:^|\r|([,;\t|]))[ "]{0,3}volpiano[ "]{0,3}(?:([,;\t|])|\r|$)'
#: For each suffix, the readers that it may need, and the sign of each.
_SIGNS = {
    ".xml": {
        "musicxml": r"<(\w+:)?(score-(part|time)wise|mei|meiCorpus)[\s>]",
        "musescore": r"<museScore[\s>]",
        "marc": _MARC,
    },
    ".gz": {"marc": _MARC},
    ".csv": {"volpiano": VOLPIANO_HEADING},
    ".txt": {
        "abc": rf"(?s)^(?=.*?{_LINE}X: ?\d)(?=.*?{_LINE}K:)",
        "kern": r"(?:^|[\r\n\t])\*\*kern\s",
        "pae": rf"{_LINE}(@data:|(;pe2)?%[CFGg][-+*:][1-5][ $@])",
        "gabc": r"(?s)^(?=.*?[\r\n]%%\s).*?\([cf]b?[1-5]\)",
        "volpiano": rf"{_LINE}[12]-{{1,3}}[a-zA-Z89()]++-[-\w()]{{3,}}+[ \t]*+(?:[\r\n]|$)",
    },
}
SHARED_SUFFIXES = tuple(_SIGNS)


def sniff(path: Path) -> str | None:
    """The module that reads the file, if it starts as music does."""
    with open_bytes(path) as file:
        text = bytes_to_text(file.read(START_BYTES))
    signs = _SIGNS.get(path.suffix.lower(), _SIGNS[".txt"])
    found = next((reader for reader, sign in signs.items() if re.search(sign, text)), None)
    if found is None and signs is _SIGNS[".txt"]:
        from pcsearch.readers.names import looks_like_notes

        return "names" if looks_like_notes(text[:4096]) else None
    return found
