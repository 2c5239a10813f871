import pytest

from pcsearch.errors import QueryError
from pcsearch.query import parse, quote
from pcsearch.query.filters import Fields
from pcsearch.results import Piece

ROWS = [
    ("/m/live/a.mid", {"title": "Cello Suite No.1", "composer": "Bach, J. S.", "year": 1720}),
    (r"C:\m\Live\b.FLAC", {"title": "Can-can", "composer": "Offenbach", "year": "1858-10-21"}),
    ("/m/live at home/c.mid", {"title": "Suite No. 10", "composer": "Dvor\u030ca\u0301k"}),
    ("/live/d [1].mid", {"title": "Große Fuge * BWV846?", "composer": ["Nørgård", "Lutosławski"]}),
    ("", {"title": "Prelude in C♯ minor", "Album Artist": "Gould", "a": 1.0, "track": "03/12"}),
    ("/m/f.mid", {"title": "月光ソナタ in C minor", "composer": "Bach, J. S.", "year": None}),
]
PIECES = [Piece(10 + n, path, metadata, {}, 1, 1.0) for n, (path, metadata) in enumerate(ROWS)]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("C D E", [0, 1, 2, 3, 4, 5]),
        ("composer:bach", [0, 5]),
        ("COMPOSER: BACH,year:1720,", [0]),
        ("composer:*bach", [0, 1, 5]),
        ("composer:b?ch", [0, 5]),
        ("composer:dvo*", [2]),
        ("composer:*", [0, 1, 2, 3, 5]),
        ("-composer:bach", [1, 2, 3, 4]),
        ("-composer:bach|offenbach", [2, 3, 4]),
        ("composer:Dvořák|norgard", [2, 3]),
        ("composer:lutoslawski title:grosse", [3]),
        ('title:"cello suite"', [0]),
        ('title:"no 1"', [0]),
        ('title:"suite*10"', [2]),
        ('title:"bwv 846"', [3]),
        ("title:bwv8*", [3]),
        ('title:"c# minor"', [4]),
        ('title:"c minor"', [5]),
        ("title:月光", [5]),
        ("year:1720..1858", [0, 1]),
        ("year:1700-1800", [0]),
        ("year:1721..", [1]),
        ("year:..1720|1858", [0, 1]),
        ("-year:*", [2, 3, 4, 5]),
        ("track:3", [4]),
        ('"a":1 album_artist:gould "album artist":gould', [4]),
        ("path:*/live/*", [0, 1, 3]),
        (r"path:m\live", [0, 1]),
        (r'path:"c:\m\" title:"can"', [1]),
        ("path:live", [0, 1, 2, 3]),
        ("path:*.flac", [1]),
        ('path:"*[1].mid"', [3]),
        ("path:?.mid", [0, 2, 5]),
        ("id:11|13..14", [1, 3, 4]),
        ("id:1", []),
    ],
)
def test_select(text, kept):
    fields = Fields(PIECES)
    for _ in range(2):
        mask = fields.select(parse(text))
        assert mask.nonzero()[0].tolist() == kept
        mask[:] = False  # the caller owns it


NAMED = [
    ("/m/1.mid", {"title": "Bagatelle", "composer": "Beethoven, Ludwig van"}),
    ("/m/Bach, Johann Sebastian, Air.mid", {"title": "Bach, Johann Sebastian, Air"}),
    ("/m/Bach, Johann Christian, Sonata.mid", {"title": "Bach, Johann Christian, Sonata"}),
    ("/m/2.mid", {"title": "Miller of Dale, The", "composer": "J.S. Bach", "other_titles": "Jig"}),
    ("/m/Rachmaninoff/3.mid", {"title": "3"}),
    ("/m/Hommage a Bach.mid", {"title": "Hommage a Bach", "composer": "Liszt"}),
]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ('composer:"ludwig beethoven"', [0]),
        ('composer:"L. van Beethoven"', [0]),
        ('composer:"Karl Beethoven"', []),
        ("composer:bach", [1, 2, 3]),
        ("-composer:bach", [0, 4, 5]),
        ('composer:"JS Bach"', [1, 3]),
        ('composer:"Johann Sebastian Bach"', [1, 3]),
        ('composer:"Bach, J. C."', [2]),
        ('composer:"Franz Liszt"', [5]),
        ("composer:rachmaninov", [4]),
        ("composer:back", []),
        ("composer:*", [0, 3, 5]),
        ('title:"the miller of dale"', [3]),
        ("title:jig", [3]),
    ],
)
def test_names_fit_in_any_form(text, kept):
    pieces = [Piece(n, path, metadata, {}, 1, 1.0) for n, (path, metadata) in enumerate(NAMED)]
    assert Fields(pieces).select(parse(text)).nonzero()[0].tolist() == kept


def test_a_composer_is_found_where_no_piece_has_the_field():
    fields = Fields(
        [Piece(1, "/m/chopin_waltz_in_b.mid", {"title": "chopin_waltz_in_b"}, {}, 1, 1.0)]
    )
    assert fields.select(parse("composer:chopin")).tolist() == [True]
    assert fields.select(parse('composer:"Brahms Waltz"')).tolist() == [False]


def test_a_quoted_title_finds_its_piece():
    for place, piece in enumerate(PIECES):
        mask = Fields(PIECES).select(parse(f"title:{quote(piece.title)}"))
        assert mask.nonzero()[0].tolist() == [place]


@pytest.mark.parametrize(
    ("field", "advice"),
    [("compser", "Did you mean composer:?"), ("top", "write top="), ("zzz", "The fields are")],
)
def test_a_field_that_no_piece_has(field, advice):
    text = f"C D -{field}:5"
    with pytest.raises(QueryError) as caught:
        Fields(PIECES).select(parse(text))
    assert text[caught.value.start : caught.value.end] == field
    assert advice in caught.value.message


def test_an_empty_store():
    assert Fields([]).select(parse("title:x kind:audio id:1..2 path:*")).shape == (0,)
    assert Fields([]).values("title") == []


def test_many_stars_do_not_backtrack():
    fields = Fields([Piece(1, "a" * 3000, {"title": "a" * 3000}, {}, 1, 1.0)])
    for field in ("title", "path"):
        assert not fields.select(parse(f"{field}:{'*a' * 200}*b"))[0]


def test_completion():
    fields = Fields(PIECES)
    assert " ".join(fields.names()) == "Album Artist a composer id kind path title track year"
    assert fields.values("composer")[:2] == ["Bach, J. S.", "Dvor\u030ca\u0301k"]
    assert fields.values("Composer", "nor") == ["Nørgård"]
    assert fields.values("title", "sui") == ["Cello Suite No.1", "Suite No. 10"]
    assert fields.values("nothing") == []
