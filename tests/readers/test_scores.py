import zipfile
from pathlib import Path

import pytest

from pcsearch.errors import ReadError
from pcsearch.readers import VERSIONS, kern, pae, read

SAMPLES = Path(__file__).parent / "samples"
DUET = (SAMPLES / "duet.musicxml").read_text(encoding="utf-8")


def test_musicxml_sounds_at_concert_pitch_with_ties_and_repeats():
    (reading,) = read(SAMPLES / "duet.musicxml")
    notes = reading.notes
    assert notes.pitch.tolist() == [48, 55, 72, 77, 64, 76] * 2
    assert notes.onset.tolist() == [0, 0, 0, 0.875, 1, 1, 4, 4, 4, 4.875, 5, 5]
    assert notes.duration.tolist() == [2, 2, 1, 0.125, 1, 3] * 2
    assert notes.part.tolist() == [1, 1, 0, 0, 1, 0] * 2
    assert notes.beat.tolist() == [0, 0, 0, 1, 1, 1] * 2
    assert set(notes.bar) == {7} and notes.notated
    title = "Duette: Für Klarinette"
    assert reading.metadata == {"title": title, "composer": "Anon.", "kind": "score"}
    assert reading.source == {"reader": "musicxml", "version": VERSIONS["musicxml"]}


def test_mxl(tmp_path):
    path = tmp_path / "duet.MXL"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("other.xml", "<a/>")
        archive.writestr("META-INF/container.xml", '<c><rootfile full-path="s/d.xml"/></c>')
        archive.writestr("s/d.xml", DUET)
    assert read(path) == read(SAMPLES / "duet.musicxml")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ReadError, match="damaged"):
        read(path)


def test_timewise_musicxml_with_a_jump_to_the_coda(tmp_path):
    signs = ["", 'segno="s"', 'tocoda="c"', 'dalsegno="s"', 'coda="c"']
    measures = "".join(
        f'<measure number="{n}"><part id="P"><sound {sign}/><note><pitch><step>C</step>'
        "<octave>4</octave></pitch><duration>1</duration></note></part></measure>"
        for n, sign in enumerate(signs, 1)
    )
    path = tmp_path / "a.xml"
    path.write_text(f"<score-timewise>{measures}</score-timewise>")
    assert read(path)[0].notes.bar.tolist() == [1, 2, 3, 4, 2, 3, 5]


def test_mei():
    (reading,) = read(SAMPLES / "air.mei")
    notes = reading.notes
    assert notes.pitch.tolist() == [66, 61, 62, 61] * 2 + [55, 59]
    assert notes.onset.tolist() == [0, 0.333, 0.667, 1, 4, 4.333, 4.667, 5, 6, 6]
    assert notes.duration[[3, 7, 9]].tolist() == [3, 1, 1.5]
    assert notes.bar.tolist() == [1] * 8 + [3, 3]
    assert reading.metadata == {"title": "Air", "composer": "Anon.", "kind": "score"}


def test_mei_prefers_the_sounding_length(tmp_path):
    text = (SAMPLES / "air.mei").read_text(encoding="utf-8")
    path = tmp_path / "a.mei"
    path.write_text(text.replace('dots="1"', 'dots="1" dur.ges="8" dots.ges="0"'))
    assert read(path)[0].notes.duration[-1] == 0.5


def test_kern_with_sections_and_split_spines():
    (reading,) = read(SAMPLES / "minuet.krn")
    notes = reading.notes
    assert notes.pitch.tolist() == [76, 55, 58, 74, 66] * 2 + [36, 60, 67, 69, 71]
    assert notes.onset[-5:].tolist() == [6.125, 6.125, 7.125, 7.458, 7.792]
    assert notes.duration[[4, 9]].tolist() == [2, 3]
    assert notes.part[-5:].tolist() == [1, 0, 0, 0, 0]
    assert notes.bar.tolist() == [1] * 10 + [2] * 5
    assert (reading.metadata["title"], reading.metadata["year"]) == ("Menüett", 1725)


def test_kern_signifiers_ossias_and_records():
    records = "!!!OTL@EN: Night\n!!!OTL@@DE: Nacht\n!!!COM:\n!!!COS1: A\n!!!COS2: B\n"
    music = "**kern 4cWR 4Rd 4ccr *^ *S/sic\t*S/ossia 4e\t4f *v\t*v 4g *-".replace(" ", "\n")
    (reading,) = kern.text_to_readings(records + music)
    assert reading.notes.pitch.tolist() == [60, 64, 67]
    named = {"title": "Nacht", "other_titles": "Night", "composer": "A; B"}
    assert reading.metadata == named | {"kind": "score"}


def test_kern_repeats_by_bar_lines_and_segments_are_pieces():
    one = "**kern 4c =1!|: 2d =2:|! 3%2e == *-".replace(" ", "\n")
    first, second = kern.text_to_readings(f"{one}\n**kern\n0BB-\n*-")
    assert first.notes.pitch.tolist() == [60, 62, 62, 64]
    assert first.notes.bar.tolist() == [0, 1, 1, 2]
    assert first.notes.duration[-1] == 1.333
    assert (second.notes.pitch[0], second.notes.duration[0]) == (46, 4)
    with pytest.raises(ReadError, match="Line 2 has 1 spines where 2"):
        kern.text_to_readings("**kern\t**kern\n4c\n*-\t*-")


@pytest.mark.parametrize(
    ("text", "pitches", "quarters"),
    [
        ("'4C8DE", [60, 62, 64], [1, 0.5, 0.5]),
        ("%G-2 $xFC @c ,2F''nCC/C", [54, 72, 72, 73], [2] * 4),
        ("8.6ABAB", [69, 71] * 2, [0.75, 0.25] * 2),
        ("4(8CDE)4(F)", [60, 62, 64, 65], [1 / 3] * 3 + [1]),
        ("2xF+/4FF", [66, 65], [3, 1]),
        ("4E^C-/i/", [60, 64] * 2, [1] * 4),
        ("!8CD!f2E://", [60, 62, 60, 62, 64] * 2, [0.5, 0.5, 0.5, 0.5, 2] * 2),
        ("4CgED", [60, 64, 62], [1, 0.125, 1]),
        ("4C^-D", [60, 62], [1, 1]),
    ],
)
def test_plaine_and_easie(text, pitches, quarters):
    notes = pae.text_to_notes(text)
    assert notes.pitch.tolist() == pitches
    assert notes.duration * 2 == pytest.approx(quarters, abs=0.002)


def test_plaine_and_easie_files_and_errors(tmp_path):
    notes = read(SAMPLES / "incipit.pae")[0].notes
    assert notes.pitch[:5].tolist() == [65, 67, 69, 70, 72]
    assert (notes.bar[0], notes.onset[1]) == (3, 3.1)
    path = tmp_path / "a.pae"
    path.write_text('{"keysig": "bB", "timesig": null, "data": "4B"}')
    assert read(path)[0].notes.pitch.tolist() == [70]
    with pytest.raises(ReadError, match="'H' has no meaning"):
        pae.text_to_notes("4AH")


@pytest.mark.parametrize(
    ("name", "text", "pitches"),
    [
        ("scale", "G A B C D", [67, 69, 71, 72, 74]),
        ("leaps", "c4,g;bb | f♯ - E flat", [60, 55, 58, 54, 51]),
        ("chords", "[C G] [C E]:2 r C-1", [60, 67, 60, 64, 0]),
        ("notes", "Minuet in G\n# by ear\nD5:½ G4 // twice", [74, 67]),
        ("abc", "X:1\nK:D\nFA", [66, 69]),
        ("together", "Cage\nCDE F#G:2 [CEG] EbD", [60, 62, 64, 66, 67, 72, 76, 79, 75, 74]),
    ],
)
def test_note_names(tmp_path, name, text, pitches):
    path = tmp_path / f"{name}.txt"
    path.write_text(text, encoding="utf-8")
    assert read(path)[0].notes.pitch.tolist() == pitches


def test_note_names_keep_time_and_name_a_slip(tmp_path):
    (reading,) = read(SAMPLES / "melody.txt")
    assert reading.metadata["title"] == "Für Elise"
    assert reading.notes.onset.tolist() == [0, 0.25, 0.5, 1, 1.5, 1.5, 1.5, 3, 3.5, 4, 4.5]
    path = tmp_path / "a.txt"
    path.write_text("C H H\nC D E")
    with pytest.raises(ReadError, match='Line 1: "H" is not a note'):
        read(path)
    path.write_text("C E G# " * 100)
    assert read(path)[0].notes.pitch.max() <= 107


def mei(tmp_path, section):
    meter = '<scoreDef meter.count="4" meter.unit="4"/>'
    path = tmp_path / "a.mei"
    path.write_text(f"<mei><music><mdiv><score>{meter}{section}</score></mdiv></music></mei>")
    return read(path)[0].notes


def measure(letters, more=""):
    notes = "".join(f'<note pname="{letter}" oct="4" dur="4"/>' for letter in letters)
    return f'<measure><staff n="1"><layer>{notes}</layer></staff>{more}</measure>'


@pytest.mark.parametrize(
    ("order", "pitches"), [("#a #b #a", [60, 62, 60, 64]), ("#a #lost", [60, 62, 64])]
)
def test_mei_follows_an_expansion(tmp_path, order, pitches):
    a, b = (f'<section xml:id="{n}">{measure(note)}</section>' for n, note in ("ac", "bd"))
    section = f'<section><expansion plist="{order}"/>{a}{b}</section>{measure("e")}'
    assert mei(tmp_path, section).pitch.tolist() == pitches


def test_mei_times_an_upbeat_beside_a_bar_rest_and_a_tempo_inside_a_bar(tmp_path):
    upbeat = measure("c", '<staff n="2"><layer><mRest/></layer></staff>')
    notes = mei(tmp_path, upbeat + measure("defg", '<tempo tstamp="3" midi.bpm="60"/>'))
    assert notes.onset.tolist() == [0, 0.5, 1, 1.5, 2.5]


@pytest.mark.parametrize(
    ("start", "end", "link"),
    [('tie="i"', 'tie="t"', ""), ('xml:id="a"', 'xml:id="b"', '<tie startid="#a" endid="#b"/>')],
)
def test_mei_joins_a_marked_tie_across_a_gap(tmp_path, start, end, link):
    """A written-out arpeggio ties each of its notes to the chord that follows."""
    first = measure("ceg", link).replace('pname="c"', f'pname="c" {start}')
    notes = mei(tmp_path, first + measure("c").replace("<note", f"<note {end}"))
    assert notes.pitch.tolist() == [60, 64, 67] and notes.duration[0] == 2
