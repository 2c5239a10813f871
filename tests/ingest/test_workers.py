import pytest
import reader_faults
from music_files import write_midi

from pcsearch import CancelledError, limits
from pcsearch.ingest.pipeline.workers import PassingError, Pool


def test_a_crash_a_hang_or_a_bug_costs_one_file(music, monkeypatch):
    monkeypatch.setattr(limits, "READER_SECONDS", 2)
    good = str(write_midi(music / "a.mid", 1))

    def work(path):
        try:
            return pool.call(reader_faults.read, print, path)
        except PassingError as error:
            return str(error)

    with Pool(2) as pool:
        hung, crashed, first, bug, last = pool.run(work, ["hang", "crash", good, "bug", good])
    assert first == last == (40, False)
    assert "no progress" in hung and "crashed" in crashed and "ZeroDivisionError" in bug


@pytest.mark.parametrize("taken", [0, 1, 3, 40])
def test_closing_a_pool_at_any_item_cancels_its_run(taken):
    pool = Pool(1)

    def items():
        yield from range(taken)
        pool.__exit__()
        yield from range(3)

    with pytest.raises(CancelledError):
        list(pool.run(str, items()))
