"""Counts, tables, plots and themes; and the same answers through every interface."""

import csv
import json

import numpy as np
import pandas
import pytest
from remote.serving import Running

import pcsearch
from pcsearch import Notes, PcsearchError, QueryError, cli, demo, limits
from pcsearch.patterns import scan

SCALE = "E D C"


def test_folk_counts(data, index):
    index.add(data / "folk")
    (row,) = index.find("G4 F4 E4 D4 C4").count()
    assert (row["pieces"], row["pieces_with"], row["occurrences"]) == (360, 98, 149)


def test_places_in_the_bar(index):
    beat = [0, 1, 2.5] * 3
    notes = Notes.of([60, 62, 64, 66, 68, 70, 72, 74, 76], bar=np.repeat([1, 2, 3], 3), beat=beat)
    index.add_notes(notes, title="barred")
    index.add_notes(Notes.of(notes.pitch), title="not")
    assert [(o.bar, o.beat) for o in index.find("C D E beat=3.5")] == [(1, 3.5), (2, 3.5)]
    assert index.find("C D E beat=1,2").total() == 5
    assert [(o.bar, o.beat, o.part) for o in index.find("C D E title:not")] == [(None,) * 3] * 7


@pytest.mark.parametrize(("upbeat", "beat"), [("C", 3), ("C/", 3.5), ("zC", 3), ("C3", 1)])
def test_an_upbeat_is_no_downbeat(index, tmp_path, upbeat, beat):
    (tmp_path / "a.abc").write_text(f"X:1\nM:3/4\nL:1/4\nK:C\n{upbeat}|F3|A2G|E3|]\n")
    index.add(tmp_path / "a.abc")
    assert [one.beat for one in index.find("C F A")] == [beat]


def test_a_major_theme_finds_its_minor_form_but_no_chromatic_scale(index):
    for title, pitch in (("minor", [57, 59, 60, 62, 64]), ("chromatic", range(60, 65))):
        index.add_notes(Notes.of(pitch), title=title)
    assert [one.title for one in index.find("C D E F G intervals=diatonic")] == ["minor"]


def test_small_batches_change_nothing(tunes, monkeypatch):
    whole = list(tunes.find(SCALE))
    monkeypatch.setattr(scan, "_ROOM", 1)
    monkeypatch.setattr(scan, "_CALL_NOTES", 2000)
    assert len(whole) > 50 and list(tunes.find(SCALE)) == whole


def test_changes_to_the_store_show_in_the_next_find_only(index):
    first = index.add_notes(Notes.of([64, 62, 60] * 2), title="a")
    assert next(found := index.find(SCALE)).id == first.id
    index.remove(first.id)
    second = index.add_notes(Notes.of([66, 64, 62]), title="b")
    assert [one.id for one in index.find(SCALE)] == [second.id]
    assert [one.id for one in found] == [first.id]


def test_counts_add_up(tunes):
    found = tunes.find(SCALE)
    (whole,), by_composer = found.count(), found.count("Composer").to_pandas()
    assert (
        whole["occurrences"] == found.total() == len(list(found)) == by_composer.occurrences.sum()
    )
    assert by_composer.pieces.sum() == len(tunes) == len(list(found.count("id")))
    assert whole["per_1000_notes"] == pytest.approx(1000 * found.total() / tunes.info()["notes"])
    assert by_composer.expected.sum() == pytest.approx(whole["expected"])


@pytest.mark.parametrize(
    "query",
    [
        "C D E",
        "C4 D4 C4 voice=any",
        "C D E F errors=1",
        "C D transpose=off",
        "C D beat=1",
        'rhythm:"1 2 1"',
    ],
)
def test_chance_is_the_count_in_random_music(index, query):
    rng, size = np.random.default_rng(5), 20_000
    steps = rng.choice([-2, -1, 1, 2], size)
    pitch = np.abs((np.cumsum(steps) + 60) % 240 - 120)
    notes = Notes.of(
        pitch, None, rng.choice([0.25, 0.5], size), bar=1, beat=rng.integers(2, size=size)
    )
    index.add_notes(notes, title="random")
    (row,) = index.find(query).count()
    assert row["occurrences"] > 200 and row["ratio"] == pytest.approx(1, abs=0.15)


def test_a_planted_pattern_beats_chance(index):
    index.add_notes(Notes.of([70, 69, 72, 71, 65, 64, 67, 60, 62] * 20), title="x")
    assert next(iter(index.find("B A C H").count()))["ratio"] > 3


def test_files_and_notebooks_keep_text_as_text(index, tmp_path):
    index.add_notes(
        Notes.of([64, 62, 60]), title="=<b>$é_$", metadata={"bar": "own", "by": "$\\x$"}
    )
    found = index.find(SCALE)
    found.to_csv(tmp_path / "a.csv")
    found.to_parquet(tmp_path / "a.parquet")
    found.plot(tmp_path / "a.svg", by="by")
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert (row["title"], row["names"], row["field_bar"]) == ("'=<b>$é_$", "E4 D4 C4", "own")
    for frame in (pandas.read_parquet(tmp_path / "a.parquet"), found.to_pandas()):
        assert (frame.title[0], frame.end[0]) == ("=<b>$é_$", 1.5)
    assert "$\\x$ (1)" in (tmp_path / "a.svg").read_text("utf-8")
    for shown in (found, index.search("rhythm:1,1,1")):
        assert "&lt;b&gt;" in shown._repr_html_() and shown._repr_html_().count("<rect") == 3
    with pytest.raises(PcsearchError, match="exists already"):
        found.to_csv(tmp_path / "a.csv")
    assert index.find("C F# C").to_pandas().empty


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "Give a pattern"),
        ("C D E top=3", "every occurrence"),
        ("C D E erors=1", "errors="),
        ("C D errors=1", "less than half"),
        ("[C E G] D", "one line"),
        ("C ?{0,99} D ?{0,99} E", "Use fewer"),
        ("C ?{3,1} D", "smaller number"),
        ("C D E voice=tenor", "outer or top"),
        ("C D E compser:bach", "composer"),
        ('rhythm:"1 x"', "not a length"),
    ],
)
def test_mistakes(tunes, query, message):
    with pytest.raises(QueryError, match=message):
        tunes.find(query)


def test_themes_are_queries(index, tunes):
    rng, tune = np.random.default_rng(6), [72, 74, 76, 79, 77, 76, 74, 71, 72, 67]
    parts = [[*rng.integers(55, 85, 30), *np.add(tune, shift)] for shift in (0, 5, -2)]
    piece = index.add_notes(Notes.of(np.concatenate(parts)), title="x")
    theme = index.themes(piece.id)[0]
    assert (theme.notes, theme.starts) == (tuple(range(30, 40)), (15, 35, 55))
    assert index.themes(index.add_notes(Notes.of([60, 62]), title="short").id) == []
    for piece in tunes.pieces():
        for theme in tunes.themes(piece.id):
            assert theme.notes in [one.notes for one in tunes.find(f"{theme.query} id:{piece.id}")]


def test_a_server_gives_the_same_by_pages(tunes, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "SERVER_PAGE", 3)
    monkeypatch.delenv("PCSEARCH_TOKEN", raising=False)
    (tmp_path / "q.txt").write_text("E4 D4 C4 D4")
    server = Running(tunes)
    try:
        with pcsearch.connect(server.address) as client:
            for query in (SCALE, f'file:"{tmp_path}/q.txt" notes=1..3', "like:2 notes=1..8"):
                assert list(client.find(query)) == list(tunes.find(query)) != []
            assert list(client.find(SCALE).count("id")) == list(tunes.find(SCALE).count("id"))
            assert client.themes(1) == tunes.themes(1) != []
    finally:
        server.close()


def test_plain_lines_for_a_person(tunes):
    server = Running(tunes)
    try:
        raw = server.raw()

        def ask(line):
            raw.socket.sendall(line.encode() + b"\n")
            return [part.decode().strip() for part in iter(raw.lines.readline, b"\n")]

        assert ask("help")[0].startswith("This is pcsearch")
        assert "Elise" in ask("plain elise")[0]
        ask("plain")
        assert len(ask(f"find {SCALE}")) == tunes.find(SCALE).total() + 1
        assert "refuses file:" in ask('find file:"a.mid"')[0]
        raw.socket.sendall(b"json\nfind E D# E D# E B\n")
        assert [json.loads(raw.lines.readline()) for _ in range(2)][1]["occurrences"]
    finally:
        server.close()


def test_shards_give_the_same(tunes, index):
    index.add(demo.TUNES)
    own = list(tunes.find(SCALE))
    with pcsearch.Shards([tunes.path, index.path]) as shards:
        both = [one._replace(id=10 * one.id + k) for one in own for k in (0, 1)]
        assert list(shards.find(SCALE)) == sorted(both, key=lambda one: one.id)
        (row,), (half,) = shards.find(SCALE).count(), tunes.find(SCALE).count()
        assert row["expected"] == pytest.approx(2 * half["expected"])
        assert shards.themes(11) == tunes.themes(1)
        with pytest.raises(QueryError):
            shards.find(f"{SCALE} compser:bach")
        server = Running(shards)
        try:
            with pcsearch.connect(server.address) as client:
                assert list(client.find("C ?")) == list(shards.find("C ?"))
        finally:
            server.close()


def test_the_command(tunes, tmp_path, capsys):
    def run(*words):
        code = cli.main([*words, "--store", str(tunes.path)])
        return code, capsys.readouterr().out.splitlines()

    total, table = tunes.find(SCALE).total(), str(tmp_path / "a.csv")
    assert run("find", SCALE)[1][-1].startswith(f"# {total} occurrences")
    assert len([json.loads(line) for line in run("find", "E", "D", "C", "--json")[1]]) == total
    assert json.loads(run("find", SCALE, "--count", "--json")[1][0])["occurrences"] == total
    assert "a rhythm (1 0.5 0.5)" in run("find", "rhythm:1 1/2 1/2")[1][-1]
    assert "(C F G)" in run("find", "chords:C F G")[1][-1]
    assert [
        run("find", SCALE, "--output", table, *more)[0] for more in ([], [], ["--overwrite"])
    ] == [0, 1, 0]
    assert run("find", SCALE, "--output", str(tunes.path / "a.csv"))[0] == 1
    assert run("themes", "1")[1][0].endswith(tunes.themes(1)[0].query)
