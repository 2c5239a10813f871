from pathlib import Path

import pytest

import pcsearch
from pcsearch.errors import ReadError
from pcsearch.notes.names import pitch_to_name
from pcsearch.readers import abc, read


def names(notes):
    return " ".join(pitch_to_name(pitch) for pitch in notes.pitch)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[K:D] A2 FA", "A4 F#4 A4"),
        ("C, c' _B ^^F __E", "C3 C6 A#4 G4 D4"),
        ("^FFf=F^F|F", "F#4 F#4 F#5 F4 F#4 F4"),
        ("[I:propagate-accidentals octave] ^FFf", "F#4 F#4 F5"),
        ("M:4/4\nK:C\n|^FG\nF|", "F#4 G4 F#4"),
        ("%%MIDI nobarlines\nK:C\n^FGF", "F#4 G4 F4"),
        ("^c-|cc", "C#5 C5"),
        ("[K:Edor] FCG [K:Gm] BE [K:A Mixolydian] GC", "F#4 C#4 G4 A#4 D#4 G4 C#4"),
        ("[K:D =c] cf [K:clef=bass] f [K:D exp _b] fB", "C5 F#5 F#5 F5 A#4"),
        ("[K:C treble-8] c [K:C treble transpose=-2] c", "C4 A#4"),
        ('"Am"!fermata!A +accent+B ~.uc % def', "A4 B4 C5"),
        ("{ag}f [CE]-[CG]", "A5 G5 F5 C4 E4 G4"),
        ("C2 D2 & E4|", "C4 E4 D4"),
    ],
)
def test_pitches(text, expected):
    assert names(abc.text_to_notes(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C|:D|E:|F", "CDEDEF"),
        ("C:|D:|", "CCDD"),
        ("|:C::D:|", "CCDD"),
        ("|:C:||:D::|", "CCDDD"),
        ("|:C|1D:|2E||F|[1G:|[2A|]", "CDCEFGFA"),
        ("|:C|1D:|2E|F|1G:|2A|]", "CDCEFGFA"),
        ("|:C|1,2D:|3E|]", "CDCDCE"),
        ("|:C|1D:|E", "CDCE"),
        ("|:C|1D:|2E:|", "CDCE"),
        ("C|2D|E", "CDE"),
        ("|:C|1D:|2E|F|G:|", "CDCEFGFG"),
        ("|:C|1D|E:|2F|G|A|1B:|2C|]", "CDECFGABAC"),
        ("C||D|E:|", "CDEDE"),
        ("|:C||D:|", "CDCD"),
        ("|:C|D[|]:|E", "CDCDE"),
        ("C|\n:D : |E", "CDDE"),
        ("|:C|1D:|2E!fine!||F!D.C.!|", "CDCEFCE"),
        ("C|SD|E!dacoda!|F!D.S.!|OG|", "CDEFDEG"),
        ("C|!fine!DE|F!D.C.!|", "CDEFCD"),
        ("CS|DE|!D.S.!F|", "CDEFDEF"),
        ("U:T=!segno!\nK:C\nCTD|E!D.S.!|", "CDEDE"),
        ("K:C\nV:1\nCSD|E!D.S.!|\nV:2\nFG|A|", "CFDGEADGEA"),
        ("P:BA\nK:C\nV:1\nP:A\nC|\nP:B\nD|\nV:2\nP:A\nE|\nP:B\nF|", "DFCE"),
        ("K:C\n+ff+C +EG+|\nW:|: Fade", "CEG"),
        ("C|D!D.C.!|E:|", "CDCDEE"),
        ("P:(AB)2A\nK:C\nP:A\nC|\nP:B\n|:D:|", "CDDCDDC"),
    ],
)
def test_repeats(text, expected):
    assert names(abc.text_to_notes("[L:1/8]" * ("\n" not in text) + text))[::3] == expected


@pytest.mark.parametrize(
    ("text", "eighths"),
    [
        ("A A2 A/ A// A3/2 A/4", [1, 2, 0.5, 0.25, 1.5, 0.25]),
        ("A>B A<<B", [1.5, 0.5, 0.25, 1.75]),
        ("(3ABc d (3:2:2A2B c", [2 / 3] * 3 + [1, 4 / 3, 2 / 3, 1]),
        ("[C2E2]3 A-|A2", [6, 6, 3]),
        ("M:2/4\nK:C\nA [L:1/4] A [Q:1/4=60] A", [0.5, 2, 4]),
    ],
)
def test_lengths(text, eighths):
    assert abc.text_to_notes(text).duration * 4 == pytest.approx(eighths, abs=0.004)


def test_bars_count_an_upbeat_as_0_and_a_split_bar_once():
    notes = abc.text_to_notes("[M:2/4] C|D4|E3:|:F|G4|Z2|A4|")
    assert notes.bar.tolist() == [0, 1, 2, 0, 1, 2, 2, 3, 6]
    assert notes.beat[6] == 1.5


def test_each_tune_is_a_piece():
    reel, duet = read(Path(__file__).parent / "samples" / "tunes.abc")
    assert reel.metadata == {"title": "Café Reel", "composer": "Trad.", "kind": "score"}
    assert len(reel.notes) == 24 and reel.notes.seconds == 12
    assert duet.metadata["composer"] == "A. N. Other"
    assert names(duet.notes) == "G#2 A#4 C5 D5 D#3 D#5"
    assert duet.notes.part.tolist() == [1, 0, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        (
            "a.abc",
            "X:1\nK:C\nCDE|\n\nX:2\nT:Slip\nK:Q\nC|\n\nX:3\nK:D\nFGA|",
            "Line 7 (Slip): K:Q",
        ),
        ("a.pae", "'4CDE\n\n'4CZ\n'4xFGA", "Line 3: 'Z'"),
    ],
)
def test_a_faulty_tune_is_named_and_the_others_are_added(tmp_path, name, text, fault):
    (tmp_path / name).write_text(text)
    with pcsearch.Index(tmp_path / "store", create=True) as index:
        (notice,) = index.add(tmp_path / name).notices
        assert [names(index.notes(p.id)) for p in index.pieces()] == ["C4 D4 E4", "F#4 G4 A4"]
    assert f"{name}: One tune is left out. {fault}" in notice


def test_the_quick_count_of_a_file_follows_repeats_and_skips_words():
    text = 'X:1\nT:Faded\nK:C\nAB|:"Am"cd!fermata!e::|f\nw:a bed\n\nX:2\nK:G\nGG:|'
    assert abc._count_letters(text) == sum(len(r.notes) for r in abc.text_to_readings(text)) == 16


def test_words_are_not_played_and_double_spacing_loses_nothing():
    text = (
        "From a friend\n\nX:1\n\nK:G\n\nGA|\nw: a fa\n\nBF|\n\nPlayed at a dance\nDecade\nX:2\nK:C"
    )
    (reading,) = abc.text_to_readings(text)
    assert names(reading.notes) == "G4 A4 B4 F#4"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("F# G", "is a sharp"),
        ("K:D A2 FA", "in brackets"),
        ("[K:Q] A", "not a key"),
        ("[K:Es] A", "Es is Eb"),
        ("A/0", "not a length"),
        ("C,,,,,,", "pitch is -12"),
        ("P:((A99)99)99\nK:C\nP:A\nC|", "limit of 200,000 bars"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(ReadError, match=cause):
        abc.text_to_notes(text)


@pytest.mark.parametrize("signs", [">>>>", ">>> >", ">" * 6000], ids=len)
def test_broken_rhythm_does_not_pile_up(signs):
    assert abc.text_to_notes(f"M:2/4\nK:C\nA{signs}B|") == abc.text_to_notes("M:2/4\nK:C\nA>>>B|")


def test_every_title_is_kept_with_its_accents(tmp_path):
    path = tmp_path / "a.abc"
    path.write_text("X:1\nT:{\\/L}\\;aka\nT:Gannet\n+:Rock\nC:A\nC:B\nK:C\nC|")
    named = {"title": "Łąka", "other_titles": "Gannet Rock", "composer": "A; B"}
    assert read(path)[0].metadata == named | {"kind": "score"}
