import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes, notes_to_chords, notes_to_pitch_classes

#: Pairs of an onset in milliseconds and a pitch, close enough for chords to run together.
EVENTS = st.lists(st.tuples(st.integers(0, 400), st.integers(0, 127)), max_size=40)


def plain_chords(events, spread):
    chords, first = [], None
    for onset, pitch in sorted(events):
        if first is None or onset - first > spread:
            chords.append([])
            first = onset
        chords[-1].append(pitch)
    return [sorted(chord) for chord in chords]


def make(events, notated, offset=0.0):
    onsets = [offset + onset / 1000 for onset, _ in events]
    return Notes.of([pitch for _, pitch in events], onsets, notated=notated)


@given(EVENTS, st.booleans(), st.sampled_from([0, 0.1, 3600.007, 170_000]))
def test_standardisation_equals_the_plain_rule(events, notated, offset):
    notes = make(events, notated, offset)
    chords = plain_chords(events, 0 if notated else 50)
    assert notes_to_pitch_classes(notes).tolist() == [p % 12 for chord in chords for p in chord]
    assert notes_to_chords(notes).tolist() == [n for n, chord in enumerate(chords) for _ in chord]


def test_a_chord_is_measured_from_its_first_note():
    notes = Notes.of([72, 67, 64, 60, 55], [1.0, 1.03, 1.05, 1.051, 1.101])
    assert notes.pitch.tolist() == [64, 67, 72, 55, 60]
    assert notes_to_chords(notes).tolist() == [0, 0, 0, 1, 1]


@given(
    st.lists(st.tuples(st.integers(58, 62), st.floats(0, 0.3), st.floats(0, 9)), max_size=30),
    st.booleans(),
)
def test_notes_are_rebuilt_from_their_columns(rows, notated):
    pitch, onset, duration = ([row[n] for row in rows] for n in range(3))
    notes = Notes.of(pitch, onset, duration, bar=range(len(rows)), beat=onset, notated=notated)
    assert Notes.of(**notes.columns(), notated=notated) == notes
    assert notes.pitch.tolist() == [pitch[row] for row in notes.bar]


@pytest.mark.parametrize(
    "arguments",
    [
        (60,),
        (["C"],),
        ([128],),
        ([-1],),
        ([None],),
        ([[60, 62], [64]],),
        ([10**400],),
        ([60, 62], [0, 1, 2]),
        ([60], [float("nan")]),
        ([60], [-0.1]),
        ([60], [limits.PIECE_SECONDS + 1]),
        ([60], [0], [float("inf")]),
        ([60], [0], [1], [200]),
        (range(limits.PIECE_NOTES + 1),),
    ],
)
def test_bad_input(arguments):
    with pytest.raises(ReadError):
        Notes.of(*arguments)
