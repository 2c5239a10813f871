"""Hits that hold the same music."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from music_files import melody

from pcsearch import Index, Notes, Results, Shards, cli
from pcsearch.kernels import sharing
from pcsearch.query import parse
from pcsearch.repl.table import print_results

STUDY, OTHER = melody(1, 500), melody(2, 500)
QUERY = Notes.of(STUDY[100:130])


def played(pitches, seed, shift=0):
    """With one note in twelve lost."""
    kept = np.random.default_rng(seed).random(len(pitches)) > 1 / 12
    return Notes.of(np.array(pitches)[kept] + shift, duration=0.2)


@pytest.fixture
def index(tmp_path):
    with Index(tmp_path / "default.pcs", create=True) as index:
        for title, notes in (
            ("Nobody, Study", Notes.of(STUDY)),
            ("Chopin, Study", played(STUDY, 1, shift=2)),
            ("Anon, Album", played(OTHER + STUDY + melody(3, 900), 2)),
            ("Chopin, Waltz", played(OTHER, 3)),
            ("Liszt, Quotation", Notes.of(melody(4, 300) + STUDY[100:125] + melody(5, 300))),
        ):
            index.add_notes(notes, title=title)
        yield index


def groups(results):
    return {hit.id: hit.group for hit in results}


def test_the_same_music_shares_the_id_of_its_likeliest_name(index):
    results = index.search(notes=QUERY)
    assert results[0].id == 1
    assert groups(results).items() >= {1: 2, 2: 2, 3: 2, 5: 5}.items()
    assert [results[k].id for k in results.by_group()[0]][:2] == [2, 1]
    assert groups(Results.from_json(results.to_json())) == groups(results)
    waltz = groups(index.search(notes=Notes.of(OTHER[100:130])))
    assert waltz[3] == waltz[4] == 4 and waltz.get(1) != 4


def test_groups_follow_the_store(index):
    index.edit(1, {"title": "Czerny, Study"})
    index.remove(3)
    assert groups(index.search(notes=QUERY)).items() >= {1: 1, 2: 1, 5: 5}.items()


def test_groups_take_the_ids_of_shards(index, tmp_path):
    with Index(tmp_path / "other", create=True) as other:
        other.add_notes(Notes.of(melody(7, 90) + STUDY[100:125]), title="Quotation")
    with Shards([index.path, tmp_path / "other"]) as shards:
        results = shards.search(notes=QUERY)
    leaders = {
        hit.title: results[group[0]].title
        for group in results.by_group()
        for hit in map(results.__getitem__, group)
    }
    assert (leaders["Nobody, Study"], leaders["Quotation"]) == ("Chopin, Study", "Quotation")


def test_a_terminal_shows_one_row_for_a_group(index, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_results(index.search(notes=QUERY), parse(""))
    shown = capsys.readouterr().out
    assert shown.index("Chopin, Study") < shown.index("also filed as 1: Nobody, Study")


def test_names_that_disagree_are_listed(index, capsys):
    index.add_notes(Notes.of(STUDY), title="Chopin, Study in C")
    assert [(piece.id, leader.id) for piece, leader in index.misnamed()] in ([(1, 2)], [(1, 6)])
    assert cli.main(["duplicates", "--misnamed"]) == 0
    assert capsys.readouterr().out.startswith("1\tNobody, Study\t")


@given(st.integers(0, 2**32))
def test_shared_runs_against_its_plain_twin(seed):
    rng = np.random.default_rng(seed)
    strings = [rng.integers(2, size=rng.integers(1, 150)).astype(np.uint8) * 5 for _ in range(3)]
    windows = np.array([sorted(rng.integers(len(s) + 1, size=2)) for s in strings])

    def runs(string):
        steps = np.diff(string.astype(int)) % 12
        return [(tuple(steps[n - sharing.STEPS : n]), n) for n in range(sharing.STEPS, len(string))]

    def plain(window, string):
        places = dict(runs(window)[::-1])
        votes = {
            (run, (n - places[run]) // sharing.BAND) for run, n in runs(string) if run in places
        }
        bands = [band for _, band in votes]
        return max((bands.count(band) + bands.count(band + 1) for band in bands), default=0)

    addresses, lengths = np.array([[s.ctypes.data, len(s)] for s in strings]).T.copy()
    expected = [
        [plain(a[slice(*w)], b) for b in strings] for a, w in zip(strings, windows, strict=True)
    ]
    assert sharing.shared_runs(addresses, lengths, windows).tolist() == expected
