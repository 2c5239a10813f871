import random
import re
import runpy
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcsearch.errors import QueryError
from pcsearch.notes import Notes
from pcsearch.query import FORMS, OPTIONS, RANKERS, parse, quote, tokens

ROOT = Path(__file__).parents[2]
DOC = (ROOT / "docs" / "queries.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", {"pattern": None, "rank": "auto", "top": 10, "transpose": True, "at_start": False}),
        ("C y=1.7", {"rank": "sy", "y": 1.7, "window": None}),
        ("C y=0", {"rank": "sy", "y": 0}),
        ("C rank=sy", {"y": 2.0}),
        ("C rank=SD", {"rank": "sd", "y": None, "window": Fraction(11, 10)}),
        ("C window=1.3 y=2", {"rank": "sd", "y": 2.0, "window": Fraction(13, 10)}),
        ("C TOP = 5, top=7,Transpose=Off,", {"top": 7, "transpose": False}),
        ("C at=start candidates=all", {"at_start": True, "candidates": "all"}),
        ("candidates=300 like:42", {"candidates": 300, "like": 42}),
        ("like:0 notes=5..", {"like": 0, "note_range": (5, None)}),
        ("file:a.mid time=1:02:03.5..", {"file": "a.mid", "time_range": (3723.5, None)}),
        ("file: “a b.mid” time=30-1:00", {"file": "a b.mid", "time_range": (30, 60)}),
        (r'file:"C:\new\tune.mid"', {"file": r"C:\new\tune.mid"}),
        (r'file:"\\host\a\" title:"x"', {"file": "\\\\host\\a\\"}),
        ("file:'it is.mid'", {"file": "it is.mid"}),
        ('file:"a\xa0“b”.mid"', {"file": "a\xa0“b”.mid"}),
    ],
)
def test_options(text, expected):
    query = parse(text)
    assert {name: getattr(query, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("text", "token", "words"),
    [
        ("C G A H# B", "H#", "In German spelling, H is B"),
        ("C J4", "J4", "not a note"),
        ("C B- D", "B-", "flat as b"),
        ("C A9", "A9", "outside the range"),
        (r"C:\tune.mid", r"C:\tune.mid", "file:"),
        ("C D:0", "D:0", "not a length"),
        ("C D:1/0", "D:1/0", "not a length"),
        ("C D:-1", "D:-1", "not a length"),
        ("C [E G", "[", "closing ]"),
        ("C E] G", "]", "No chord is open"),
        ("[C r E]", "r", "only notes"),
        ("|: C D :|", ":", "repeats"),
        ("? r", "? r", "at least one note"),
        ("C tpo=3", "tpo", "Did you mean top=?"),
        ("C rank=melodie", "melodie", "Did you mean melody?"),
        ("composer=bach", "composer", "takes a colon"),
        ("like=3", "like", "colon"),
        ("C top=", "top=", "missing"),
        ("C top=0", "0", "whole number"),
        ("C top=1.5", "1.5", "whole number"),
        ("C y=nan", "nan", "number"),
        ("C y=1e999999999", "1e999999999", "number"),
        ("C window=1/0", "1/0", "number"),
        ("C window=0", "0", "number"),
        ("like:1 notes=0..4", "0..4", "counted from 1"),
        ("like:1 notes=9..4", "9..4", "first and a last"),
        ("like:1 time=0:75..2:00", "0:75..2:00", "0:30..1:00"),
        ("like:x", "x", "id"),
        ("-like:3", "like", "no minus"),
        ("like:3 file:a", "file", "one piece of music"),
        ("abc:A B", "B", "in quotes"),
        ("C rank=auto y=2", "y", "rank=sy"),
        ('C title:"cello', '"cello', "Close this quote"),
        ("title: top=5", "top=5", "no value"),
        ("C - composer:liszt", "composer", "minus"),
        ("year:1950..1900", "1950..1900", "1900..1950"),
        ("year:>1900", ">1900", "1900.."),
        ('solfege:"do xo"', "xo", "not a syllable"),
        ('degrees:"1 x"', "x", "not a degree"),
        ("C D xyz E F", "xyz", "not a note"),
        ("E D# E D# E B D C S", "S", "not a note"),
        ("chopin Bb G F G F Eb#", "Eb#", "not a note"),
        ("E5 D#5 E5 B44 D5", "B44", "Octaves go"),
        ("do re mi xa sol", "xa", "not a syllable"),
        ("1 2 3 x 4 5", "x", "not a degree"),
        ("C D E top 5", "top", "top=5"),
        ("solfege:do re mi", "re", "in quotes"),
        ("1 2 3 transpose=off", "transpose", "no key"),
        ("-chopin", "-chopin", "words to look for"),
        ('intervals:"2 M3"', "M3", "semitones"),
        ('contour:"*UXD"', "X", "U (up)"),
    ],
)
def test_errors_point_at_the_token(text, token, words):
    with pytest.raises(QueryError) as caught:
        parse(text)
    assert text[caught.value.start : caught.value.end] == token
    assert words in caught.value.message


def test_excerpt():
    notes = Notes.of([60, 62, 64, 65, 67], [0, 0.98, 1.01, 2, 3])

    def pitches(options):
        return parse(f"like:1 {options}").excerpt(notes).pitch.tolist()

    assert pitches("") == [60, 62, 64, 65, 67]
    assert pitches("notes=2..4") == [62, 64, 65]
    assert pitches("notes=4..99") == [65, 67]
    assert pitches("time=..1") == [60, 62, 64]
    assert pitches("time=1..3") == [65]
    assert pitches("time=2.. notes=..4") == [65]
    for options in ("notes=6..9", "time=1:00..", "time=0..0"):
        with pytest.raises(QueryError, match="has 5 notes"):
            pitches(options)


@given(st.text(st.sampled_from("a \\\"“”'|:=,\n") | st.characters(), min_size=1).filter(str.strip))
def test_quoted_text_stays_text(text):
    query = parse(f'title:{quote(text)} path:"x" top=3')
    assert [wanted.values for wanted in query.filters] == [(text,), ("x",)]


def test_tokens():
    text = '[C4 Q] r:1 -title:"a b"|c Top = 5 y=x like:3 path:"open'
    assert [f"{kind} {text[start:end]}" for kind, start, end in tokens(text)] == [
        *("bracket [", "note C4", "error Q", "bracket ]", "rest r:1"),
        *("field -title:", 'value "a b"', "value c", "option Top =", "value 5"),
        *("option y=", "error x", "form like:", "value 3", "field path:", 'error "open'),
    ]


def test_tokens_of_words_and_plain_notations():
    def kinds(text):
        return " ".join(kind for kind, _, _ in tokens(text))

    assert kinds("chopin Bb G F top=3 op 9") == "word note note note option value word word"
    assert kinds("canon in D") == "word word word"
    assert kinds("do re [mi sol]") == "note note bracket note note bracket"
    assert kinds("1 5 0 6") == "note note rest note"
    assert kinds("chopin C G A H# B") == "word note note note error note"


def test_a_short_run_of_the_fuzzer():
    fuzzer, rng = runpy.run_path(str(ROOT / "tools" / "fuzz" / "query.py")), random.Random(1)
    for _ in range(500):
        fuzzer["check"](fuzzer["make_text"](rng))


def _blocks(kind):
    return "".join(re.findall(rf"```{kind}\n(.*?)```", DOC, re.DOTALL)).splitlines()


def test_the_docs_examples():
    cells = re.findall(r"^\| (`.*?`) \|", DOC, re.MULTILINE)
    examples = _blocks("query") + re.findall("`(.*?)`", " ".join(cells).replace("\\|", "|"))
    assert len(examples) > 50
    for example in examples:
        assert parse(example).text == example
    assert len(_blocks("refused")) == 6
    for example in _blocks("refused"):
        with pytest.raises(QueryError):
            parse(example)
    with pytest.raises(QueryError) as caught:
        parse("C G A H# B")
    assert str(caught.value) in DOC


def test_the_tables_are_documented_and_their_examples_parse():
    for name, option in OPTIONS.items():
        assert f"`{name}=" in DOC
        for value in option.values:
            parse(f"like:1 {name}={value}")
    for name, (example, _) in FORMS.items():
        assert f"`{name}:" in DOC
        parse(f"{name}:{example}")
    assert all(re.search(rf"\b{name}\b", DOC) for name in RANKERS)


def test_the_grammar_loads_lazily_from_any_folder(tmp_path):
    code = (
        "import sys, pcsearch.query as q; assert 'lark' not in sys.modules;"
        "assert len(q.parse('C D').pattern) == 2 and 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
