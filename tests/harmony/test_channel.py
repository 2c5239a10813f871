"""Searches that only the harmony can answer."""

import numpy as np
import pytest
from arrangements import broken, hymn, joined, progression

from pcsearch import Index
from pcsearch.harmony.scan import Scan
from pcsearch.search import registry
from pcsearch.search.channels.harmony import HARMONY


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """Piece n is progression n, slower and n semitones up. The last is 41 after ten minutes."""
    with Index(tmp_path_factory.mktemp("harmony") / "store", create=True) as index:
        for n in range(1, 41):
            index.add_notes(broken(progression(n), 1.4, n % 12, start=2), title=str(n))
        long = joined(broken(progression(99, 300)), broken(progression(41), 0.5, 5, start=600))
        index.add_notes(long, title="long")
        yield index


def test_an_arrangement_is_found_with_its_place_shift_and_notes(index, monkeypatch):
    monkeypatch.setattr(registry, "CHANNELS", [HARMONY])
    query = hymn(progression(7)[10:50])
    results = index.search(notes=query)
    hit = results[0]
    assert (results.verdict, hit.id, hit.shift, hit.channel) == ("match", 7, 7, "harmony")
    assert (hit.start, hit.end) == pytest.approx((2 + 14, 2 + 70), abs=3)
    ours, theirs = np.array(hit.matches).T
    assert len(ours) > len(query) / 2
    assert (np.diff(ours) > 0).all() and (np.diff(theirs) > 0).all()
    assert ((query.pitch[ours] + 7 - index.notes(7).pitch[theirs].astype(int)) % 12 == 0).all()
    assert results[1].confidence < 0.5


def test_a_faster_arrangement_late_in_a_long_piece(index):
    hit = index.search(notes=hymn(progression(41), 1.3))[0]
    assert (hit.title, hit.shift) == ("long", 5)
    assert (hit.start, hit.end) == pytest.approx((600, 632), abs=3)


@pytest.mark.parametrize("where", ["", "title:long"])
def test_absent_music_is_no_match(index, where):
    verdicts = [index.search(where, notes=hymn(progression(n))).verdict for n in range(50, 56)]
    assert "match" not in verdicts


def test_the_key_can_be_fixed(index):
    assert index.search("transpose=off", notes=hymn(progression(12)))[0].id == 12
    assert {hit.shift for hit in index.search("transpose=off", notes=hymn(progression(7)))} == {0}


def test_small_budgets_keep_the_full_scans_best_match(index):
    with index.store.read() as snapshot:
        corpus = index.store.corpus(snapshot)
        every = np.ones(len(corpus), bool)
        for n in range(1, 41, 4):
            query = hymn(progression(n))
            full = Scan(corpus, every, finalists=10_000).find(query)
            pruned = Scan(corpus, every, pairs=2e6, finalists=5).find(query)
            assert corpus.id[pruned.spans[0, 0]] == corpus.id[full.spans[0, 0]] == n
            assert pruned.scores[0] == full.scores[0]


def test_a_sure_hit_among_many_scores_does_not_hide_a_recording(tmp_path, monkeypatch):
    monkeypatch.setattr("pcsearch.search.channels.harmony.FEW_NOTES", 1500)
    with Index(tmp_path / "store", create=True) as index:
        for n in range(1, 10):
            index.add_notes(hymn(progression(n)), title="score")
        for n in (1, 2, 3):
            piece = index.add_notes(broken(progression(n), 1.4, 3), title="band")
            with index.store.write() as writer:
                writer.update(piece.id, source=piece.source | {"noisy": True})
        hits = index.search(notes=hymn(progression(2)))
        assert {hit.id: hit.channel for hit in hits[:2]}.items() >= {11: "harmony"}.items()
        assert index.search(notes=broken(progression(7), 1.2, 4))[0].id == 7
