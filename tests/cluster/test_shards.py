import json
import math
import shutil

import pytest
from music_files import notes_of

import pcsearch
from pcsearch.cli import main
from pcsearch.shards.answers import SIZE_SLOPE


@pytest.fixture
def shards(split):
    with pcsearch.Shards(split[1]) as opened:
        yield opened


def seen(results):
    return results.ties, [(hit.title, hit.score, hit.shift) for hit in results]


@pytest.mark.parametrize("options", ["rank=lcs", "rank=si", "rank=sk", "y=2", "window=1.1"])
def test_published_scores_and_their_ties_are_those_of_one_store(split, shards, options):
    for query in (f"C E G C {options} top=7", f"C# D A B F F E G {options} -year:1810"):
        assert seen(shards.search(query)) == seen(split[0].search(query))


def test_an_id_names_one_piece_everywhere(split, shards):
    pieces = list(shards.pieces())
    assert [piece.id for piece in pieces[:4]] == [10, 11, 12, 20]
    assert len({piece.id for piece in pieces}) == len(shards) == len(split[0]) == 16
    assert list(shards.pieces(after=11, limit=3)) == pieces[2:5]
    assert list(shards.pieces(limit=0)) == []
    assert [shards.piece(piece.id) for piece in pieces] == pieces
    assert shards.notes(32) == notes_of(99)
    assert [hit.id for hit in shards.search("id:11..20")] == [11, 12, 20]
    for absent in (1, 13, 992, -10, "10"):
        with pytest.raises(pcsearch.PieceNotFoundError, match=f"no piece {absent!r}"):
            shards.notes(absent)


def test_like_finds_a_copy_in_another_shard_and_never_itself(shards):
    results = shards.search("like:12 top=20")
    assert (shards.piece(12).title, results[0].title, results.verdict) == ("00", "12", "match")
    assert 12 not in [hit.id for hit in results]


def test_a_field_may_be_in_some_shards_only(split, shards):
    assert [hit.title for hit in shards.search("year:1800..1900")] == ["Dated"]
    assert [hit.title for hit in shards.search("year:1810", notes=notes_of(99))] == ["Dated"]
    assert shards.search("-year:1810").ties == 15
    assert shards.fields() == split[0].fields()
    assert shards.field_values("title", "0") == split[0].field_values("title", "0")
    for query in ("yaer:1810", "C D E -yaer:1810"):
        with pytest.raises(pcsearch.QueryError, match="year:"):
            shards.search(query)


def test_odds_fall_with_the_share_of_the_notes_searched(split, shards):
    with pcsearch.Index(split[1][2]) as small:
        alone = small.search(notes=notes_of(99)[:15])[0]
    hit = shards.search(notes=notes_of(99)[:15])[0]
    assert hit.score == pytest.approx(alone.score + SIZE_SLOPE * math.log(3 / 16))
    assert hit.confidence == pytest.approx(1 / (1 + math.exp(-hit.score)))


def test_a_missing_repeated_or_failing_shard_is_an_error(split, shards, tmp_path, monkeypatch):
    with pytest.raises(pcsearch.StoreNotFoundError):
        pcsearch.Shards([*split[1], tmp_path / "absent.pcs"])
    with pytest.raises(pcsearch.StoreError, match="more than once"):
        pcsearch.Shards([*split[1], split[1][0]])
    cut = shutil.copytree(split[1][1], tmp_path / "cut.pcs")
    (cut / "data.mdb").write_bytes((cut / "data.mdb").read_bytes()[:9000])
    with pytest.raises(pcsearch.StoreDamagedError):
        pcsearch.Shards([split[1][0], cut]).search("C D E")
    with pytest.raises(pcsearch.CancelledError):
        shards.search("C D E F G", cancel=lambda: True)


def test_the_commands_take_several_stores(split, capsys):
    stores = [word for path in split[1] for word in ("--store", str(path))]
    assert main(["search", "like:12", "--json", *stores]) == 0
    assert json.loads(capsys.readouterr().out)["hits"][0]["title"] == "12"
    assert main(["info", "--json", *stores]) == 0
    assert json.loads(capsys.readouterr().out)["pieces"] == 16
    assert main(["search", "C D E", *stores, "--store", "absent.pcs"]) == 11
