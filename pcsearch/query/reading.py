"""One way to read a query's text."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from pcsearch.notes.chords import chord_to_symbol
from pcsearch.notes.names import pitch_to_name
from pcsearch.query.pattern import ANY, Pattern

_SHOWN_NOTES = 16


@dataclass(frozen=True)
class Reading:
    """Typed music, words to look for, or both.

    `notation` is a key of `NOTATIONS`, and `label` is what the user is told. `places` are the
    start and end of each stretch of the text that is music.
    """

    pattern: Pattern | None = None
    words: str = ""
    notation: str = ""
    label: str = ""
    places: tuple[tuple[int, int], ...] = field(default=(), repr=False)

    def music_to_text(self, text: str) -> str:
        """The first notes by name, so that the user can see what was understood."""
        if (pattern := self.pattern) is None:
            return ""
        typed = " ".join(text[start:end] for start, end in self.places)
        flats = not re.search(r"[#♯＃^]|(?i:is\d?\b|sharp)|K: ?[DGAEB]\b", typed)
        chords: dict[int, list[str]] = {}
        for k, pitch in enumerate(pattern.pitch[:_SHOWN_NOTES].tolist()):
            if pattern.contour is not None:
                name = "RUD"[pattern.contour[k]] if k else "*"
            elif pattern.is_rhythm:
                name = f"{np.append(pattern.gap[:-1], pattern.last_length)[k]:.3g}".replace(
                    "nan", "?"
                )
            elif pattern.kinds is not None and pitch != ANY:
                name = chord_to_symbol(pitch, int(pattern.kinds[k]))
            else:
                name = "?" if pitch == ANY else pitch_to_name(pitch, pattern.octave[k], flats=flats)
            chords.setdefault(pattern.chord[k], []).append(name)
        names = " ".join(f"[{' '.join(c)}]" if c[1:] else c[0] for c in chords.values())
        more = f" and {len(pattern) - _SHOWN_NOTES:,} more" * (len(pattern) > _SHOWN_NOTES)
        return f"{self.label} ({names}{more})"
