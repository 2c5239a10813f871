import pytest

from pcsearch.readers import read

METER = '<scoreDef meter.count="4" meter.unit="4"/>'


def document(body, head="", version="5.0"):
    return f'<mei meiversion="{version}"><meiHead>{head}</meiHead><music>{body}</music></mei>'


def score(section, definitions=METER):
    return f"<mdiv><score>{definitions}<section>{section}</section></score></mdiv>"


def notes(letters, more=""):
    return "".join(f'<note pname="{letter}" oct="4" dur="4" {more}/>' for letter in letters)


def staff(*layers, n=1):
    return f'<staff n="{n}">{"".join(f"<layer>{layer}</layer>" for layer in layers)}</staff>'


def bar(*layers, more=""):
    return f"<measure>{staff(*layers)}{more}</measure>"


@pytest.fixture
def mei(tmp_path):
    def readings(text):
        (tmp_path / "a.mei").write_text(text, encoding="utf-8")
        return read(tmp_path / "a.mei")

    return readings


@pytest.mark.parametrize(
    ("section", "pitches"),
    [
        (
            bar(
                notes("cccc"), more='<octave dis="15" dis.place="below" tstamp="4" tstamp2="1m+2"/>'
            )
            + bar(notes("cccc")),
            [60, 60, 60, 36, 36, 36, 60, 60],
        ),
        (
            bar(notes("c", 'xml:id="a" oct.ges="5"'), more='<octave startid="#a" endid="#b"/>')
            + bar(notes("d", 'xml:id="b"') + notes("e")),
            [72, 74, 64],
        ),
        (bar(notes("c"), more='<octave staff="2" tstamp="1" tstamp2="4"/>'), [60]),
        (
            bar(notes("b") + '<keySig><keyAccid pname="b" accid="f"/></keySig>' + notes("bf"))
            + bar(notes("b")),
            [71, 70, 65, 70],
        ),
        ('<scoreDef key.sig="mixed" key.sig.mixed="f5s b4f"/>' + bar(notes("fbc")), [66, 70, 60]),
        (
            bar(notes("cd") + "<halfmRpt/>") + bar(notes("e") + "<beatRpt/>"),
            [60, 62, 60, 62, 64, 64],
        ),
        (bar(notes("c")) + bar(notes("d")) + bar("<mRpt2/>") * 2 + bar("<mSpace/>"), [60, 62] * 2),
        (bar(notes("c")) + bar(notes("d")) + bar('<multiRpt num="2"/>') + bar(""), [60, 62] * 2),
        (bar(notes("c")) + bar("<mRpt/>", notes("e")), [60, 60, 64]),
        (
            f"<measure><ossia><staff><layer>{notes('d')}</layer></staff>{staff(notes('c'))}</ossia></measure>",
            [60],
        ),
        (
            bar(
                f'<chord dur="4"><app><lem>{notes("c")}</lem><rdg>{notes("d")}</rdg></app></chord>'
            ),
            [60],
        ),
        (
            bar(notes("c", 'xml:id="a"') + '<note copyof="#a"/>', notes("c", 'sameas="#a"')),
            [60, 60],
        ),
        ('<staffDef n="1" oct.default="5"/>' + bar('<note pname="c"/><note pnum="61"/>'), [72, 61]),
        (bar(notes("c", 'accid="su"') + notes("e", 'accid="1qf"')), [61, 64]),
        (
            '<staffDef n="1"><tuning tuning.standard="guitar.standard"/></staffDef>'
            + bar('<tabGrp dur="4"><note tab.course="5" tab.fret="3"/></tabGrp>'),
            [48],
        ),
        (
            staff(
                '<syllable><neume><nc pname="g" oct="3"/><nc pname="a" oct="3"/></neume></syllable>'
            ),
            [55, 57],
        ),
        (staff(notes("f", 'accid="s"') + notes("f")), [66, 65]),
    ],
)
def test_pitches(mei, section, pitches):
    assert mei(document(score(section)))[0].notes.pitch.tolist() == pitches


@pytest.mark.parametrize(
    ("version", "attributes", "seconds"),
    [
        ("3.0.0", 'dur="4" dur.ges="256"', 0.5),
        ("3.0.0", 'dur="4" dur.ges="0.4s"', 0.5),
        ("3.0.0", 'dur.ges="24p"', 1),
        ("3.0.0", 'dur="8" tuplet="i1" dur.ges="4p"', 0.167),
        ("4.0.1", 'dur.ppq="6"', 0.25),
        ("5.0", 'dur="4" dur.ges="2"', 1),
    ],
)
def test_lengths(mei, version, attributes, seconds):
    body = score(bar(f'<note pname="c" oct="4" {attributes}/>'), '<scoreDef ppq="12"/>')
    assert mei(document(body, version=version))[0].notes.duration.tolist() == [seconds]


def test_parts_sound_together_and_a_score_is_not_doubled_by_them(mei):
    def parts(*tunes):
        return f"<parts>{''.join(f'<part>{bar(notes(tune))}</part>' for tune in tunes)}</parts>"

    second = score(bar(notes("b"))).replace("</mdiv>", parts("b") + "</mdiv>")
    found = mei(document(f"<mdiv>{parts('cd', 'ef')}</mdiv>{second}"))[0].notes
    assert found.pitch.tolist() == [60, 64, 62, 65, 71]
    assert found.onset.tolist() == [0, 0, 0.5, 0.5, 1]
    assert found.part.tolist() == [0, 1, 0, 1, 0]


def test_headers_of_a_corpus(mei):
    heads = [
        '<title type="subordinate">Sub</title><title>A<rend>ir</rend></title><title>Weise</title>'
        "<composer><persName><foreName>A.</foreName><famName>Sample</famName></persName></composer>",
        '<title><titlePart type="main">Reel</titlePart><titlePart>for two</titlePart></title>'
        '<respStmt><persName role="encoder">E</persName><name role="composer">B</name></respStmt>',
    ]
    documents = (
        document(score(bar(notes("c"))), f"<fileDesc><titleStmt>{head}</titleStmt></fileDesc>")
        for head in heads
    )
    air, reel = (
        reading.metadata for reading in mei(f"<meiCorpus>{''.join(documents)}</meiCorpus>")
    )
    assert [air[name] for name in ("title", "other_titles", "subtitle")] == ["Air", "Weise", "Sub"]
    assert air["composer"] == "A. Sample"
    assert reel == {"title": "Reel", "subtitle": "for two", "composer": "B", "kind": "score"}
