"""Evidence is kept wherever notes are, and provenance says which notes are noisy."""

import numpy as np
import pytest
from music_files import notes_of

import pcsearch
from pcsearch.export import export
from pcsearch.store import Bin, Store, prepare, records, upkeep

FRAMES = np.random.default_rng(0).integers(0, 256, (500, 12), dtype=np.uint8)


@pytest.fixture
def index(tmp_path):
    with pcsearch.Index(tmp_path / "store", create=True) as index:
        with index.store.write() as writer:
            heard = prepare(notes_of(1), {"melody": FRAMES, "none": FRAMES[:0]})
            writer.add(heard, "/m/a.wav", {"title": "a"}, {"reader": "ear", "sound_hash": "s"})
            writer.add(prepare(notes_of(2)), "/m/b.mid", {"title": "b"}, {"reader": "midi"})
        yield index


def test_evidence_goes_wherever_notes_go(index, tmp_path):
    index.remove(1)
    upkeep.salvage(index.path, tmp_path / "binned")
    with Store(tmp_path / "binned").read() as snapshot:
        (binned,) = Bin(snapshot)
        assert Bin(snapshot).prepare(binned).evidence.keys() == {"melody", "none"}
    upkeep.reindex(index.path)
    index.undo()
    upkeep.reindex(index.path)
    upkeep.backup(index.path, tmp_path / "backup")
    upkeep.salvage(index.path, tmp_path / "salvaged")
    pcsearch.Index(tmp_path / "merged", create=True).merge(index.path)
    export(index, tmp_path / "all.jsonl")
    pcsearch.Index(tmp_path / "imported", create=True).add(tmp_path / "all.jsonl")
    for name in ("store", "backup", "salvaged", "merged", "imported"):
        with pcsearch.Index(tmp_path / name).store.read() as snapshot:
            assert np.array_equal(snapshot.evidence(1)["melody"], FRAMES)
            assert snapshot.evidence(1)["none"].shape == (0, 12) and snapshot.evidence(2) == {}
        assert upkeep.check(tmp_path / name).sound


def test_lost_evidence_is_damage_and_the_notes_are_salvaged(index, tmp_path):
    with index.store.write() as writer:
        writer.transaction.put(records.numbered(records.EVIDENCE, 1), b"spoilt")
    assert upkeep.check(index.path).damaged == [1]
    with pytest.raises(pcsearch.StoreDamagedError), index.store.read() as snapshot:
        snapshot.evidence(1)
    saved = upkeep.salvage(index.path, tmp_path / "saved")
    assert (saved.pieces, saved.lost) == (2, [])


def test_the_corpus_knows_noisy_notes_by_their_provenance(index):
    def noisy():
        with index.store.read() as snapshot:
            corpus = index.store.corpus(snapshot)
            return sorted(corpus.id[corpus.transcribed].tolist())

    assert index.piece(1).provenance == pcsearch.Provenance("ear", 0, noisy=True)
    assert index.notes(1).confidence is None and noisy() == [1]
    with index.store.write() as writer:  # as format 1 has it
        del writer.state["segments"][0]["checksums"]["noisy"]
        writer.update(1, source=writer.piece(1).source | {"transcription": "/m/a.mid"})
    assert noisy() == [1]
    with index.store.write() as writer:
        writer.update(2, source={"noisy": True})
    assert noisy() == [1, 2]
