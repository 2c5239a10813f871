"""Taking back the last note of a typed query."""

import pytest

from pcsearch.web.shorten import without_last_note


@pytest.mark.parametrize(
    ("text", "shorter"),
    [
        ("C D E4:1/2", "C D"),
        ("C,D,E,F composer:bach", "C,D,E composer:bach"),
        ("C-G-A", "C-G"),
        ("C D E flat", "C D"),
        ("C [C4 E4 G4]:2", "C"),
        ("CDEbF", "CDEb"),
        ("C G A H#", "C G A"),
        ("Bb G F chopin", "Bb G chopin"),
        ('solfege:"do re mi" top=3', 'solfege:"do re" top=3'),
        ("solfege:do kind:audio", "kind:audio"),
        ("do re mi fa", "do re mi"),
        ("1 1 5 5", "1 1 5"),
        ('abc:"[K:D] A c2d e>^f"', 'abc:"[K:D] A c2d e"'),
        ("K:D A2 FA", "K:D A2 F"),
        ('pae:"\'4C8DE"', 'pae:"\'4C8D"'),
        ("*UUDR", "*UUD"),
        ("+2 +2 -4 -1", "+2 +2 -4"),
    ],
)
def test_only_the_last_note_goes(text, shorter):
    assert without_last_note(text) == shorter


@pytest.mark.parametrize("text", ["", "composer:bach", "fur elise", "like:4 top=3", 'title:"open'])
def test_a_query_with_no_notes_stays_whole(text):
    assert without_last_note(text) == text
