"""Text for a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from typing import Any

# Spreadsheets skip leading spaces, and Japanese ones take the full-width signs too.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def cell(text: object) -> str:
    """A CSV cell that cannot become a formula: an apostrophe goes before one that could."""
    plain = one_line("" if text is None else str(text))
    return f"'{plain}" if _FORMULA.match(plain) and not _NUMBER.fullmatch(plain) else plain


def cells_to_line(cells: list[str], separator: str = ",") -> str:
    # Where lists are written with semicolons, a spreadsheet starts a cell at an unquoted one.
    risky, line = separator == "," and any(";" in text for text in cells), io.StringIO()
    quoting: Any = csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL
    csv.writer(line, delimiter=separator, lineterminator="\n", quoting=quoting).writerow(cells)
    return line.getvalue()


def one_line(text: str) -> str:
    """Valid Unicode, with a space for each control character."""
    return _CONTROL.sub(" ", valid_unicode(text))


def valid_unicode(text: str) -> str:
    """A file's name may hold bytes that are no characters. Each becomes U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)
