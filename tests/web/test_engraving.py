"""What is engraved is the music that was given."""

import functools
import os
import re
import shutil
from xml.etree import ElementTree

import pytest

from pcsearch.demo import TUNES
from pcsearch.query import parse
from pcsearch.readers import read
from pcsearch.web.engraving import svg
from pcsearch.web.engraving.mei import sheet_to_mei
from pcsearch.web.engraving.passage import passage_to_sheet
from pcsearch.web.engraving.spelling import passage_key
from pcsearch.web.engraving.tune import query_to_sheet


def printed(sheet):
    """Each note and rest: its letter, printed accidental, octave, value, dot and tie."""
    found = []
    for item in ElementTree.fromstring(sheet_to_mei(sheet)).iter():
        if item.tag.endswith(("}note", "}rest")):
            name = item.get("pname", "r") + item.get("accid", "") + item.get("oct", "")
            value = (
                ":" + item.get("dur") + "." * int(item.get("dots", 0)) if item.get("dur") else ""
            )
            found.append(name + value + "~" * (item.get("tie") in ("i", "m")))
    return " ".join(found)


def score(tmp_path, abc):
    (tmp_path / "a.abc").write_text(f"X:1\nM:4/4\nL:1/4\n{abc}")
    return read(tmp_path / "a.abc")[0].notes


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("E D# E D# E B D C A", "e5:4 ds5:4 e5:4 ds5:4 e5:4 b4:4 dn5:4 c5:4 a4:4"),
        ("G4:1/2 Eb4:3 Cb4:0.26", "g4:8 ef4:2. cf4:16"),
        ("[F A C]:2", "f4 a4 c5"),
        ('abc:"[K:F] F A B c"', "f4:8 a4:8 bf4:8 c5:4"),
        ('contour:"*UUDR"', "a4:4 b4:4 c5:4 b4:4 b4:4"),
        ("composer:bach", ""),
    ],
)
def test_a_query_is_spelled_as_it_was_typed(query, expected):
    assert printed(query_to_sheet(parse(query))) == expected


@pytest.mark.parametrize(
    ("abc", "fifths", "expected"),
    [
        ("K:Dm\nD F A ^c | d B A2", -1, "d4:4 f4:4 a4:4 cs5:4 d5:4 b4:4 a4:2"),
        ("K:E\nE G B d | e>c B z | E4", 4, "e4:4 g4:4 b4:4 d5:4 e5:4. c5:8 b4:4 r:4 e4:1"),
        ("K:C\nC E G c- | c (3c/B/A/ F2", 0, "c4:4 e4:4 g4:4 c5:4~ c5:4 c5:8 b4:8 a4:8 f4:2"),
        ("K:C\nG | {d}c E F G | C4", 0, "g4:4 d5:16 c5:4 e4:4 f4:4 g4:4 c4:1"),
    ],
)
def test_a_score_is_printed_as_it_was_written(tmp_path, abc, fifths, expected):
    sheet = passage_to_sheet(score(tmp_path, abc), 0, 99, 0)
    assert (sheet.fifths, printed(sheet)) == (fifths, expected)


def test_every_note_of_the_demo_s_openings_is_drawn():
    for reading in read(TUNES):
        sheet = passage_to_sheet(reading.notes, 0, 1, 0)
        image = svg.mei_to_svg(sheet_to_mei(sheet), svg.BARS)
        drawn = {int(index) for index in re.findall(r'class="note n(\d+)"', image)}
        assert drawn == set(range(max(drawn) + 1))
        assert reading.notes.bar[max(drawn)] == sheet.measures[-1].number
        assert "<style" not in image
        for measure in sheet.measures:
            lengths = {sum(c.length for c in voice) for staff in measure.staves for voice in staff}
            assert len(lengths) == 1


def test_verovio_is_given_no_path_that_windows_would_misread(tmp_path, monkeypatch):
    folder = shutil.copytree(svg._fonts_folder(), tmp_path / "José" / "data")
    monkeypatch.setattr(svg, "_fonts_folder", lambda: folder)
    monkeypatch.setattr(svg, "_toolkit", functools.cache(svg._toolkit.__wrapped__))
    before = os.getcwd()
    drawn = svg.mei_to_svg(sheet_to_mei(query_to_sheet(parse("C D E"))), svg.TUNE)
    assert re.search(r'id="E050[^"]*"><path', drawn)  # the treble clef's outline
    assert (svg._toolkit().getResourcePath(), os.getcwd()) == (".", before)


def kern(tmp_path, *bars):
    lines = ["**kern\t**kern", "*M2/4\t*M2/4"]
    for number, bar in enumerate(bars, 1):
        lines += [f"={number}\t={number}", *(line.replace(" ", "\t") for line in bar.split("|"))]
    (tmp_path / "a.krn").write_text("\n".join([*lines, "*-\t*-"]))
    return read(tmp_path / "a.krn")[0].notes


def test_a_quick_run_is_one_tuplet_and_closing_graces_lead_on(tmp_path):
    run = "|".join(f". 60{name}" for name in ["a-", "b-", "cc", "dd-", "ee-", "ff", "gg"] * 2)
    first = f"2EE- 8.a-|. [16g|. 60g]|{run}|. 8qff|. 8qgg"
    sheet = passage_to_sheet(kern(tmp_path, first, "2AA- 2aa-", "2AA- 2cc"), 0, 99, 0)
    assert printed(sheet).startswith("a4:8. g4:16~ g4:32 a4:32 b4:32 c5:32")
    assert "f5:16 g5:16 a5:2" in printed(sheet)
    assert re.findall(r'tuplet num="(\d+)"', sheet_to_mei(sheet)) == ["15"]
    assert all(len(voices) == 1 for measure in sheet.measures for voices in measure.staves)


def test_a_hand_that_ranges_widely_keeps_one_staff(tmp_path):
    bar = "8CC 8ccc|8G 8cc|8e 8c|8cc 8E"
    assert len(passage_to_sheet(kern(tmp_path, bar, bar), 0, 99, 0).bass) == 2


def test_a_far_key_keeps_to_the_flats_of_its_piece():
    major, minor = [68, 70, 72, 73, 75, 77, 79, 68, 72, 75], [68, 70, 71, 73, 75, 76, 79, 68, 71]
    assert passage_key(major, minor) == (-7, True)
    assert passage_key(major, [75, 77, 79, 80, 82, 84, 86, 75]) == (-4, False)
