"""Text with no prefix to its readings: music in some notation, words, or both.

Only the text decides here. Where it has several readings, the search tries each.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes.words import RULE, shown
from pcsearch.query.notations import FORMS, NOTATIONS
from pcsearch.query.notations.notation import Music, Notation, joined
from pcsearch.query.options import OPTIONS
from pcsearch.query.punctuation import tidy, without_brackets
from pcsearch.query.reading import Reading
from pcsearch.query.stretches import Stretches, looks_like_a_word
from pcsearch.query.syntax import OPENING_QUOTES, Span, terminal
from pcsearch.query.terms import split_left_out

#: Music of more words than this is not also tried as a title.
_LONGEST_TITLE = 8
#: A word such as "face" is tried as a tune beside other words only from this many notes on.
_LEAST_SPELLED = 6
#: The commonest query has no other reading, so no time is spent on looking for one.
_SEPARATE_NAMES = re.compile(r"(?:\[?(?:[A-G][#b]?|r)\d?\]?(?::\d++(?:[./]\d++)?)?(?: ++|$))++")


def runs_to_readings(runs: Sequence[Span]) -> list[Reading]:
    """The likeliest first. None if the runs hold only bar lines and hyphens."""
    if not runs:
        return []
    try:
        return _readings(runs)
    except QueryError as error:  # it may quote the tidied text
        raise QueryError(error.message, runs[0].query, error.start, error.end) from None


def _readings(runs: Sequence[Span]) -> list[Reading]:
    if _SEPARATE_NAMES.fullmatch(text := joined(runs)) and not without_brackets(text):
        return [_reading(NOTATIONS["letters"], NOTATIONS["letters"].read(runs)[0], runs)]
    if terminal("ABC_TUNE").match(runs[0].raw) and not runs[1:]:
        return [_reading(NOTATIONS["abc"], NOTATIONS["abc"].read(runs)[0], runs)]
    tidied = _rewritten(runs, [tidy(run.raw) for run in runs])
    views = [
        Stretches(notation, runs if notation.own_punctuation else tidied)
        for notation in NOTATIONS.values()
        if notation.guess
    ]
    letters = next(view for view in views if view.notation.name == "letters")
    if not letters.words:
        return []
    found, fault = _all_music(views, runs, tidied)
    if found:
        is_title = len(letters.words) <= _LONGEST_TITLE and not re.search(r"[:#+*]", text)
        is_quoted = runs[0].raw[0] in OPENING_QUOTES
        is_spelled = any(map(_spells, letters.words)) or (
            is_quoted and found[0].notation != "letters"
        )
        words = [Reading(words=_words(runs))] if is_title and is_spelled else []
        return words + found if is_quoted else found + words
    if fault:
        raise fault
    views.sort(key=lambda view: (-sum(view.music), view is not letters))
    _refuse_mistakes(next(view for view in views if not view.notation.own_punctuation), runs)
    for view in sorted(views, key=lambda view: (-_size(view), view is not letters)):
        if mixed := _music_and_words(view, runs):
            return mixed
    return [Reading(words=_checked_words(runs))]


def _spells(word: str) -> bool:
    """Whether a word of music could be a word of a title, as do and cabbage could."""
    return word.isalnum() and not re.fullmatch(r"(?i)[a-h](?:bb?|x)?\d?|rest|r|\d\d?", word)


def _size(view: Stretches) -> int:
    return sum(span.end - span.start for span in view.spans(view.longest()))


def _rewritten(runs: Sequence[Span], texts: Sequence[str]) -> list[Span]:
    """The same places in a query that has these texts there."""
    parts, end = [], 0
    for run, text in zip(runs, texts, strict=True):
        parts += [run.query[end : run.start], text]
        end = run.end
    query = "".join(parts)
    return [Span(query, run.start, run.end) for run in runs]


def _reading(notation: Notation, music: Music, spans: Sequence[Span], words: str = "") -> Reading:
    places = tuple((span.start, span.end) for span in spans)
    return Reading(music.pattern, words, notation.name, music.label, places)


def _guesses(notation: Notation, spans: Sequence[Span], least: int) -> list[Music]:
    assert notation.guess
    return [it for it in notation.guess(spans) if it.pattern and len(it.pattern) >= least]


def _all_music(
    views: list[Stretches], runs: Sequence[Span], tidied: list[Span]
) -> tuple[list[Reading], QueryError | None]:
    """The readings in which every word is music; and if letter names fail to be one, why."""
    found, fault = [], None
    bare = None if runs[1:] else without_brackets(tidied[0].raw)
    for view in views:
        notation = view.notation
        if not view.all_music:
            continue
        spans = runs if notation.own_punctuation else tidied
        try:
            guesses = _guesses(notation, spans, notation.least)
            if bare and not notation.own_punctuation:
                guesses = _chord_or_tune(guesses, _guesses(notation, _rewritten(runs, [bare]), 3))
        except QueryError as error:
            fault = error if notation.name == "letters" else fault
            continue
        found += [(music.doubt, _reading(notation, music, runs)) for music in guesses]
    return [reading for _, reading in sorted(found, key=lambda pair: pair[0])], fault


def _chord_or_tune(chords: list[Music], tunes: list[Music]) -> list[Music]:
    """Brackets around everything are a list's if its notes move by step, as no chord's do."""
    if not tunes or tunes[0].pattern is None:
        return chords
    steps = np.count_nonzero(np.abs(np.diff(tunes[0].pattern.heights())) <= 2)
    return tunes + chords if steps > 1 else chords


def _refuse_mistakes(view: Stretches, runs: Sequence[Span]) -> None:
    if path := re.search(r"\b[A-Za-z]:[\\/]\S*", runs[0].raw):
        raise runs[0].part(*path.span()).error('To search with a file, write file:"its path".')
    for place, word in enumerate(view.words[:-1]):
        name, value = word.lower(), view.words[place + 1].lower()
        is_option = name in OPTIONS and (value.isdigit() or value in OPTIONS[name].values)
        if is_option and sum(view.music) >= view.notation.least_beside_words:
            raise view.spans(range(place, place + 1))[0].error(f"Write {name}={value}.")
        if name in FORMS and name not in ("like", "file") and any(view.music[place + 1 :][:1]):
            raise view.spans(range(place, place + 1))[0].error(f"Write {name}:{FORMS[name][0]}.")
    if (wrong := view.mistake()) is not None:
        (span,) = view.spans(range(wrong, wrong + 1))
        view.notation.read([span])
        raise span.error(f"{shown(span.raw)} is not a note. {RULE}")


def _music_and_words(view: Stretches, runs: Sequence[Span]) -> list[Reading]:
    stretch, notation = view.longest(), view.notation
    spans = view.spans(stretch)
    if not spans or not (words := _words(runs, spans)):
        return []
    is_spelled = len(stretch) <= 2 and all(looks_like_a_word(view.words[k]) for k in stretch)
    try:
        least = _LEAST_SPELLED if is_spelled else notation.least_beside_words
        guesses = sorted(_guesses(notation, spans, least), key=lambda music: music.doubt)
    except QueryError:
        if notation.name == "letters" and len(stretch) > 3:
            raise
        return []
    if not guesses or not split_left_out(words)[0]:
        return []
    words = _checked_words(runs, spans)
    mixed = [_reading(notation, music, spans, words) for music in guesses]
    title = [Reading(words=_words(runs))] if len(stretch) <= _LONGEST_TITLE else []
    if is_spelled:
        return title + mixed
    is_plainly_music = notation.name == "letters" and len(stretch) > 3
    return mixed if is_plainly_music else mixed + title


def _words(runs: Sequence[Span], music: Sequence[Span] = ()) -> str:
    """The text of the runs, less the music."""
    cuts = sorted(at for span in (*runs, *music) for at in (span.start, span.end))
    parts = (runs[0].query[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    return " ".join(" ".join(parts).split()).strip(' ,;|()"“”„«»')


def _checked_words(runs: Sequence[Span], music: Sequence[Span] = ()) -> str:
    text, whole = _words(runs, music), dataclasses.replace(runs[0], end=runs[-1].end)
    wanted, left_out = split_left_out(text)
    if len(wanted) + len(left_out) > limits.QUERY_WORDS:
        raise whole.error(f"A query can have {limits.QUERY_WORDS} words. Use the most telling.")
    if not wanted:
        raise whole.error("Type some words to look for, or some notes, such as C D E.")
    return text
