"""Sorted lists of pieces and of a field's values, in one store and in several."""

import pytest

import pcsearch

PIECES = [
    ("Sonata No. 10", {"composer": "Bach", "year": 1720}),
    ("sonata No. 2", {"composer": "C. P. E. Bach", "year": 950}),
    ("“Écossaise”", {"composer": ["Bach", "Anon"]}),
    ("Air", {"year": 1720}),
]


@pytest.fixture(scope="module", params=[1, 2])
def index(request, tmp_path_factory):
    paths = [tmp_path_factory.mktemp("browse") / "music.pcs" for _ in range(request.param)]
    for k, (title, fields) in enumerate(PIECES):
        with pcsearch.Index(paths[k % len(paths)], create=True) as store:
            store.add_notes(pcsearch.Notes.of([60] * (9 - k)), title=title, metadata=fields)
    with pcsearch.Shards(paths) if paths[1:] else pcsearch.Index(paths[0]) as opened:
        yield opened


@pytest.mark.parametrize(
    ("asked", "total", "order"),
    [
        ({}, 4, [3, 2, 1, 0]),
        ({"sort": "-title"}, 4, [0, 1, 2, 3]),
        ({"sort": "year"}, 4, [1, 3, 0, 2]),
        ({"sort": "-year"}, 4, [3, 0, 1, 2]),
        ({"sort": "-seconds", "start": 1, "limit": 2}, 4, [1, 2]),
        ({"having": {"composer": "Bach"}}, 2, [2, 0]),
        ({"having": {"composer": "Liszt"}}, 0, []),
        ({"query": "composer:bach", "having": {"year": "950"}}, 1, [1]),
        ({"start": 9}, 4, []),
    ],
)
def test_pieces(index, asked, total, order):
    page = index.browse(**asked)
    assert (page.total, [p.title for p in page.pieces]) == (total, [PIECES[k][0] for k in order])


def test_values(index):
    assert index.field_counts("composer") == [("Anon", 1), ("Bach", 2), ("C. P. E. Bach", 1)]
    assert index.field_counts("year") == [("950", 1), ("1720", 2)]
    assert index.field_counts("colour") == []


@pytest.mark.parametrize("query", ["C D E", "sonata", "yaer:1720"])
def test_only_known_filters_are_taken(index, query):
    with pytest.raises(pcsearch.QueryError):
        index.browse(query)
