import pytest
from music_files import melody, write_abc, write_midi, write_wave

import pcsearch
from pcsearch import Report
from pcsearch.export import export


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


@pytest.mark.parametrize("known", [False, True])
def test_sync_finishes_a_stopped_add_with_its_fields(index, music, catalogue, heard, known):
    """In a store that has pieces, it is stopped even before the rows are matched with files."""

    def stop(*_):
        raise KeyboardInterrupt

    if known:
        index.add(write_midi(music.parent / "other.mid", 9))
    write_wave(music / "a.wav", 1), write_midi(music / "b.mid", 2)
    rows = catalogue("file,composer\na,Bach\nb,Byrd")
    with pytest.raises(KeyboardInterrupt):
        index.add(music, catalogue=rows, progress=stop)
    rows.unlink()
    assert index.sync().added == 2
    fields = {piece.title: piece.metadata.get("composer") for piece in index.pieces()}
    assert (fields["a"], fields["b"]) == ("Bach", "Byrd")


def test_a_file_that_reads_only_later_gets_its_fields(index, music, catalogue):
    (music / "a.mid").write_text("half copied")
    index.add(music, catalogue=catalogue("file,composer\na,Bach"))
    write_midi(music / "a.mid", 1)
    index.sync()
    assert index.piece(1).metadata["composer"] == "Bach"


def test_exported_metadata_comes_back_as_it_was_but_for_corrections(index, music, tmp_path):
    write_midi(music / "=a.mid", 1), write_abc(music / "book.abc", One="CDEF", Two="GABc")
    index.add(music)
    index.edit(1, {"tags": ["x", "y"], "seconds": "few", "year": 1731})
    before, file = list(index.pieces()), tmp_path / "all.csv"
    export(index, file)
    assert index.add(music, catalogue=file) == Report(unchanged=3)
    assert list(index.pieces()) == before
    file.write_text(file.read_text().replace("Two", "Deux"))
    assert index.add(music, catalogue=file) == Report(updated=1, unchanged=2)
    assert [piece.title for piece in index.pieces()] == ["=a", "One", "Deux"]


def test_edits_outlast_the_file_and_the_catalogue(index, music, catalogue):
    path = write_abc(music / "a.abc", Air="CDEF GABc")
    rows = catalogue("file,composer,shelf\na,Bahc,7")
    index.add(music, catalogue=rows)
    edited = index.edit(1, {"Composer": "Bach", "shelf": None, "title": "Aria", "year": "1731"})
    assert edited.metadata.items() >= {"composer": "Bach", "title": "Aria", "year": 1731}.items()
    write_abc(path, Ayre="CDEF GABc c")
    index.add(music, catalogue=rows)
    assert index.piece(1).metadata == edited.metadata and "shelf" not in edited.metadata
    for bad in ({"title": None}, {"year": "soon"}, {"id": 3}, {"kind": "x"}, {"absent": None}):
        with pytest.raises(pcsearch.ReadError):
            index.edit(1, {"composer": "Byrd"} | bad)
    assert [hit.id for hit in index.search("composer:bach")] == [1]


def test_fields_from_names(index, music):
    write_midi(music / "Bach" / "1731 - Air_in_G.mid", 1), write_midi(music / "odd.mid", 2)
    index.add(music)
    report = index.add(music, pattern="{composer}/{year} - {title}.mid")
    assert report.updated == 1 and "odd.mid" in report.notices[0]
    fields = {"kind": "midi", "composer": "Bach", "year": 1731, "title": "Air in G"}
    assert index.piece(2).metadata == fields
    (music / "Bach").rename(music / "J. S. Bach")
    write_midi(music / "Byrd" / "1591 - Pavan - first.mid", 3)
    index.sync()
    assert index.piece(2).metadata == fields | {"composer": "J. S. Bach"}
    assert index.piece(3).title == "Pavan - first"
    index.add(music, pattern="")
    assert "composer" not in index.fields()
    for bad in ("{title", "{a}{b}", "plain", "{id}", "{a}/{a}"):
        with pytest.raises(pcsearch.ReadError, match="pattern"):
            index.add(music, pattern=bad)
