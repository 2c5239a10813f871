"""Runs of typed words to a `Pattern`: chords, rests and lengths, whatever spells the pitches."""

from __future__ import annotations

import functools
import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from pcsearch import limits
from pcsearch.notes.words import ANY, WORD, Pitches, Speller, read_word
from pcsearch.query.pattern import Pattern
from pcsearch.query.syntax import Span

#: Kern and music21 write B flat as "B-", where a typist may mean B and then a hyphen.
_HYPHEN_AS_FLAT = re.compile(r"(?<![^\s,\[])[A-Ga-g]--?(?![^\s,\]:])")


def check_count(count: int, where: Span) -> None:
    if count > limits.QUERY_NOTES:
        raise where.error(
            f"A query can have {limits.QUERY_NOTES:,} notes. Search with part of the music."
        )


_read_short_word = functools.lru_cache(maxsize=8192)(read_word)


def runs_to_pattern(runs: Sequence[Span], spell: Speller) -> Pattern | None:
    """The runs as one line of music, or None if they hold only bar lines and hyphens."""
    line = _Line()
    last = None
    for run in runs:
        if "-" in run.raw and (doubtful := _HYPHEN_AS_FLAT.search(run.raw)):
            raise run.part(*doubtful.span()).error(
                "Write a flat as b, as in Bb. Otherwise leave this hyphen out."
            )
        words = WORD.findall(run.raw)
        check_count(len(words) // 3, run)
        for place, word in enumerate(words):
            try:
                read = _read_short_word if len(word) < 32 else read_word
                line.add(word, *read(word, spell))
            except ValueError as error:
                raise _word_span(run, place).error(str(error)) from None
            if word == "[":
                opening = place
        if line.open_at is not None:
            raise _word_span(run, opening).error("This chord needs a closing ].")
        check_count(len(line.pitches), run)
        last = run if words else last
    if last is None:
        return None
    if all(pitch == ANY for pitch, _ in line.pitches):
        raise last.error("Give at least one note: rests and ? alone fit anything.")
    return line.pattern()


def _word_span(run: Span, place: int) -> Span:
    return run.part(*next(itertools.islice(WORD.finditer(run.raw), place, None)).span())


class _Line:
    """The notes so far, with a size and a gap for each finished chord."""

    def __init__(self) -> None:
        self.pitches: list[tuple[int, bool]] = []
        self.sizes: list[int] = []
        self.gaps: list[float] = []
        self.open_at: int | None = None
        self.shortest = math.nan

    def add(self, word: str, pitches: Pitches, beats: float) -> None:
        if pitches:
            self.pitches += pitches
            if self.open_at is None:
                self.sizes += [1] * len(pitches)
                self.gaps += [math.nan] * (len(pitches) - 1) + [beats]
            elif math.isnan(self.shortest) or beats < self.shortest:
                self.shortest = beats
        elif word[0] == "]":
            self._close(self.shortest if math.isnan(beats) else beats)
        elif self.open_at is not None:
            raise ValueError("A chord holds only notes. Close it with ] first.")
        elif word == "[":
            self.open_at, self.shortest = len(self.pitches), math.nan
        elif self.gaps:
            self.gaps[-1] += beats

    def _close(self, beats: float) -> None:
        if self.open_at is None:
            raise ValueError("No chord is open here. Write a chord as [C E G].")
        chord = self.pitches[self.open_at :]
        if not chord:
            raise ValueError("This chord is empty. Write a chord as [C E G].")
        # Without every octave, only the user knows which note is lowest.
        if all(octave for _, octave in chord):
            self.pitches[self.open_at :] = sorted(chord)
        self.sizes.append(len(chord))
        self.gaps.append(beats)
        self.open_at = None

    def pattern(self) -> Pattern:
        pitch, octave = zip(*self.pitches, strict=True)
        chord = np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)
        gap = np.array([*self.gaps[:-1], math.nan])[chord]
        columns = np.array(pitch, np.int16), np.array(octave, bool), chord, gap
        return Pattern(*columns, last_length=self.gaps[-1])
