import reader_faults
from music_files import write_midi

from pcsearch import ReadError, limits
from pcsearch.ingest.workers import Pool


def test_a_crash_a_hang_or_a_bug_costs_one_file(music, monkeypatch):
    monkeypatch.setattr(limits, "READER_SECONDS", 2)
    good = str(write_midi(music / "a.mid", 1))

    def work(path):
        try:
            return pool.call(reader_faults.read, print, path)
        except ReadError as error:
            return str(error)

    with Pool(2) as pool:
        hung, crashed, first, bug, last = pool.run(work, ["hang", "crash", good, "bug", good])
    assert first == last == (40, False)
    assert "no progress" in hung and "crashed" in crashed and "ZeroDivisionError" in bug
