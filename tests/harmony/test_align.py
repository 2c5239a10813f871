"""`align`, on arrangements whose true times are known."""

import json

import numpy as np
import pytest
from arrangements import broken, hymn, joined, progression
from hypothesis import given
from hypothesis import strategies as st

from pcsearch import Alignment, Index, Notes, ReadError, cli
from pcsearch.kernels import warping
from pcsearch.notes.bars import bar_lines
from pcsearch.works.alignment import align

CHORDS = progression(1)
SCORE = hymn(CHORDS)


def performance(bars, pace=1.0, shift=0, start=3.0):
    """Those bars, counted from 1, with rubato; and the second at which each begins."""
    chords = (2 * (np.array(bars)[:, None] - 1) + [0, 1]).ravel()
    lengths = pace * (1 + 0.25 * np.sin(np.arange(len(chords)) / 3))
    return broken(CHORDS[chords], lengths, shift, start), start + (np.cumsum(lengths) - lengths)[
        ::2
    ]


@pytest.mark.parametrize(("pace", "shift"), [(1, 0), (0.45, 7), (2.6, 2)])
def test_every_bar_is_placed_in_any_key_and_tempo(pace, shift):
    played, times = performance(range(1, 33), pace, shift)
    found = align(played, SCORE)
    assert found.shift == -shift % 12
    assert [p.bars_b for p in found.passages] == [(1, 32)]
    assert [(bar.bar_a, bar.bar_b) for bar in found.bars] == [(None, n) for n in range(1, 33)]
    assert np.mean(np.abs([bar.a for bar in found.bars] - times) < 0.25 * max(1, pace)) > 0.9
    assert (np.diff(found.passages[0].times, axis=0) >= 0).all()


def test_a_repeat_taken_and_a_cut():
    played, times = performance([*range(1, 13), *range(1, 13), *range(21, 33)])
    found = align(played, SCORE)
    assert (
        np.abs(np.subtract([p.bars_b for p in found.passages], [(1, 12), (1, 12), (21, 32)])).max()
        <= 1
    )
    assert found.b_to_a(8.0) == pytest.approx([times[4], times[16]], abs=0.25)
    assert found.b_to_a(32.0) == []
    assert found.a_to_b(times[28]) == pytest.approx(48, abs=0.25)


def test_a_repeat_skipped_and_a_pause():
    score = hymn(np.concatenate([CHORDS[:32], CHORDS]))
    first, _ = performance(range(1, 25))
    second, times = performance(range(25, 33), start=first.seconds + 6)
    found = align(score, joined(first, second))
    assert len(found.passages) == 2
    assert found.bars[-4].bar_a == 45
    assert found.bars[-4].b == pytest.approx(times[-4], abs=0.25)


def test_an_excerpt_among_other_music():
    before = broken(progression(2))
    played, times = performance(range(9, 25), start=before.seconds + 1)
    found = align(joined(before, played), SCORE)
    (passage,) = found.passages
    assert passage.start_a == pytest.approx(times[0], abs=3)
    assert found.a_to_b(10) is None


@pytest.mark.parametrize("other", [broken(progression(3)), Notes.of([60])])
def test_unrelated_pieces_share_nothing(other):
    assert align(other, SCORE).passages == align(SCORE, other).passages == ()


def test_what_cannot_be_aligned_is_refused():
    with pytest.raises(ReadError, match="no notes"):
        align(Notes.of([]), SCORE)
    with pytest.raises(ReadError, match="in parts"):
        align(*[Notes.of([60, 62], [0, 40_000])] * 2)


def test_a_bar_that_opens_with_a_rest():
    notes = Notes.of([60] * 5, [0, 1, 2.5, 3, 4], bar=[1, 1, 2, 2, 2], beat=[0, 2, 1, 2, 0])
    assert [column.tolist() for column in bar_lines(notes)] == [[1, 2, 2], [0, 2, 4]]


def test_the_command(tmp_path, capsys):
    played, _ = performance(range(1, 33), shift=2)
    with Index(tmp_path / "default.pcs", create=True) as index:
        for notes in (played, SCORE, broken(progression(3))):
            index.add_notes(notes, title="piece")
        expected = index.align(1, 2)

    def printed(*words):
        assert cli.main(["align", *words]) == 0
        return capsys.readouterr().out

    assert Alignment.from_json(json.loads(printed("1", "2", "--json"))) == expected
    assert "bars 1 to 32\n# 1 passage. Key of B: -2." in printed("1", "2")
    assert len(printed("1", "2", "--bars").splitlines()) == 33
    assert printed("3", "2") == "# They share no passage.\n"
    for wrong, message in (("9", "no piece"), ("missing.mid", "no such file")):
        assert cli.main(["align", "1", wrong]) != 0
        assert message in capsys.readouterr().err


@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(0, 4))
def test_warp_against_its_plain_twin(seed, count, reach):
    ours, theirs = np.random.default_rng(seed).random((2, count, 2, 3), np.float32)
    costs = np.linalg.norm(ours[:, None] - theirs, axis=3).sum(axis=2)
    best = {(-1, -1): (0, [])}
    for i, j in np.ndindex(count, count):
        if abs(i - j) <= reach:
            steps = (
                ((i - 1, j - 1), 1),
                ((i - 1, j), warping.SIDEWAYS),
                ((i, j - 1), warping.SIDEWAYS),
            )
            best[i, j] = min(
                (best[cell][0] + share * costs[i, j], [*best[cell][1], (i, j)])
                for cell, share in steps
                if cell in best
            )
    i, j = np.array(best[count - 1, count - 1][1]).T
    assert warping.warp(ours, theirs, reach) == pytest.approx(np.bincount(i, j) / np.bincount(i))
