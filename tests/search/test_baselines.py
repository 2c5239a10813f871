"""`sbdg` and `sbdl` equal Needleman and Wunsch's and Smith and Waterman's plain programmes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcsearch import Index, Notes, QueryError
from pcsearch.search.published import baselines

seeds = st.integers(0, 2**32)
TUNE = [48, 50, 52, 48, 55, 53, 52, 45, 47, 48, 43, 36]


def plain(query, text, local):
    match, mismatch, gap = (1, -1, -2) if local else (2, -1, -1)
    floor = 0 if local else -np.inf
    row, best = [max(floor, gap * j) for j in range(len(text) + 1)], 0
    for i, ours in enumerate(query, 1):
        above, row = row, [max(floor, gap * i)]
        for j, theirs in enumerate(text):
            pair = match if ours == theirs else mismatch
            row.append(max(floor, above[j] + pair, above[j + 1] + gap, row[j] + gap))
        best = max(best, *row)
    return best if local else row[-1]


def path_score(query, text, path, local):
    match, mismatch, gap = (1, -1, -2) if local else (2, -1, -1)
    ours, theirs = np.flatnonzero(path >= 0), path[path >= 0]
    assert (np.diff(theirs) > 0).all()
    if local and not len(ours):
        return 0
    spanned = np.ptp(ours) + np.ptp(theirs) + 2 if local else len(query) + len(text)
    pairs = np.where(query[ours] == text[theirs], match, mismatch).sum()
    return pairs + gap * (spanned - 2 * len(ours))


@given(seeds, st.booleans(), st.sampled_from([40, 2**22]))
def test_scores_and_paths_equal_the_plain_programme(seed, local, table_cells):
    rng = np.random.default_rng(seed)
    kinds, sizes = rng.choice([1, 2, 12]), rng.choice([1, 2, 15, 16, 17, 64, 65, 150], 2)
    query, text = (rng.integers(-kinds, kinds, size).astype(np.int8) for size in sizes)
    score = baselines.local_score if local else baselines.global_score
    right = plain(query, text, local)
    assert score(query, text) == right
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "_TABLE_CELLS", table_cells)
        path = (baselines.local_path if local else baselines.global_path)(query, text)
    assert path_score(query, text, path, local) == right


@pytest.mark.parametrize("length", [8191, 8192, 9000])
def test_scores_do_not_overflow(length):
    string = np.ones(length, np.int8)
    assert baselines.global_score(string, string) == 2 * length


def test_intervals_keep_their_direction():
    pitch = np.array([60, 60, 72, 59, 78, 54, 53], np.uint8)
    assert baselines.pitches_to_intervals(pitch).tolist() == [0, 12, -1, 7, -12, -1]


def test_the_lowest_part_has_no_quiet_high_or_upper_notes():
    notes = Notes.of([48, 64, 30, 73, 72], [0, 0, 1, 2, 3], 0.5, [80, 80, 39, 80, 40])
    assert notes.pitch[baselines.lowest_part(notes)].tolist() == [48, 72]
    assert baselines.lowest_part(Notes.of([80, 72, 84])).tolist() == [0, 1, 2]


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "s.pcs", create=True) as index:
        index.add_notes(Notes.of(np.add([60, 61, 67, 58, *TUNE, 70, 41, 49], 2)), title="inside")
        index.add_notes(Notes.of(np.add([*TUNE[:5], 40, *TUNE[6:]], 5)), title="varied")
        index.add_notes(Notes.of([90]), title="one note")
        yield index


def test_global_prefers_the_whole_and_local_the_exact(index):
    whole, exact = (index.search(f"rank={r}", notes=Notes.of(TUNE)) for r in ("sbdg", "sbdl"))
    assert [(h.title, h.score, h.shift) for h in whole] == [("varied", 16, 5), ("inside", 15, 2)]
    assert [(hit.title, hit.score) for hit in exact] == [("inside", 11), ("varied", 7)]
    assert (exact[0].shift, exact[0].start, exact[0].end) == (2, 2.0, 8.0)
    assert exact[0].matches == tuple((k, k + 4) for k in range(12))


def test_typed_notes_without_octaves_move_the_shorter_way(index):
    assert index.search("C D E C rank=sbdl")[0].score == 3
    assert index.search("C3 D3 E3 C4 rank=sbdl")[0].score == 2


def test_strings_are_made_once_for_each_state_of_the_store(index, monkeypatch):
    made, original = [], baselines.lowest_part
    monkeypatch.setattr(baselines, "lowest_part", lambda notes: made.append(1) or original(notes))
    for _ in range(2):
        assert not index.search("C C C C rank=sbdl")
    assert len(made) == 3
    index.add_notes(Notes.of([48] * 4), title="new")
    assert [hit.title for hit in index.search("C C C C rank=sbdl")] == ["new"]


@pytest.mark.parametrize(
    ("query", "why"),
    [("C", "two notes"), ("C ? E", "every note"), ("C D transpose=off", "no key")],
)
def test_what_has_no_intervals_is_refused(index, query, why):
    with pytest.raises(QueryError, match=why):
        index.search(f"{query} rank=sbdg")
