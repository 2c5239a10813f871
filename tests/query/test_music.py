import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.notes.names import pitch_to_name
from pcsearch.query import ANY, parse

NAN = float("nan")


@pytest.mark.parametrize(
    ("text", "pitches"),
    [
        ("C G A C G# B D", [0, 7, 9, 0, 8, 11, 2]),
        ("bb f♯ e♭ b b BB", [10, 6, 3, 11, 11, 10]),
        ("C,G, A,", [0, 7, 9]),
        ("\ufeffC\xa0D\u202fE\r\nF\u200b;G\t", [0, 2, 4, 5, 7]),
        ("| C D || E |", [0, 2, 4]),
        ("C-D-E - F–G", [0, 2, 4, 5, 7]),
        ("c-d-e:2 a:1 b:2 eb:1", [0, 2, 4, 9, 11, 3]),
        ("E flat:2 F-sharp4:1 B natural B♭\ufe0f", [3, 66, 11, 10]),
        ("CDEFG", [0, 2, 4, 5, 7]),
        ("ed#ed#e", [4, 3, 4, 3, 4]),
        ("C4A4B4", [60, 69, 71]),
        ("GABbC", [7, 9, 10, 0]),
        ("C-1 G9 Cb4", [0, 127, 59]),
        ("db-1 db9 GB9", [1, 121, 126]),
        ("C ? E ?? G", [0, ANY, 4, ANY, ANY, 7]),
        ("[G4 C4 E4] [G C E]", [60, 64, 67, 7, 0, 4]),
        ("C top=3 D composer:bach E", [0, 2, 4]),
        ('solfege:"Do ré mi fa sol la si sib"', [0, 2, 4, 5, 7, 9, 11, 10]),
        ('solfege:"la si la ti do me"', [9, 8, 9, 11, 0, 3]),
        ('solfege:"doh ray me te"', [0, 2, 4, 11]),
        ("solfège:do-re-mi", [0, 2, 4]),
        ('solfege:"sol_ do do’ re5"', [55, 60, 72, 74]),
        ('degrees:"1 b3 3b #4 8"', [0, 3, 3, 6, 0]),
        ("degrees:5-1-1-3", [7, 0, 0, 4]),
        ("degrees:1155", [0, 0, 7, 7]),
        ('degrees:"5_ 1 1\' 9"', [55, 60, 72, 74]),
        ('intervals:"+2 2, −4 0"', [60, 62, 64, 60, 60]),
        ("intervals:+2+2-4", [60, 62, 64, 60]),
        ('intervals:"+50 +50"', [27, 77, 127]),
        ('abc:"[K:D] A2 FA"', [69, 66, 69]),
        ('pae:"\'4C8DE"', [60, 62, 64]),
        ("pae:“’4C8DE”", [60, 62, 64]),
    ],
)
def test_pitches(text, pitches):
    assert parse(text).pattern.pitch.tolist() == pitches


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("C4 D ?", [True, False, False]),
        ('solfege:"do re"', [False, False]),
        ('degrees:"1 2"', [False, False]),
        ('degrees:"1 2\'"', [True, True]),
        ("intervals:2", [True, True]),
    ],
)
def test_which_octaves_are_known(text, known):
    assert parse(text).pattern.octave.tolist() == known


@pytest.mark.parametrize(
    ("text", "chords", "gaps"),
    [
        ("r:4 C:1/2 D:.25 r:1 E:½ F:3", [0, 1, 2, 3], [0.5, 1.25, 0.5, NAN]),
        ("C:1 r D E:2 F", [0, 1, 2, 3], [NAN, NAN, 2, NAN]),
        ("[C E]:2 [D:3 F:1]r:1 G", [0, 0, 1, 1, 2], [2, 2, 2, 2, NAN]),
        ('degrees:"1:2 [3 5]:1 1"', [0, 1, 1, 2], [2, 1, 1, NAN]),
    ],
)
def test_chords_and_gaps(text, chords, gaps):
    pattern = parse(text).pattern
    assert pattern.chord.tolist() == chords
    np.testing.assert_array_equal(pattern.gap, gaps)


@pytest.mark.parametrize("text", ['contour:"*UUDR"', "contour:uudr", 'contour:"* U U D S"'])
def test_contour(text):
    pattern = parse(text).pattern
    assert pattern.contour.tolist() == [0, 1, 1, -1, 0]
    assert pattern.pitch.tolist() == [ANY] * 5


@given(
    st.lists(st.tuples(st.integers(0, 127), st.booleans(), st.integers(1, 9)), min_size=1),
    st.sampled_from([" ", ",", ", ", " | ", "\n"]),
    st.sampled_from([str.lower, str.upper]),
)
def test_written_notes_are_read_back(notes, separator, case):
    words = [f"{pitch_to_name(pitch, flats=flats)}:{n}/4" for pitch, flats, n in notes]
    pattern = parse(case(separator.join(words))).pattern
    assert pattern.pitch.tolist() == [pitch for pitch, _, _ in notes]
    assert pattern.gap[:-1].tolist() == [n / 4 for _, _, n in notes[:-1]]


def test_limits():
    assert len(parse("C " * limits.QUERY_NOTES).pattern) == limits.QUERY_NOTES
    for text in ("C " * (limits.QUERY_NOTES + 1), "contour:" + "U" * limits.QUERY_NOTES):
        with pytest.raises(QueryError, match="200,000 notes"):
            parse(text)
    with pytest.raises(QueryError, match="1,000,000 characters"):
        parse(" " * (limits.QUERY_CHARACTERS + 1))
    assert len(parse("title:x " * limits.QUERY_TERMS).filters) == limits.QUERY_TERMS
    with pytest.raises(QueryError, match="2,000 options"):
        parse("title:x " * (limits.QUERY_TERMS + 1))
    with pytest.raises(QueryError, match="5,000 characters"):
        parse("title:" + "x" * (limits.FILTER_CHARACTERS + 1))
