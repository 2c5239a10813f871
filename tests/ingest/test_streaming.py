"""Large files of incipits. Here every file counts as large, and a section is a record or two."""

import pytest

from pcsearch import Report
from pcsearch.ingest.pipeline import committing, streaming
from pcsearch.readers import sections
from tools.data.incipits import to_record

CODES = {number: ("CDE" + "F" * number, "GAB") for number in range(1, 7)}


@pytest.fixture
def export(music, monkeypatch):
    monkeypatch.setattr(streaming, "_LARGE", {".xml": 0})
    monkeypatch.setattr(sections, "SECTION_CHARACTERS", {"marc": 1000})
    monkeypatch.setattr(committing, "CELLS", 16)
    monkeypatch.setenv("PCSEARCH_THREADS", "1")

    def write(codes):
        (music / "a.xml").write_text("".join(to_record(*pair) for pair in codes.items()))
        return music / "a.xml"

    return write


def ids(index):
    return {(p.metadata["record"], p.metadata["incipit"]): p.id for p in index.pieces()}


def test_a_newer_export_keeps_ids_and_removals(index, export):
    assert index.add(export(CODES)) == Report(added=12)
    assert index.sync() == Report(unchanged=12)
    before = ids(index)
    index.remove(before["3", "1.1.1"])
    export({9: ("CC", "H"), **{n: CODES[n] for n in (6, 5, 4, 3)}, 2: ("EDC", "GAB")})
    report = index.sync()
    assert (report.added, report.updated, report.removed, report.unchanged) == (1, 1, 2, 8)
    assert "record '9'" in report.notices[0]
    assert ids(index).items() - before.items() == {(("9", "1.1.1"), 13)}
    assert index.notes(before["2", "1.1.1"]).pitch.tolist() == [64, 62, 60]


def test_an_import_that_was_stopped_is_taken_up(index, export):
    def stop(done, total, path):
        if done > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.add(export(CODES), progress=stop)
    assert 0 < (kept := len(index)) < 12
    assert index.sync() == Report(added=12 - kept, unchanged=kept)
    assert sorted(ids(index).values()) == list(range(1, 13))
