import pytest
from music_files import notes_of, write_abc, write_midi

from pcsearch import Index, Report, StoreError
from pcsearch.cli import main


def held(*indexes):
    pieces = [(p.path, p.metadata, p.source, i.notes(p.id)) for i in indexes for p in i.pieces()]
    return sorted(pieces, key=lambda piece: (piece[0], piece[1]["title"]))


@pytest.fixture
def stores(tmp_path):
    write_midi(tmp_path / "a" / "one.mid", 1)
    write_midi(tmp_path / "a" / "two.mid", 2)
    write_abc(tmp_path / "b" / "tunes.abc", First="CDEF", Second="GABc", Third="cBAG")
    (tmp_path / "list.csv").write_text("path,composer\na/one.mid,Bach\n")
    a, b, whole = (Index(tmp_path / f"{name}.pcs", create=True) for name in ("a", "b", "whole"))
    a.add(tmp_path / "a", catalogue=tmp_path / "list.csv")
    b.add(tmp_path / "b")
    b.remove(2)
    for _ in range(2):
        b.add_notes(notes_of(3), title="From memory")
    return a, b, whole


def test_merging_keeps_everything_and_again_changes_nothing(stores, tmp_path):
    a, b, whole = stores
    assert whole.merge(a.path, b.path) == Report(added=6)
    assert held(whole) == held(a, b)
    assert whole.search(notes=a.notes(1))[0].metadata["composer"] == "Bach"
    assert whole.merge(b.path, a.path) == Report(unchanged=6)
    assert held(whole) == held(a, b)
    write_midi(tmp_path / "a" / "new.mid", 4)
    write_abc(tmp_path / "b" / "tunes.abc", First="CDEF", Second="GABc", Third="cBAGF")
    assert whole.sync() == Report(added=1, updated=1, unchanged=3)  # Second stays removed


def test_what_was_removed_after_a_merge_stays_out(stores, tmp_path):
    a, b, whole = stores
    whole.merge(a.path, b.path)
    whole.remove(tmp_path / "a" / "two.mid", tmp_path / "b")
    report = whole.merge(a.path, b.path)
    assert (report.added, len(report.notices), len(whole)) == (0, 2, 3)
    assert whole.sync() == Report(unchanged=1)


def test_a_file_in_both_gains_fields_or_is_reported(stores, tmp_path):
    a, _, whole = stores
    changed = write_midi(tmp_path / "a" / "two.mid", 5)
    whole.add(tmp_path / "a")
    before = whole.notes(2)
    report = whole.merge(a.path)
    assert (report.added, report.updated) == (0, 1)
    assert [path for path, _ in report.failed] == [str(changed)]
    assert (whole.piece(1).metadata["composer"], whole.notes(2)) == ("Bach", before)


def test_the_command_refuses_a_wrong_store_before_any_work(stores, tmp_path, capsys):
    a, b, _ = stores
    target = ["--store", str(tmp_path / "new.pcs")]
    assert main(["merge", str(a.path), str(tmp_path / "absent.pcs"), *target]) == 11
    assert not (tmp_path / "new.pcs").exists()
    assert main(["merge", str(a.path), str(b.path), *target]) == 0
    assert "6 added" in capsys.readouterr().out
    with pytest.raises(StoreError, match="itself"):
        a.merge(a.path)
