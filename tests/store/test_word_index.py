import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcsearch import Index, Notes
from pcsearch.errors import StoreDamagedError
from pcsearch.results import Piece
from pcsearch.store import records, word_index
from pcsearch.store.upkeep import check, reindex
from pcsearch.text.keys import encode, piece_to_keys

TITLES = st.text(st.sampled_from("ab 1.É月\ud800"), max_size=12) | st.just(
    "x" * 30 + " " + "x" * 31
)


def postings(block):
    keys = np.repeat(block["keys"], block["counts"]).tolist()
    return list(zip(keys, block["slots"].tolist(), block["weights"].tolist(), strict=True))


@given(st.lists(st.dictionaries(st.integers(0, 6), st.none() | TITLES), max_size=4))
def test_merged_changes_give_the_postings_of_the_pieces_that_are_left(commits):
    block, left = word_index.EMPTY, {}
    for titles in commits:
        changes = {
            k: None if title is None else Piece(k, f"/a/{k}.mid", {"title": title}, {}, 1, 1.0)
            for k, title in titles.items()
        }
        block, left = word_index.merged(block, changes), left | changes
    plain = {}
    for piece in filter(None, left.values()):
        for key, weight in piece_to_keys(piece.path, piece.metadata).items():
            plain[encode(key), piece.id] = max(weight, plain.get((encode(key), piece.id), 0))
    assert postings(block) == sorted((*pair, weight) for pair, weight in plain.items())


def stored_keys(index):
    with index.store.read() as snapshot:
        return {key for _, block in word_index.read(snapshot) for key in block["keys"].tolist()}


@pytest.fixture
def index(tmp_path):
    with contextlib.closing(Index(tmp_path / "s.pcs", create=True)) as opened:
        for title in ("Aubade", "Berceuse"):
            opened.add_notes(Notes.of([60, 62, 64]), title=title)
        yield opened


def test_the_index_follows_every_change(index):
    with index.store.write() as writer:
        writer.set_state(next_id=3 * word_index.BLOCK_IDS)
        writer.update(1, metadata={"title": "Canzona", "kind": "score"})
    index.add_notes(Notes.of([60, 62]), title="Dumka")
    index.remove(2)
    assert stored_keys(index) & {b"aubade", b"berceuse", b"canzona", b"dumka"} == {
        b"canzona",
        b"dumka",
    }
    assert check(index.path).sound


def test_reindex_mends_a_damaged_block(index):
    with index.store.write() as writer:
        writer.transaction.put(records.numbered(word_index.PREFIX, 0), b"0123456789")
    with pytest.raises(StoreDamagedError, match="words"):
        stored_keys(index)
    assert not check(index.path).sound
    reindex(index.path)
    assert check(index.path).sound and b"aubade" in stored_keys(index)
