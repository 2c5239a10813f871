import pytest
from music_files import melody, write_abc, write_midi

import pcsearch
from pcsearch import Report


@pytest.fixture
def catalogue(tmp_path):
    def write(text):
        (tmp_path / "list.csv").write_text(text, "utf-8")
        return tmp_path / "list.csv"

    return write


def test_fields_survive_sync_and_are_corrected(index, music, catalogue):
    write_midi(music / "a.mid", 1)
    rows = catalogue("file,title,composer,year\na.mid,Air,Bahc,1731")
    assert index.add(music, catalogue=rows) == Report(added=1)
    assert index.add(music, catalogue=rows) == Report(unchanged=1)
    write_midi(music / "a.mid", melody(2, 9))
    index.sync()
    (music / "a.mid").rename(music / "b.mid")
    index.sync()
    index.add(catalogue=catalogue("file,shelf\nb.mid,7"))
    fields = {"kind": "midi", "shelf": "7"}
    assert index.piece(1).metadata == fields | {"title": "Air", "composer": "Bahc", "year": 1731}
    rows = catalogue("file,title,composer,year\nb.mid,,Bach,")
    assert index.add(music, catalogue=rows) == Report(updated=1)
    assert index.piece(1).metadata == fields | {"title": "b", "composer": "Bach"}
    assert [hit.id for hit in index.search("composer:bach")] == [1]


@pytest.mark.parametrize(
    "name",
    ["music/x/Été.mid", "x\\ÉTÉ.MID", "E\u0301te\u0301", "./Été.mid", "D:\\Old\\x\\Été.mid"],
)
def test_ways_to_name_a_file(index, music, catalogue, name):
    write_midi(music / "x" / "Été.mid", 1)
    assert index.add(music, catalogue=catalogue(f"file,composer\n{name},Satie")) == Report(added=1)
    assert index.piece(1).metadata["composer"] == "Satie"


def test_doubtful_rows_are_reported_and_not_used(index, music, catalogue):
    for seed, name in enumerate(["x/1.mid", "y/1.mid", "2.mid"]):
        write_midi(music / name, seed)
    rows = catalogue("file,composer\n1.mid,A\nz/1.mid,B\n2.mid,C\n2,D")
    several, none, twice = index.add(music, catalogue=rows).notices
    assert "Line 2" in several and "2 files" in several
    assert "Line 3" in none and "Lines 4 and 5" in twice
    assert "composer" not in index.fields()


def test_tunes_keep_their_titles_and_pieces_their_kind(index, music, catalogue):
    write_abc(music / "book.abc", One="CDEF", Two="GABc")
    index.add(music, catalogue=catalogue("file,title,kind\nbook.abc,Book,reel"))
    assert [hit.title for hit in index.search("kind:score catalogue_kind:reel")] == ["One", "Two"]


def test_a_bad_catalogue_stops_before_anything_is_added(index, music, catalogue):
    write_midi(music / "a.mid", 1)
    with pytest.raises(pcsearch.ReadError, match=r"list\.csv"):
        index.add(music, catalogue=catalogue("no,headings"))
    assert len(index) == 0
