"""Plain twins of the kernels, which read like the formulas, and ways to make test music."""

import math
from fractions import Fraction

import numpy as np

from pcsearch import Notes
from pcsearch.notes.names import pitch_to_name


def lcs(query, text):
    """The textbook dynamic programme, a row at a time. -1 in the query is a wildcard."""
    text, row = np.asarray(text), np.zeros(len(text) + 1, int)
    for symbol in query:
        matched = row[:-1] + ((text == symbol) | (symbol < 0))
        row[1:] = np.maximum.accumulate(np.maximum(row[1:], matched))
    return int(row[-1])


def shifted(query, shift):
    return [symbol if symbol < 0 else (int(symbol) + shift) % 12 for symbol in query]


def windows(text, m, d):
    if d is None:
        return [text]
    size, step = math.ceil(2 * Fraction(d) * m), math.ceil(Fraction(d))
    return [text[n : n + size + 1] for n in range(0, len(text) - size, step)] or [text]


def score(rank, query, text, y=None, d=None, shifts=12, lcs=lcs):
    parts = windows(text, len(query), d)
    best = max(lcs(shifted(query, shift), part) for shift in range(shifts) for part in parts)
    log = math.log(max(len(text), 2))
    return best / {"si": len(text), "sk": len(text) * log}.get(rank, log ** (y or 0))


def typed(string):
    return " ".join("?" if p < 0 else pitch_to_name(int(p) % 12, False) for p in string)


def line(string, pace=0.25):
    """One note after another, in the middle octave."""
    return Notes.of(60 + np.asarray(string, int) % 12, duration=pace)


def wander(rng, count, low=60, high=79):
    """A tune: mostly steps, within a range."""
    pitch = [int(rng.integers(low, high))]
    while len(pitch) < count:
        step = int(rng.choice([-5, -4, -3, -2, -2, -1, -1, 0, 1, 1, 2, 2, 3, 4, 5]))
        pitch.append(pitch[-1] + (step if low <= pitch[-1] + step <= high else -step))
    return np.array(pitch)


def texture(rng, voices, pace=0.4):
    """Voices in step, played a little unevenly."""
    onset = np.concatenate([1 + pace * np.arange(len(voice)) for voice in voices])
    return Notes.of(np.concatenate(voices), onset + rng.uniform(0, 0.02, len(onset)), pace * 0.95)


def chorale(rng, count):
    return [wander(rng, count, low, low + 11) for low in (72, 58, 42)]


def fill(index, pieces):
    """Add pieces in one transaction, titled by their place."""
    from pcsearch.store import prepare

    with index.store.write() as writer:
        for k, notes in pieces if isinstance(pieces, zip) else enumerate(pieces):
            writer.add(prepare(notes), f"/music/{k}.mid", {"title": str(k), "kind": "midi"}, {})
