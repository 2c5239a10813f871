import re

import pytest

from pcsearch.readers import read

BACK = '<barline location="right"><repeat direction="backward"/></barline>'


@pytest.fixture
def musicxml(tmp_path):
    """Reads bars that | separates, in which {C} is a quarter note and {C<tag/>} has more inside."""

    def reading(music, head=""):
        pitch = r"<pitch><step>\2</step><octave>4</octave></pitch>"
        note = rf"<note\1>{pitch}<duration>1</duration>\3</note>"
        measures = re.sub(r"\{( \S+ )?([A-G])(.*?)\}", note, music).replace(
            "|", "</measure><measure>"
        )
        text = f"<score-partwise>{head}<part><measure>{measures}</measure></part></score-partwise>"
        (tmp_path / "a.xml").write_text(text, encoding="utf-8")
        return read(tmp_path / "a.xml")[0]

    return reading


def style(text):
    return f"<attributes><measure-style>{text}</measure-style></attributes>"


def staff_type(number, kind):
    details = f'<staff-details number="{number}"><staff-type>{kind}</staff-type></staff-details>'
    return f"<attributes>{details}</attributes>"


@pytest.mark.parametrize(
    ("music", "played"),
    [
        ('<sound segno="a"/>{C}|<sound segno="b"/>{D}|{E}<sound dalsegno="a"/>', "CDECDE"),
        ('{C}<sound segno="a"/>{D}|{E}<sound dalsegno="a"/>', "CDEDE"),
        ('{C}<barline location="right" segno="a"/>|{D}<sound dalsegno="a"/>', "CDD"),
        ('{C}|<direction><segno/></direction>{D}<sound dalsegno="a"/>', "CDD"),
        (
            '{C}<sound tocoda="b"/>|{D}<sound dacapo="yes"/>|'
            '<sound coda="a"/>{E}|<sound coda="b"/>{F}',
            "CDCF",
        ),
        ('{C}<sound forward-repeat="yes"/>{D}' + BACK, "CDD"),
        ('{C}|<barline location="left"><repeat direction="backward"/></barline>{D}', "CCD"),
        ("{C}" + BACK + '|{D}<sound dacapo="yes"/>', "CCDCD"),
        ("{C}" + BACK.replace("/>", ' after-jump="yes"/>') + '|{D}<sound dacapo="yes"/>', "CCDCCD"),
        ('{C}{ time-only="2" D}' + BACK, "CCD"),
        *((staff_type(2, kind) + "{C}{D<staff>2</staff>}", "C") for kind in ("ossia", "cue")),
        (staff_type(1, "alternate") + "{C}", "C"),
        (
            style('<slash type="start"><except-voice>2</except-voice></slash>')
            + "{B}{C<voice>2</voice>}",
            "C",
        ),
        ("{C}{B<notehead>slash</notehead>}", "C"),
        ("{C}|{D}|" + style('<measure-repeat type="start">2</measure-repeat>') + "||{E}", "CDCDE"),
    ],
)
def test_what_is_played(musicxml, music, played):
    assert "".join("C D EF G A B"[pitch - 60] for pitch in musicxml(music).notes.pitch) == played


def test_credits(musicxml):
    head = (
        '<identification><creator type="poet">P</creator><creator type="composer">A</creator>'
        '<creator type="composer">B</creator></identification>'
        "<credit><credit-words>Harbour</credit-words><credit-words>Lights</credit-words></credit>"
        '<credit page="2"><credit-words>2</credit-words></credit>'
    )
    expected = {"composer": "A; B", "lyricist": "P", "credits": "Harbour Lights"}
    assert musicxml("{C}", head).metadata == expected | {"title": "a", "kind": "score"}
