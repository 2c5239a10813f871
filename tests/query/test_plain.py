import pytest

from pcsearch import limits
from pcsearch.errors import QueryError
from pcsearch.query import parse


def music(text):
    return [it.music_to_text(text) for it in parse(text).readings if it.pattern]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("do re mi", "solfège (C D E)"),
        ("Sol3:1 do4:1/2 mib4", "solfège (G3 C4 Eb4)"),
        ("1 1 5 5 6 6 5 0", "degrees of the scale (C C G G A A G)"),
        ("1155665", "degrees of the scale (C C G G A A G)"),
        ("B A C H", "German note names (Bb A C B)"),
        ("d es c h", "German note names (D Eb C B)"),
        ("As Ges Eses Bes B", "Dutch note names (Ab Gb D Bb B)"),
        ("Fis4:1 Gis4:2 H4", "German note names (F#4 G#4 B4)"),
        ("60 62 64", "MIDI numbers (C4 D4 E4)"),
        ("[60, 62, 64]", "MIDI numbers (C4 D4 E4)"),
        ("+2 +2 -4", "intervals (C4 D4 E4 C4)"),
        ("*UUDR", "Parsons code (* U U D R)"),
        ("uudrd", "Parsons code (* U U D R D)"),
        ("[K:D] A2 FA", "ABC (A4 F#4 A4)"),
        ("^F G =F top=3", "ABC (F#4 G4 F4)"),
        ("X:1\nT:A Jig\nL:1/8\nK:D\n|:FA:|", "ABC (F#4 A4 F#4 A4)"),
        ("X:1 T:A Jig M:6/8 K:D |:FA:| kind:score", "ABC (F#4 A4 F#4 A4)"),
        ("DD AA BB A", "note names (D D A A B B A)"),
        ("dd aa bb a", "note names (D D A A B B A)"),
        ("CDEFGAB", "note names (C D E F G A B)"),
        ("C BB A", "note names (C Bb A)"),
        ("CC Bb A", "note names (C C Bb A)"),
        ("A2 FA", "note names (A2 F A)"),
        ("[F A C]", "note names ([F A C])"),
    ],
)
def test_notations_need_no_prefix(text, first):
    assert music(text)[0] == first


@pytest.mark.parametrize(
    "text",
    [
        *("(E D# E)", '"E D# E"', "“E D# E”", "E D# E.", "E/D#/E", "E，D#，E", "E、D#、E"),
        *("E D # E", "Ｅ Ｄ＃ Ｅ", "['E', 'D#', 'E']", "[E D# E]", "E -> D# -> E", "{E. D#. E.}"),
    ],
)
def test_punctuation_is_forgiven(text):
    pattern = parse(text).pattern
    assert (pattern.pitch.tolist(), pattern.chord.tolist()) == ([4, 3, 4], [0, 1, 2])


def test_a_doubtful_b_is_read_both_ways():
    assert music("GABC") == ["note names (G A B C)", "note names (G Ab C)"]
    assert music("Es F G B") == ["German note names (Eb F G Bb)", "Dutch note names (Eb F G B)"]


@pytest.mark.parametrize(
    "text",
    [
        *("fur elise", "La Campanella", "symphony 5", "op 9 no 2", "D 960", "D960", "1812"),
        *("canon in D", "nocturne e flat major", "A Day in the Life", "john cage", "J S Bach"),
        *("es ist ein ros", "la la land", "月光", "tune.mid", "Who?", "Sonata [live]"),
    ],
)
def test_words(text):
    query = parse(text)
    assert (query.pattern, query.words) == (None, text)


@pytest.mark.parametrize(
    ("text", "words", "notes"),
    [
        ("chopin Bb G F G F Eb", "chopin", 6),
        ("Bb G F G top=3 F Eb chopin nocturne", "chopin nocturne", 6),
        ("john cage C D E F", "john cage", 4),
        ("C D E F J S Bach", "J S Bach", 4),
        ("schubert D960 Bb Bb A Bb", "schubert D960", 4),
        ("ballade 1 C D E F", "ballade 1", 4),
        ("minuet in G D G A B C", "minuet in G", 5),
        ("bach B A C H", "bach", 4),
        ("mozart 1 1 5 5 6 6 5", "mozart", 7),
        ("beethoven ED#ED#EBDCA", "beethoven", 9),
        ('pae:"4CDE" chopin', "chopin", 3),
    ],
)
def test_words_beside_music(text, words, notes):
    query = parse(text)
    assert (query.words, len(query.pattern)) == (words, notes)


def test_too_many_words():
    assert parse("word " * limits.QUERY_WORDS).words
    with pytest.raises(QueryError, match="100 words"):
        parse("word " * (limits.QUERY_WORDS + 1))
