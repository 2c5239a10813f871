import csv
import io
import json

import mido
import numpy as np
import pandas
import pytest
from music_files import melody, notes_of, write_abc, write_midi

import pcsearch
from pcsearch import Notes, Report
from pcsearch.export import export
from pcsearch.text.cells import cell

NASTY = '=1+1;../../"Dvořák"\n\x1b[2J'
READERS = {
    "csv": pandas.read_csv,
    "txt": pandas.read_table,
    "parquet": pandas.read_parquet,
    "jsonl": lambda path: pandas.read_json(path, lines=True),
}


@pytest.fixture
def index(tmp_path):
    with pcsearch.Index(tmp_path / "store", create=True) as index:
        write_midi(tmp_path / "music" / "a.mid", 1)
        write_abc(tmp_path / "music" / "book.abc", Gone="CCCC", One="CDE^F", Two="GABc")
        (tmp_path / "list.csv").write_text("file,title,year\na.mid,Air,1731")
        index.add(tmp_path / "music", catalogue=tmp_path / "list.csv")
        index.remove(2)
        heard = Notes.of([60, 64, 67], [0, 0.013, 1.001], [0, 0.7, 2], confidence=[0.1, 0.7, 1 / 3])
        for _ in range(2):
            index.add_notes(heard, title=NASTY, metadata={"id": "x", "tags": ["a", 2]})
        yield index


@pytest.mark.parametrize("suffix", READERS)
def test_pandas_reads_the_strings(index, tmp_path, suffix):
    assert export(index, tmp_path / f"out.{suffix}", what="strings") == 5
    table = READERS[suffix](tmp_path / f"out.{suffix}").set_index("id")
    assert table.index.tolist() == [1, 3, 4, 5, 6]
    assert (table.title[1], table.year[1], table.metadata_id[5]) == ("Air", 1731, "x")
    string = table.pitch_classes[3]
    assert string == "C D E F#" if suffix in ("csv", "txt") else list(string) == [0, 2, 4, 6]


@pytest.mark.parametrize("suffix", ["csv", "txt", "parquet"])
def test_pandas_reads_the_notes(index, tmp_path, suffix):
    export(index, tmp_path / f"out.{suffix}", what="notes")
    table = READERS[suffix](tmp_path / f"out.{suffix}")
    for piece in index.pieces():
        for name, column in index.notes(piece.id).columns().items():
            assert np.array_equal(table[table.id == piece.id][name].astype(column.dtype), column)


def test_a_title_that_opens_with_a_quote_stays_in_its_cell(index, tmp_path):
    index.add_notes(notes_of(1), title='"Trout Quintet')
    export(index, tmp_path / "out.txt", what="metadata")
    assert pandas.read_table(tmp_path / "out.txt").title.tolist()[-1] == '"Trout Quintet'


def test_json_lines_import_again_with_nothing_lost(index, tmp_path):
    export(index, tmp_path / "all.jsonl")
    with pcsearch.Index(tmp_path / "copy", create=True) as copy:
        assert copy.add(tmp_path / "all.jsonl") == Report(added=5)
        assert list(copy.pieces()) == list(index.pieces())
        assert all(copy.notes(piece.id) == index.notes(piece.id) for piece in index.pieces())
        assert copy.add(tmp_path / "all.jsonl") == Report(unchanged=5)
        assert copy.sync() == Report(unchanged=3)


def test_a_bad_line_costs_only_itself(index, tmp_path):
    stream = io.BytesIO()
    export(index, stream, format="jsonl")
    first, second, *_ = stream.getvalue().splitlines()
    wrong = json.dumps(json.loads(first) | {"source": {"catalogue": 1}}).encode()
    (tmp_path / "cut.jsonl").write_bytes(b"\n".join([first, wrong, b"[]", second[:-9]]))
    with pcsearch.Index(tmp_path / "copy", create=True) as copy:
        report = copy.add(tmp_path / "cut.jsonl")
    assert report.added == 1
    assert [why[:6] for _, why in report.failed] == ["Line 2", "Line 3", "Line 4"]


def test_midi(index, tmp_path):
    export(index, tmp_path / "midi", format="midi")
    files = sorted((tmp_path / "midi").iterdir())
    assert [file.name for file in files[::3]] == ["1 Air.mid", "5 =1+1;.. .. Dvořák [2J.mid"]
    now, starts = 0, []
    for message in mido.MidiFile(files[3]):
        now += message.time
        if message.type == "note_on" and message.velocity:
            starts.append((message.note, round(now, 3)))
    assert starts == [(60, 0), (64, 0.013), (67, 1.001)]
    export(index, tmp_path / "one.mid", where="title:air")
    assert index.add(tmp_path / "one.mid").added == 1
    assert index.notes(7) == index.notes(1) and index.notes(7).pitch.tolist() == melody(1)


def test_no_part_lands_on_the_drum_channel(index, tmp_path):
    piece = index.add_notes(Notes.of(melody(3), part=np.arange(40)), title="Tutti")
    export(index, tmp_path / "tutti.mid", where="title:tutti")
    index.add(tmp_path / "tutti.mid")
    assert index.notes(piece.id + 1).pitch.tolist() == melody(3)


def test_nothing_is_overwritten(index, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*") if path.suffix != ".mdb"}
    for target, options, why in [
        ("list.csv", {}, "exists"),
        ("list.csv", {"overwrite": True}, "is a catalogue"),
        ("music/a.mid", {"overwrite": True, "where": "id:3"}, "of the collection"),
        ("store/data.mdb", {"overwrite": True, "format": "csv"}, "inside a store"),
        ("many.mid", {}, "one piece"),
        ("out.csv", {"where": "C D E"}, "filters alone"),
    ]:
        with pytest.raises(pcsearch.PcsearchError, match=why):
            export(index, tmp_path / target, **options)
    assert before == {p: p.read_bytes() for p in tmp_path.rglob("*.*") if p.suffix != ".mdb"}


@pytest.mark.parametrize("name", ["data.mdb", "lock.mdb", "DATA.MDB", "link/data.mdb"])
def test_no_file_of_another_store_is_overwritten(index, tmp_path, name):
    other = tmp_path / "backup"
    with pcsearch.Index(other, create=True) as backup:
        backup.add(tmp_path / "music" / "a.mid")
    (other / "link").symlink_to(other)
    with pytest.raises(pcsearch.PcsearchError, match="inside a store"):
        export(index, other / name, format="csv", overwrite=True)
    with pcsearch.Index(other) as backup:
        assert backup.notes(1).pitch.tolist() == melody(1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["file;title\na.mid;Élégie", "id,path,title\n1,a.mid,Élégie"])
def test_a_catalogue_is_not_overwritten(index, tmp_path, text, encoding):
    (tmp_path / "list.csv").write_text(text, encoding)
    with pytest.raises(pcsearch.PcsearchError, match="is a catalogue"):
        export(index, tmp_path / "list.csv", what="metadata", overwrite=True)
    assert (tmp_path / "list.csv").read_text(encoding) == text


@pytest.mark.parametrize("what", ["strings", "notes", "metadata"])
@pytest.mark.parametrize("suffix", READERS)
def test_an_export_is_replaced_but_never_by_nothing(index, tmp_path, suffix, what):
    path = tmp_path / f"out.{suffix}"
    export(index, path, what=what)
    before = path.read_bytes()
    with pytest.raises(pcsearch.PcsearchError, match="no piece to export"):
        export(index, path, what=what, where="title:nothing", overwrite=True)
    assert path.read_bytes() == before
    assert export(index, path, what=what, where="kind:score", overwrite=True) == 2
    assert path.read_bytes() != before


def test_cells_stay_text(index):
    stream = io.BytesIO()
    export(index, stream, format="csv", what="metadata")
    rows = list(csv.DictReader(io.StringIO(stream.getvalue().decode("utf-8-sig"))))
    assert rows[-1]["title"] == '\'=1+1;../../"Dvořák"  [2J'
    assert [cell(text) for text in ("-3", "-A1", "\t@x", "Air", None)] == [
        "-3",
        "'-A1",
        "' @x",
        "Air",
        "",
    ]
