"""The lines of a piece's field `tracks`, such as "3:09.5-6:32.0 Schumann: Träumerei"."""

from __future__ import annotations

import re
from typing import Any

from pcsearch.notes.display import seconds_to_clock

_CLOCK = r"((?:[0-9]{1,3}:){1,2}[0-9]{2}(?:\.[0-9]+)?)"
_LINE = re.compile(rf"\s*{_CLOCK}\s*(?:-|–|to)\s*{_CLOCK}\s+(\S.*)", re.DOTALL)


def track_to_line(start: float, end: float, name: str) -> str:
    tenths = (divmod(round(10 * time), 10) for time in (start, end))
    return "-".join(f"{seconds_to_clock(whole)}.{tenth}" for whole, tenth in tenths) + f" {name}"


def lines_to_tracks(lines: Any) -> list[tuple[float, float, str]]:
    """The start, end and name in each line that has them. Users may have written anything.

    >>> lines_to_tracks([track_to_line(189.5, 3725, "Air"), "side two", "0:10 to 0:20 Talk"])
    [(10.0, 20.0, 'Talk'), (189.5, 3725.0, 'Air')]
    """
    found = (_LINE.fullmatch(str(line)) for line in (lines if isinstance(lines, list) else [lines]))
    return sorted((_seconds(m[1]), _seconds(m[2]), m[3]) for m in found if m)


def _seconds(clock: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(clock.split(":")[::-1]))
