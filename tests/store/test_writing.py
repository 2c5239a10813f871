import lmdb.verify
import numpy as np
import pytest

from pcsearch import Index, errors
from pcsearch.notes import Notes
from pcsearch.store import Store, prepare, records, upkeep


def size(store):
    return (store.path / "data.mdb").stat().st_size


@pytest.mark.parametrize("metadata", [{"title": object()}, {"title": "", (1, 2): 3}, {"n": 2**70}])
def test_a_refused_change_leaves_the_piece(store, metadata):
    with store.write() as writer:
        before = writer.piece(3), writer.notes(3)
        with pytest.raises(errors.ReadError):
            writer.add(prepare(Notes.of([60])), "", metadata, {}, replacing=3)
        with pytest.raises(errors.ReadError):
            writer.update(3, metadata=metadata)
        writer.remove(4)
    with store.read() as snapshot:
        assert (*snapshot.find("path", "/m/3"), snapshot.notes(3)) == before
    assert upkeep.check(store.path).sound


def test_an_error_undoes_the_whole_write(store):
    with pytest.raises(KeyboardInterrupt), store.write() as writer:
        writer.remove(1)
        raise KeyboardInterrupt
    with store.read() as snapshot:
        assert len(snapshot.pieces()) == 11


def test_a_piece_can_be_added_replaced_and_moved_in_one_write(store):
    with store.write() as writer:
        for pitch in (60, 61):
            writer.add(prepare(Notes.of([pitch])), "/a", {"title": "a"}, {}, replacing=5)
        writer.update(5, path="/b")
        writer.remove(writer.add(prepare(Notes.of([62])), "/c", {"title": "c"}, {}).id)
    with store.read() as snapshot:
        assert [len(snapshot.find("path", path)) for path in ("/m/5", "/a", "/b")] == [0, 0, 1]
        assert snapshot.notes(5).pitch.tolist() == [61]
        assert snapshot.state["next_id"] == 14
    assert upkeep.check(store.path).sound


@pytest.mark.parametrize("kind", [records.PIECE, records.NOTES])
@pytest.mark.parametrize("number", [1, 6, 11])
def test_a_missing_record_never_shortens_a_listing(store, kind, number):
    with store.write() as writer:
        writer.transaction.delete(records.numbered(kind, number))
    with store.read() as snapshot:
        for read in (
            snapshot.pieces,
            lambda: snapshot.pieces(number - 1, 5),
            lambda: (snapshot.piece(number), snapshot.notes(number)),
        ):
            with pytest.raises(errors.StoreDamagedError):
                read()


def test_space_is_reused_after_removal(tmp_path, add):
    store, sizes = Store(tmp_path / "s", create=True), []
    for _ in range(8):
        ids = add(store, *range(10), count=2000)
        with store.write() as writer:
            for number in ids:
                writer.remove(number)
            writer.empty_bin()
        sizes.append(size(store))
    assert sizes[-1] < 1.1 * sizes[2] < 3.5 * sizes[0]


def test_single_adds_keep_few_segments_and_little_waste(tmp_path, add):
    store = Store(tmp_path / "s", create=True)
    for number in range(100):
        add(store, number, count=500)
    with store.read() as snapshot:
        assert len(snapshot.state["segments"]) <= 7
    upkeep.backup(store.path, tmp_path / "compact")
    assert size(store) < 3 * size(Store(tmp_path / "compact"))
    assert lmdb.verify.verify(str(store.path)) == []
    assert upkeep.check(store.path).sound


def test_a_large_segment_that_stays_mapped_answers_as_a_fresh_one(tmp_path):
    rng = np.random.default_rng(3)
    long = Notes.of(rng.integers(50, 80, 70_000), duration=0.2)
    with Index(tmp_path / "a.pcs", create=True) as index:
        index.add_notes(long, title="long")
        for step in range(12):
            short = index.add_notes(Notes.of(rng.integers(50, 80, 300)), title="short")
            if step % 3:
                index.remove(short.id)
            tune = long[5000 * step :][:30]
            with Index(index.path) as fresh:
                found = index.search(notes=tune)
                assert found == fresh.search(notes=tune)
            assert (found[0].title, found[0].start) == ("long", 1000 * step)
