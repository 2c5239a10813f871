import pytest

from pcsearch.errors import ReadError
from pcsearch.readers.catalogue import Row, read_catalogue

FIELDS = {"composer": "Fauré, G.", "year": 1887, "opus_no": "50"}


def rows(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "catalogue.csv"
    path.write_bytes(text.encode(encoding))
    return read_catalogue(path)[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('file,composer,year,Opus No.\na\\b.mid,"Fauré, G.",1887,50', 2),
        ("sep=;\r\nFile Name;Composer;Year;opus no;\r\n;;;;\r\na\\b.mid;Fauré, G.;1.887;50;", 4),
        (
            "My files\r\rpath\tyear\tcomposer\topus_no\tkey\ra\\b.mid\tc. 1887\tFauré, G.\t50\rEnd",
            4,
        ),
        (',file, composer, year, opus no\n0, a\\b.mid , "Fauré, G.", 1887.0, 50\n', 2),
    ],
)
def test_catalogues_as_they_are_saved(tmp_path, text, line, encoding):
    assert rows(tmp_path, text, encoding) == [Row(line, "a\\b.mid", FIELDS)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title,composer\nAir,Bach", "column named file"),
        ("file,title,Title\na.mid,A,B", "two columns 'title'"),
        ("file,composer\na.mid,Bach, J. S.", "Line 2 .* no heading"),
        ('file,title\na.mid,"Air\nb.mid,Gigue\n', "Line 2 .* never closed"),
        ("file,year\na.mid,1720\nb.mid,early", "Line 3 .* year 'early'"),
        ("file,title,year\n,Air,1720", "Line 2 .* no file"),
        ("file,title\n", "no row"),
    ],
)
def test_errors_name_the_line(tmp_path, text, cause):
    with pytest.raises(ReadError, match=cause):
        rows(tmp_path, text)
