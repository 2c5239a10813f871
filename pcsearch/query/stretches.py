"""Plain text as one notation sees it: which of its words are notes, and which are mistakes."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Sequence

from pcsearch.query.lexicon import CATALOGUES
from pcsearch.query.notations.notation import Notation
from pcsearch.query.syntax import Span, terminal
from pcsearch.runtime.caching import cached

_MODE = re.compile(r"(?i)maj(?:or)?|min(?:or)?|dur|moll")
_BEFORE_NUMBER = CATALOGUES | {"no", "nr", "opus", "kv"}


def is_real_word(word: str) -> bool:
    """As opposed to a number, or a note that went wrong."""
    return not any(terminal(name).fullmatch(word) for name in ("MISTYPED_NOTE", "NUMBER"))


def looks_like_a_word(word: str) -> bool:
    """Such as Cage, though it spells notes."""
    return len(word) > 2 and word.isalnum() and not re.search(r".[A-Z]|[^\W\d]\d", word)


class Stretches:
    """The words of some runs of text, and for each whether the notation takes it as music."""

    def __init__(self, notation: Notation, runs: Sequence[Span]) -> None:
        self.notation, self._runs = notation, runs
        self.words = [word for run in runs for word in notation.words.findall(run.raw)]
        self._accepts = functools.cache(notation.accepts)

    @property
    def all_music(self) -> bool:
        return all(map(self._accepts, self.words))

    @cached
    def music(self) -> list[bool]:
        """The G of "in G" and of "G minor", and the 9 of "Op. 9", are words."""
        words = self.words
        return [
            self._accepts(word)
            and not _MODE.fullmatch(after)
            and before.lower() != "in"
            and not (before.lower() in _BEFORE_NUMBER and word.isdigit())
            for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        ]

    @cached
    def _places(self) -> list[tuple[Span, int, int]]:
        split = self.notation.words.finditer
        return [(run, *found.span()) for run in self._runs for found in split(run.raw)]

    def spans(self, which: range) -> list[Span]:
        """The text of those words, with one span for each run that they lie in."""
        spans = []
        for run, group in itertools.groupby(self._places[which.start : which.stop], lambda p: p[0]):
            places = list(group)
            spans.append(run.part(places[0][1], places[-1][2]))
        return spans

    def longest(self) -> range:
        """The longest stretch of music, less any word such as Cage at the ends of a tune."""
        best, start = range(0), 0
        for is_music, group in itertools.groupby(self.music):
            stretch = range(start, start := start + len(list(group)))
            best = max(best, stretch, key=self._letters) if is_music else best
        notes = [k for k in best if not looks_like_a_word(self.words[k])]
        if self.notation.name == "letters" and len(notes) >= self.notation.least_beside_words:
            return range(notes[0], notes[-1] + 1)
        return best

    def _letters(self, stretch: range) -> int:
        return sum(len(self.words[k]) + 2 for k in stretch)

    def mistake(self) -> int | None:
        """The first word that is rather a mistyped note of a tune than a word to look for."""
        notes = [is_music and word not in "[]" for is_music, word in self._pairs()]
        wrong = [k for k, word in enumerate(self.words) if not self._accepts(word)]
        count = sum(notes)
        if count < self.notation.least or not wrong:
            return None
        mistyped = terminal("MISTYPED_NOTE").fullmatch
        if all(mistyped(self.words[k]) for k in wrong) and count >= len(wrong):
            return wrong[0]
        if count < self.notation.least_beside_words:
            return None
        padded = [False, False, *notes, False, False]
        for k in wrong:
            word, before, after = self.words[k], padded[k : k + 2], padded[k + 3 : k + 5]
            is_article = k == 1 and self.words[0].lower() in ("a", "la", "le")
            if before[1] and after[0] and count >= 2 * len(wrong) and not is_article:
                return k
            if mistyped(word) and (all(before) or all(after)):
                is_work = k > 0 and not before[1] and re.fullmatch(r"\w\d+|[IVX]", word)
                is_initial = re.fullmatch(r"\w", word) and self._word_follows(k)
                if not is_work and not is_initial:
                    return k
            if word.isdigit() and all(before) and not self._word_follows(k):
                return k
        return None

    def _pairs(self) -> zip[tuple[bool, str]]:
        return zip(self.music, self.words, strict=True)

    def _word_follows(self, place: int) -> bool:
        later = range(place + 1, min(place + 3, len(self.words)))
        return any(not self.music[k] and len(self.words[k]) > 2 for k in later)
