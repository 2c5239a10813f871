"""A query as one unbarred staff."""

from __future__ import annotations

import itertools
import math
import re
from fractions import Fraction

import numpy as np

from pcsearch.notes.names import ACCIDENTAL
from pcsearch.notes.words import read_word
from pcsearch.query import ANY, Pattern, Query, tokens
from pcsearch.query.punctuation import tidy
from pcsearch.readers.notation.timing import DEFAULT_TEMPO
from pcsearch.web.engraving.sheet import Chord, Head, Measure, Sheet
from pcsearch.web.engraving.spelling import find_key, name_to_spelling, spell

#: Of a longer query, the end is shown, since that is where it grows.
SHOWN_NOTES = 64
_TYPED = re.compile(rf"([A-Ga-g])({ACCIDENTAL})(?:-1|[0-9])?(?::.*)?")
#: The lengths that are printed, from a thirty-second to two whole notes, in 24ths of a beat.
_LENGTHS = [Fraction(n, 24) for n in (3, 4, 6, 8, 9, 12, 16, 18, 24, 36, 48, 72, 96, 144, 192)]


def query_to_sheet(query: Query) -> Sheet:
    """With no notes in the query, the staff is empty."""
    pattern = query.pattern
    if pattern is None:
        return Sheet([Measure(None, [[[]]])], [False])
    shown = range(max(0, len(pattern) - SHOWN_NOTES), len(pattern))
    pitches = _pitches(pattern, shown)
    known = [pitch for pitch in pitches.values() if pitch != ANY]
    text = tidy(query.text)
    words = [text[a:b] for kind, a, b in tokens(query.text) if kind in ("note", "bracket")]
    key, typed = find_key(known), _typed_spellings(words[-SHOWN_NOTES:])

    def head(k: int) -> Head:
        pitch = pitches[k]
        return Head(pitch, None if pitch == ANY else typed.get(pitch % 12, spell(pitch, key)), k)

    # ABC and Plaine & Easie are read as scores, whose times are seconds.
    to_beats = 1 if pattern.notes is None else DEFAULT_TEMPO / 60
    voice, now = [], Fraction(0)
    for _, group in itertools.groupby(shown, lambda k: pattern.chord[k]):
        heads = tuple(map(head, group))
        gap = float(pattern.gap[heads[0].index]) * to_beats
        if (
            words and pattern.notes is None and heads[-1].index == shown[-1]
        ):  # a pattern has no gap after its last note
            _, gap = read_word(words[-1], lambda _: ())
        length = min(_LENGTHS, key=lambda n: abs(math.log(gap / n))) if gap > 0 else Fraction(1)
        voice.append(Chord(now, length, heads, timed=gap > 0))
        now += length
    bass = bool(known) and len(known) == len(pitches) and float(np.median(known)) < 57
    return Sheet([Measure(None, [[voice]])], [bass])


def _pitches(pattern: Pattern, shown: range) -> dict[int, int]:
    """Notes with no octave are placed for the smallest leaps, near the middle of the staff."""
    if pattern.contour is not None:
        steps = np.cumsum(pattern.contour[shown.start :], dtype=np.int64)
        octaves, degrees = np.divmod(np.clip(6 + steps - int(np.median(steps)), -2, 14), 7)
        scale = np.array([60, 62, 64, 65, 67, 69, 71])
        return dict(zip(shown, (scale[degrees] + 12 * octaves).tolist(), strict=True))

    def awkwardness(pitches: dict[int, int]) -> float:
        line = np.array([pitch for pitch in pitches.values() if pitch != ANY])
        return np.abs(np.diff(line)).sum() + 0.2 * np.abs(line - 71).sum()

    return min((_placed(pattern, shown, near) for near in (71, 62, 80)), key=awkwardness)


def _placed(pattern: Pattern, shown: range, last: int) -> dict[int, int]:
    pitches = {}
    for k in shown:
        pitch = int(pattern.pitch[k])
        if pitch != ANY and not pattern.octave[k]:
            above = k > shown.start and pattern.chord[k] == pattern.chord[k - 1]
            aim = min(last + 6.5, 90) if above else min(max(0.9 * last + 7.1, 63), 78)
            pitch += 12 * round((aim - pitch) / 12)
        pitches[k] = pitch
        last = last if pitch == ANY else pitch
    return pitches


def _typed_spellings(words: list[str]) -> dict[int, int]:
    """Each pitch class as the user last spelled it."""
    names = map(_TYPED.fullmatch, words)
    spellings = (name_to_spelling(*name.groups()) for name in names if name)
    return {7 * spelling % 12: spelling for spelling in spellings}
