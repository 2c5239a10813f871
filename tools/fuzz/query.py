"""Fuzz the query parser, the highlighter, quoting, the filters and the search by words.

    python -m tools.fuzz.query --seconds 600 [--seed N]

Prints each kind of fault once, with a query that shows it, and exits with 1 if there was any.
"""

from __future__ import annotations

import argparse
import contextlib
import random
import re
import sys
import time
import traceback

import numpy as np

from pcsearch.errors import QueryError
from pcsearch.notes import Notes
from pcsearch.query import FORMS, NOTATIONS, OPTIONS, TOKEN_KINDS, Pattern, parse, quote, tokens
from pcsearch.query.filters import Fields
from pcsearch.query.reading import Reading
from pcsearch.results import CONVINCING, Piece
from pcsearch.search.words.scoring import fit_words
from pcsearch.search.words.vocabulary import Vocabulary
from pcsearch.store import word_index

SEEDS = [
    "C G A C G# B D",
    "C4:1/2 Eb4:0.25 r:1 [F A C]:2 ? CDEFG e flat",
    'composer:bach|"händel" -year:1900..1950 path:*/live/* "a":1',
    "J.S. Bach Für Elise op9 no. 2 in c sharp minor -live moonlight",
    "chopin Bb G F G F Eb",
    "(ED#ED#EBDCA) cabbage DD BB",
    "X:1 L:1/8 K:G |:GAG =F2:|",
    "Fis:2 As H sol3:1/2 5_ 0",
    *(notation.example.strip('"') for notation in NOTATIONS.values()),
    *(f"{name}:{example}" for name, (example, _) in FORMS.items()),
    *(f"{name}={value}" for name, option in OPTIONS.items() for value in option.values),
]
ATOMS = [
    *"ABCDEFGHabcdefgrx0123456789 ,;|:=-+*?/\\.\"'[]#_\n\t\0\x1b",
    *"♯♭♮𝄪𝄫“”„«»‘’–−…½²٣İſßé\u0301\xa0\u200b\ufeff\ud800音，＃()^<>=",
    *["is", "es", "re", "60", "UD", "op", "in", "minor", "K:D ", "composer:"],
    *["..", "nan", "inf", "1e999", "1/0", "-1", "9" * 30, "flat", "do", "ti", "title:", '\\"'],
]
NOTES = Notes.of(range(40, 100))
SLOW_SECONDS = 5


def make_text(rng: random.Random) -> str:
    text = " ".join(rng.choices(SEEDS, k=rng.randint(0, 3)))
    for _ in range(rng.randint(0, 5)):
        at = rng.randint(0, len(text))
        added = "".join(rng.choices(ATOMS, k=rng.randint(0, 3)))
        if rng.random() < 0.004:
            added *= rng.choice([100, 5000, 30_000])
        text = text[:at] + added + text[at + rng.choice([0, 0, 1, 4]) :]
    return text


def check_pattern(pattern: Pattern) -> None:
    assert len(pattern) == len(pattern.octave) == len(pattern.chord) == len(pattern.gap) > 0
    assert np.all((pattern.pitch >= -1) & (pattern.pitch <= np.where(pattern.octave, 127, 11)))
    assert pattern.chord[0] == 0 and set(np.diff(pattern.chord)) <= {0, 1}
    assert np.all(np.isnan(pattern.gap) | (np.isfinite(pattern.gap) & (pattern.gap > 0)))


def check_reading(reading: Reading, text: str) -> None:
    assert reading.pattern is not None or reading.words
    if reading.pattern is not None:
        check_pattern(reading.pattern)
        assert reading.music_to_text(text).isprintable()
    if reading.words:
        piece = Piece(1, "", {"title": reading.words}, {}, 1, 1.0)
        fits = fit_words(Vocabulary(word_index.derived([piece])), reading.words)
        assert np.all((fits.confidence > 0) & (fits.confidence <= 1))
        # A pasted title finds its piece, unless it leaves a word out.
        assert re.search("[-−]", reading.words) or fits.confidence.max(initial=0) >= CONVINCING


def check(text: str) -> None:
    """Raise if the text makes anything misbehave."""
    found, end = tokens(text), 0
    for kind, start, stop in found:
        assert kind in TOKEN_KINDS and end <= start < stop <= len(text)
        end = stop
    metadata = {"title": text, "composer": ["Händel", "Bach"], "year": 1920, "a": 1.0}
    fields = Fields([Piece(1, text, metadata, {}, 1, 1.0)])
    try:
        query = parse(text)
    except QueryError as error:
        assert 0 <= error.start <= error.end <= len(text) + 1
        assert str(error).replace("\n", "").isprintable() and len(str(error)) < 1000
    else:
        assert all(kind != "error" for kind, _, _ in found)
        for reading in query.readings:
            check_reading(reading, text)
        with contextlib.suppress(QueryError):
            assert len(query.excerpt(NOTES))
        with contextlib.suppress(QueryError):
            assert fields.select(query).shape == (1,)
    if text.strip() and len(text) < 1000:
        assert fields.select(parse(f"composer:{quote(text)}")).shape == (1,)
        query = parse(f'title:{quote(text)} path:{quote(text)} "a":"1" top=3')
        assert [wanted.values for wanted in query.filters] == [(text,), (text,), ("1",)]
        assert query.top == 3 and fields.select(query)[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, faults, count = random.Random(arguments.seed), set(), 0
    deadline = time.monotonic() + arguments.seconds
    while time.monotonic() < deadline:
        text, started = make_text(rng), time.process_time()
        count += 1
        try:
            check(text)
            assert time.process_time() - started < SLOW_SECONDS, "too slow"
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{frame.filename}:{frame.lineno}") not in faults:
                faults.add(place)
                print(f"{place}: {ascii(error)[:200]}\n  {ascii(text)[:300]}", flush=True)
    print(f"{count:,} queries, {len(faults)} kinds of fault")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
