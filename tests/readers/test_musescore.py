import re
import zipfile

import pytest

from pcsearch.readers import read

PART = '<Part><Staff id="1"/></Part>'


def staff(music, voices=True):
    """| separates bars, and @ ends what is outside a voice. {60} is a quarter note."""
    chord = r"<Chord><durationType>quarter</durationType>\1<Note><pitch>\2</pitch>\3</Note></Chord>"
    bars = re.sub(r"\{(<.*?>)?(\d+)(.*?)\}", chord, music).split("|")
    wrap = "<voice>{}</voice>" if voices else "{}"
    measures = ("".join(bar.split("@")[:-1]) + wrap.format(bar.split("@")[-1]) for bar in bars)
    return f"<Staff>{''.join(f'<Measure>{measure}</Measure>' for measure in measures)}</Staff>"


def line(kind, inside, reach):
    end = f"<next><location>{reach}</location></next>"
    return f'<Spanner type="{kind}"><{kind}>{inside}</{kind}>{end}</Spanner>'


def volta(number):
    return line("Volta", f"<endings>{number}</endings>", "<measures>1</measures>")


def marker(label):
    return f"<Marker><label>{label}</label></Marker>@"


@pytest.fixture
def mscz(tmp_path):
    def reading(score):
        listed = '<c><rootfile full-path="style.mss"/><rootfile full-path="a.mscx"/></c>'
        with zipfile.ZipFile(tmp_path / "a.mscz", "w") as archive:
            archive.writestr("META-INF/container.xml", listed)
            archive.writestr("style.mss", "<museScore/>")
            archive.writestr("Excerpts/p/p.mscx", "<museScore/>")
            archive.writestr("a.mscx", f"<museScore><Score>{score}</Score></museScore>")
        return read(tmp_path / "a.mscz")[0]

    return reading


@pytest.mark.parametrize(
    ("music", "pitches"),
    [
        (
            f"{{1}}|<startRepeat/>@{{2}}|<endRepeat>2</endRepeat>@{volta(1)}{{3}}|{volta(2)}{{4}}",
            [1, 2, 3, 2, 4],
        ),
        (
            f"{{1}}|{marker('segno')}{marker('coda')}{{2}}|<Jump><jumpTo>segno</jumpTo><playUntil>coda"
            f"</playUntil><continueAt>codab</continueAt></Jump>@{{3}}|{marker('codab')}{{4}}",
            [1, 2, 3, 2, 4],
        ),
        ("<LayoutBreak><subtype>section</subtype></LayoutBreak>@{1}|<endRepeat/>@{2}", [1, 2, 2]),
        (
            line("Ottava", "<subtype>8vb</subtype>", "<fractions>1/2</fractions>") + "{60}" * 3,
            [48, 48, 60],
        ),
        ("{1}|<RepeatMeasure/>|<multiMeasureRest>2</multiMeasureRest>@{2}", [1, 1]),
        ("{1}|{2}|<MeasureRepeat><subtype>2</subtype></MeasureRepeat>|", [1, 2, 1, 2]),
        ('{1<Spanner type="Tie"><Tie/></Spanner>}{1}{2<play>0</play>}', [1]),
        ("{<acciaccatura/>1}{<grace16after/>3}{2}{4}", [1, 2, 3, 4]),
    ],
)
def test_what_is_played(mscz, music, pitches):
    assert mscz(PART + staff(music)).notes.pitch.tolist() == pitches


def test_tuplets_voices_and_tempo_in_old_and_new_files(mscz):
    ratio = "<normalNotes>2</normalNotes><actualNotes>3</actualNotes>"
    tempo = "<Tempo><tempo>1</tempo></Tempo>"
    new = f"{tempo}<Tuplet>{ratio}</Tuplet>{'{60}' * 3}<endTuplet/>{{62}}</voice><voice>"
    new += "<location><fractions>3/4</fractions></location>{48}"
    old = f'{tempo}<Tuplet id="a">{ratio}</Tuplet>' + "{<Tuplet>a</Tuplet>60}" * 3
    old += "{62}<tick>1440</tick>{48}"
    for music in (staff(new), staff(old, voices=False)):
        assert mscz(PART + music).notes.onset.tolist() == [0, 0.667, 1.333, 2, 3]


def test_drums_linked_staves_and_parts_are_left_out_and_the_frame_has_the_title(mscz):
    parts = '<Part><Staff id="1"/><Staff id="2"><linkedTo>1</linkedTo></Staff></Part>'
    parts += '<Part><Staff id="3"><StaffType group="percussion"/></Staff></Part>'
    frame = "<Staff><VBox><Text><style>Title</style><text><b>Air</b></text></Text></VBox>"
    music = staff("{60}").replace("<Staff>", frame) + staff("{60}") + staff("{38}")
    tags = '<metaTag name="workTitle">Untitled score</metaTag><metaTag name="composer">A</metaTag>'
    reading = mscz(f"{tags}{parts}{music}<Score>{staff('{60}')}</Score>")
    assert reading.notes.pitch.tolist() == [60]
    assert reading.metadata == {"title": "Air", "composer": "A", "kind": "score"}
