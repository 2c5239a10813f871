import pytest

from pcsearch.notes.names import name_to_pitch, pitch_to_name

PITCHES = {"C4": 60, "a4": 69, "Cb4": 59, "B#3": 60, "C-1": 0, "G9": 127, "bb3": 58, "F𝄪4": 67}
CLASSES = {"b": 11, "bb": 10, "BB": 10, "bbb": 9, "Cb": 11, "B♯": 0, "e♭": 3, "F♮": 5, "Fx": 7}


def test_spellings():
    assert {name: name_to_pitch(name) for name in PITCHES | CLASSES} == (
        {name: (pitch, True) for name, pitch in PITCHES.items()}
        | {name: (pitch, False) for name, pitch in CLASSES.items()}
    )


@pytest.mark.parametrize("name", ["", "H", "C#b", "C10", "G#9", "Cb-1", "C4\n", "C٣", "4"])
def test_not_names(name):
    with pytest.raises(ValueError):
        name_to_pitch(name)


@pytest.mark.parametrize("flats", [False, True])
def test_every_pitch_comes_back(flats):
    for pitch in range(128):
        assert name_to_pitch(pitch_to_name(pitch, flats=flats)) == (pitch, True)
        assert name_to_pitch(pitch_to_name(pitch, False, flats=flats)) == (pitch % 12, False)
