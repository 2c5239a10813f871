import math
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from music_files import melody, notes_of, write_abc, write_midi

import pcsearch
from pcsearch import Notes, scores
from pcsearch.query import quote
from pcsearch.works.duplicates import link


@pytest.fixture
def index(tmp_path):
    with pcsearch.Index(tmp_path / "store", create=True) as index:
        for seed, composer in enumerate(["Bach", "Dvořák", "Bach"]):
            index.add_notes(notes_of(seed, 200), title=f"No. {seed}", metadata={"by": composer})
        yield index


def ids(items):
    return [item.id for item in items]


def test_reading(index, monkeypatch):
    monkeypatch.setattr("pcsearch.index._PAGE", 2)
    pages = [ids(index.pieces(*given)) for given in [(), (1,), (0, 2), (0, 3), (1, 1), (0, 0)]]
    assert pages == [[1, 2, 3], [2, 3], [1, 2], [1, 2, 3], [2], []]
    assert (len(index), index.info()["notes"], index.info()["seconds"]) == (3, 600, 150)
    assert index.fields() == ["by", "id", "kind", "path", "title"]
    assert index.field_values("by") == ["Bach", "Dvořák"]
    assert index.pitch_classes(1).tolist() == [pitch % 12 for pitch in melody(0, 200)]
    index.warm_up()


def test_filters_follow_the_store(index):
    notes = index.notes(2)[50:90]
    assert index.search("", notes=notes)[0].id == 2
    assert sorted(ids(index.search("by:bach y=2", notes=notes))) == [1, 3]
    index.remove(1)
    index.add_notes(notes, title="Copy", metadata={"by": "Bach"})
    assert ids(index.search("by:bach y=2", notes=notes)) == [4, 3]
    assert [ids(found) for found in index.search_many(["by:dvorak", "like:4 top=1"])] == [[2], [2]]


def test_a_file_as_the_query(index, tmp_path):
    path = write_midi(tmp_path / "two.mid", melody(0, 200)[:50] + melody(2, 200)[:50])
    assert index.search(f"file:{quote(str(path))} notes=51..100")[0].id == 3
    path = write_abc(tmp_path / "book.abc", One="CDEF", Two="GABc")
    with pytest.raises(pcsearch.ReadError, match="2 tunes"):
        index.search(f"file:{quote(str(path))}")


@pytest.mark.parametrize("query", ["C D E notes=1..2", "by:bach time=0:01..0:02", ""])
def test_queries_that_lack_their_music(index, query):
    with pytest.raises(pcsearch.QueryError):
        index.search(query)


def test_threads_search_while_one_writes(index):
    def work(turn):
        if turn % 4 == 0:
            index.add_notes(notes_of(100 + turn), title="More", metadata={"by": "Bach"})
        return index.search("by:bach", notes=notes_of(2, 200)[20:90])[0].id

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(24))) == {3}
    assert len(index) == 9


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_other_processes(index, method):
    assert pickle.loads(pickle.dumps(index)).path == index.path
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map(index.notes, [1, 3]) == [index.notes(1), index.notes(3)]


def test_reading_loads_nothing_heavy(index):
    code = """if True:
        import sys, pcsearch
        assert "numpy" not in sys.modules
        index = pcsearch.Index(sys.argv[1])
        [index.pitch_classes(piece.id) for piece in index.pieces()], index.info()
        [getattr(pcsearch, name) for name in pcsearch.__all__]
        print(len(index.search("by:bach")), {"numba", "av", "onnxruntime"} & set(sys.modules))
    """
    output = subprocess.check_output([sys.executable, "-c", code, index.path], text=True)
    assert output == "2 set()\n"


def test_plain_scores_are_the_rankers(index):
    assert scores.lcs([0, 4, 7], [2, 5, 6, 9]) == 3
    assert scores.lcs([0, 4, 7], [2, 5, 6, 9], transpose=False) == scores.lcs([], [1]) == 0
    assert scores.sy([60, 64], [0, 1, 4], y=2) == pytest.approx(2 / math.log(3) ** 2)
    query = notes_of(9, 20)
    options = {"rank=lcs": scores.lcs, "rank=si": scores.si, "rank=sk": scores.sk}
    for text, score in (options | {"y=2": scores.sy, "window=1.1": scores.sd}).items():
        for hit in index.search(text, notes=query):
            assert score(query, index.notes(hit.id)) == pytest.approx(hit.score)
    with pytest.raises(pcsearch.QueryError, match="whole numbers"):
        scores.lcs("C D E", [0])


def test_identify(index, tmp_path):
    folder = tmp_path.resolve() / "unknown"
    index.add(write_midi(folder / "a.mid", melody(1, 200)[30:130]))
    (folder / "b.mid").write_text("not MIDI")
    (first, found), (_, error) = index.identify(folder, query="top=1")
    assert (first, ids(found)) == (str(folder / "a.mid"), [2])
    assert isinstance(error, pcsearch.ReadError)


def test_duplicates(index):
    def played(seed):
        slips = np.random.default_rng(seed).random(600) < 0.04
        return Notes.of((np.array(melody(seed, 600)) + slips + 2).tolist(), duration=0.3)

    medley = Notes.of(melody(10, 600) + melody(11, 600) + melody(12, 600))
    for notes in (notes_of(10, 600), played(10), notes_of(11, 600), medley, index.notes(1)):
        index.add_notes(notes, title="Untitled")
    groups = [(group.kind, ids(group.pieces), ids(group.within)) for group in index.duplicates()]
    assert groups == [("copies", [1, 8], []), ("performances", [4, 5], [7]), ("part", [6], [7])]


def test_loose_matches_in_any_key_make_no_group(index):
    tune = np.array(melody(20, 1000))
    index.add_notes(Notes.of(tune), title="Tune")
    index.add_notes(Notes.of(tune + np.arange(1000) // 100), title="A new key in each excerpt")
    assert index.duplicates() == []


def test_overlapping_selections_make_no_chain():
    held = {n: {m: 0.7 for m in (n - 1, n + 1) if 0 <= m < 10} for n in range(10)}
    assert max(map(len, link(held))) == 2
