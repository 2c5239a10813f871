"""How times, keys and other people's text are shown, in every front end."""

from __future__ import annotations

import re

_BREAKS = re.compile(r"\r\n|[\t-\r\x85\u2028\u2029]")
# Control characters, those that turn the text after them around, and undecodable bytes of a path.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """Text on one line, with nothing in it that a terminal would act on.

    >>> printable("Air\\n\\x1b[2J")
    'Air \ufffd[2J'
    """
    return _UNPRINTABLE.sub("\ufffd", _BREAKS.sub(" ", str(text)))


def seconds_to_clock(seconds: float) -> str:
    """What a player's clock reads at that time.

    >>> seconds_to_clock(65.9), seconds_to_clock(3725)
    ('1:05', '1:02:05')
    """
    minutes, whole = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{whole:02}" if hours else f"{minutes}:{whole:02}"


def bars_to_text(bars: tuple[int, int]) -> str:
    """A first and a last bar.

    >>> bars_to_text((1, 24)), bars_to_text((3, 3))
    ('bars 1 to 24', 'bar 3')
    """
    return f"bar {bars[0]}" if bars[0] == bars[1] else f"bars {bars[0]} to {bars[1]}"


def shift_to_text(shift: int) -> str:
    """A hit's key beside the query's, in semitones by the shorter way.

    >>> [shift_to_text(shift) for shift in (0, 2, 7)]
    ['same', '+2', '-5']
    """
    semitones = (shift + 5) % 12 - 5
    return f"{semitones:+}" if semitones else "same"


def confidence_to_text(confidence: float) -> str:
    """A percentage that never claims certainty."""
    return f"{min(99, round(100 * confidence))}%"


def counted(count: int, noun: str) -> str:
    """A number of things.

    >>> counted(1, "piece"), counted(1200, "note")
    ('1 piece', '1,200 notes')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
