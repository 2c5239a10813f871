import re
from fractions import Fraction

import numpy as np
import pytest

from pcsearch.demo import EXAMPLES, TUNES
from pcsearch.notes import notes_to_chords
from pcsearch.query import ANY, parse
from pcsearch.query.filters import Fields
from pcsearch.readers import read
from pcsearch.results import Piece

#: The notes of each tune's first part, written a second time in another notation.
OPENINGS = {
    "Für Elise": "E5 D#5 E5 D#5 E5 B4 D5 C5 A4 C4 E4 A4 B4 E4 G#4 B4 C5",
    "Prelude in C": "G4 C5 E5 G4 C5 E5 G4 C5 E5 G4 C5 E5 A4 D5 F5",
    "Minuet": "D5 G4 A4 B4 C5 D5 G4 G4 E5 C5 D5 E5 F#5 G5",
    "Eine kleine": "G5 D5 G5 D5 G5 D5 G5 B5 D6 C6 A5 C6 A5 C6 A5 F#5 A5 D5",
    "Symphony No. 5": "G4 G4 G4 Eb4 F4 F4 F4 D4 G4 G4 G4 Eb4 Ab4 Ab4 Ab4 G4 Eb5",
    "Ode": "F#4 F#4 G4 A4 A4 G4 F#4 E4 D4 D4 E4 F#4 F#4 E4 E4",
    "Canon": "F#5 E5 D5 C#5 B4 A4 B4 C#5 D5",
    "Greensleeves": "A4 C5 D5 E5 F#5 E5 D5 B4 G4 A4 B4 C5 A4 A4 G#4 A4 B4 G#4 E4",
    "Twinkle": "C5 C5 G5 G5 A5 A5 G5 F5 F5 E5 E5 D5 D5 C5",
    "Frère": "F4 G4 A4 F4 F4 G4 A4 F4 A4 Bb4 C5",
    "Happy": "D4 D4 E4 D4 G4 F#4 D4 D4 E4 D4 A4 G4 D4 D4 D5 B4",
    "Amazing": "D4 G4 B4 G4 B4 A4 G4 E4 D4",
    "Moonlight": "G#4 G#4 G#4 G#4 G#4 G#4 A4 G#4 F#4 B4 E4",
    "Piano Sonata": "C5 E5 G5 B4 C5 D5 C5 A5 G5 C6 G5 F5 E5 F5 E5",
    "Rondo": "B4 A4 G#4 A4 C5 D5 C5 B4 C5 E5 F5 E5 D#5 E5 B5 A5 G#5 A5 B5 A5 G#5 A5 C6",
    "Symphony No. 40": "Eb5 D5 D5 Eb5 D5 D5 Eb5 D5 D5 Bb5 Bb5 A5 G5 G5 F5 Eb5",
    "In the Hall": "B3 C#4 D4 E4 F#4 D4 F#4 F4 C#4 F4 E4 C4 E4",
    "Morning": "B5 G#5 F#5 E5 F#5 G#5 B5",
    "Lullaby": "G4 G4 Bb4 G4 G4 Bb4 G4 Bb4 Eb5 D5 C5 C5 Bb4",
    "Largo": "F4 Ab4 Ab4 F4 Eb4 Db4 Eb4 F4 Ab4 F4 Eb4",
    "Silent": "G4 A4 G4 E4 G4 A4 G4 E4 D5 D5 B4 C5 C5 G4",
    "Jingle": "B4 B4 B4 B4 B4 B4 B4 D5 G4 A4 B4",
    "Auld": "C4 F4 E4 F4 A4 G4 F4 G4 A4 F4 F4 A4 C5 D5",
    "God Save": "G4 G4 A4 F#4 G4 A4 B4 B4 C5 B4 A4 G4",
    "Invention": "C4 D4 E4 F4 D4 E4 C4 G4 C5 B4 C5 D5",
    "Cello": "G2 D3 B3 A3 B3 D3 B3 D3 G2",
    "Jesu": "G4 A4 B4 D5 C5 C5 E5 D5 D5 G5 F#5 G5 D5 B4 G4",
    "Gymnopédie": "F#5 A5 G5 F#5 C#5 B4 C#5 D5 A4 F#4",
    "Surprise": "C4 C4 E4 E4 G4 G4 E4 F4 F4 D4 D4 B3 B3 G3",
    "Au clair": "G4 G4 G4 A4 B4 A4 G4 B4 A4 A4 G4",
    "Oh!": "D4 E4 F#4 A4 A4 B4 A4 F#4 D4 E4 F#4 F#4 E4 D4 E4",
}


@pytest.fixture(scope="module")
def tunes():
    return {reading.metadata["title"]: reading for reading in read(TUNES)}


def parts(notes):
    if notes.part is None:
        return [notes.pitch]
    return [notes.pitch[notes.part == part] for part in np.unique(notes.part)]


def test_each_tune_opens_as_meant(tunes):
    assert len(tunes) == len(OPENINGS)
    for (title, reading), (start, opening) in zip(tunes.items(), OPENINGS.items(), strict=True):
        meant = parse(opening).pattern.pitch.tolist()
        assert title.startswith(start) and reading.metadata["composer"]
        assert parts(reading.notes)[0][: len(meant)].tolist() == meant, title


def test_many_tunes_have_accompaniment(tunes):
    assert sum(0 in np.diff(notes_to_chords(tune.notes)) for tune in tunes.values()) >= 10


def bar_length(bar):
    """In the tune's unit. A broken rhythm keeps its pair's sum, and a triplet loses one unit."""
    found = re.findall(r"[A-Ga-gz][,']*(\d*)(/?)", re.sub(r"\[.*?\]", "z", bar))
    return sum(Fraction(int(n or 1), 2 if half else 1) for n, half in found) - bar.count("(3")


@pytest.mark.parametrize("tune", TUNES.read_text(encoding="utf-8").split("\nX:")[1:], ids=len)
def test_bars_add_up(tune):
    header = dict(re.findall(r"^([A-Z]):(.*)", tune, re.MULTILINE))
    full = Fraction(header["M"]) / Fraction(header["L"])
    voices = [v for v in re.split(r"^[KV]:.*", tune, flags=re.MULTILINE)[1:] if v.strip()]
    lengths = [[bar_length(bar) for bar in voice.split("|")[:-1]] for voice in voices]
    first, *middle, last = lengths[0]
    assert all(voice == lengths[0] for voice in lengths), header["T"]
    assert set(middle) == {full} and (first + last) % full == 0, header["T"]
    assert 8 <= (first + sum(middle) + last) / full <= 16 and "Q" in header


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.about)
def test_each_example_is_in_its_tune(tunes, example):
    query, reading = parse(example.query), tunes[example.title]
    assert Fields([Piece(1, "", reading.metadata, {}, 1, 1.0)]).select(query)[0]
    if query.pattern is not None:
        pitch = query.pattern.pitch
        assert any(
            len(set(((window - pitch) % 12)[pitch != ANY])) == 1
            for part in parts(reading.notes)
            for window in np.lib.stride_tricks.sliding_window_view(part.astype(int), len(pitch))
        )
