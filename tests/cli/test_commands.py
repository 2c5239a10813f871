import csv
import io
import json

import pytest
from music_files import write_midi
from sample_files import ELISE, ODE

import pcsearch
from pcsearch import cli, errors
from pcsearch.cli import demo
from pcsearch.cli.search import words_to_query
from pcsearch.demo import TUNES

TUNE = ["E", "D#", "E", "D#", "E", "B", "D", "C", "A", "C", "E", "A", "B"]


def test_add_sync_and_remove(tmp_path, run):
    write_midi(tmp_path / "old" / "elise.mid", ELISE)
    (tmp_path / "old" / "broken.mid").write_bytes(b"not MIDI")
    printed = run("add", tmp_path / "old", code=5)
    assert printed.out == "1 added, 1 file not read. The store has 1 piece.\n"
    assert "broken.mid: " in printed.err
    report = json.loads(run("add", tmp_path / "old", "--json", code=5).out)
    assert (report["added"], report["unchanged"]) == (0, 1)

    (tmp_path / "old" / "broken.mid").unlink()
    new = (tmp_path / "old").rename(tmp_path / "new")
    write_midi(new / "ode.mid", ODE)
    run("sync", "--moved", tmp_path / "old", new)
    assert run("list").out.splitlines() == [
        f"1\t0:09\telise\t{new / 'elise.mid'}",
        f"2\t0:07\tode\t{new / 'ode.mid'}",
    ]
    info = json.loads(run("info", "--json").out)
    assert (info["pieces"], info["notes"]) == (2, len(ELISE) + len(ODE))
    assert run("remove", "1", new / "ode.mid").out.endswith("Removed 2 pieces.\n")
    assert (new / "ode.mid").exists()
    run("info", "1", code=4)


def test_add_takes_a_catalogue_and_wildcards(samples, run):
    run("add", "music/*.mid", "--metadata", "catalogue.csv", "--store", "new.pcs")
    hits = json.loads(run("search", "year:1820..1830", "--store", "new.pcs", "--json").out)["hits"]
    assert [hit["title"] for hit in hits] == ["ode"]


def test_search_prints_what_the_library_finds(samples, run):
    words = ["-composer:bach", *TUNE, "top=3"]
    with pcsearch.Index("music.pcs") as index:
        results = index.search(" ".join(words))
    assert "elise" in results[0].title.lower()
    assert pcsearch.Results.from_json(json.loads(run("search", *words, "--json").out)) == results
    lines = [line for line in run("search", *words).out.splitlines() if line[0] != "#"]
    assert [int(line.split("\t")[0]) for line in lines] == [hit.id for hit in results]


def test_search_says_when_nothing_is_convincing(samples, run):
    assert "# No convincing match.\n" in run("search", "C F# C# G D G# D# A E A# F B").out


@pytest.mark.parametrize(
    ("words", "query"),
    [
        (["C", "D", "title:cello suite"], 'C D title:"cello suite"'),
        (["C D E", "title:prelude c"], 'C D E title:"prelude c"'),
        (["file:My Song.mid"], 'file:"My Song.mid"'),
        (["abc:A c2d e"], 'abc:"A c2d e"'),
        (["composer:bach C D E", "top=5"], "composer:bach C D E top=5"),
        (["file:a.mid top=5"], "file:a.mid top=5"),
        (['title:"a b" C D'], 'title:"a b" C D'),
    ],
)
def test_quotes_that_the_shell_took_are_put_back(words, query):
    assert words_to_query(words) == query


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["search", "C", "H#"], 2, 'C H#\n  ^^ "H#" is not a note'),
        (["search", "C D", "--top", "3"], 2, "write top=5"),
        (["serach", "C"], 2, "Did you mean search?"),
        (["--store", "x", "info"], 2, "Put the command first"),
        (["info", "--store", "x", "--server", "y"], 2, "not both"),
        (["add", "musik", "--store", "x"], 3, "musik: There is no such file"),
        (["search", "C D", "--store", "x"], 11, "store"),
        (["--store", "x"], 11, "store"),
    ],
)
def test_mistakes_have_their_codes_and_create_nothing(
    arguments, code, message, tmp_path, monkeypatch, run
):
    monkeypatch.chdir(tmp_path)
    printed = run(*arguments, code=code)
    assert message in printed.err
    assert printed.out == ""
    assert list(tmp_path.iterdir()) == []


def test_tags_stay_text(tmp_path, samples, run):
    title = "=1+1\x1b[2J\n[bold]"
    with pcsearch.Index("other.pcs", create=True) as index:
        for _ in range(2):
            index.add_notes(pcsearch.Notes.of(ELISE), title=title, metadata={"note": "\x9b\x07"})
    lines = (["list"], ["info", 1], ["search", *TUNE], ["identify", "query.mid"], ["duplicates"])
    for arguments in lines:
        out = run(*arguments, "--store", "other.pcs").out
        assert "[bold]" in out
        assert all(c.isprintable() or c in "\t\n" for c in out)
        assert ',"=1' not in out
    assert json.loads(run("info", 1, "--store", "other.pcs", "--json").out)["title"] == title


def test_identify_writes_a_row_a_hit_and_one_for_a_bad_file(samples, run):
    (samples / "unknown" / "c.mid").write_bytes(b"not MIDI")
    rows = list(csv.DictReader(io.StringIO(run("identify", "unknown", "--top", 1, code=5).out)))
    assert [(row["title"], row["shift"]) for row in rows] == [
        ("elise", "9"),
        ("ode", "2"),
        ("", ""),
    ]
    assert rows[2]["verdict"] == "unreadable"
    assert "MIDI" in rows[2]["problem"]


def test_duplicates(samples, run):
    run("add", "music/elise.mid", "music/ode.mid", "unknown/a.mid", "--store", "new.pcs")
    groups = json.loads(run("duplicates", "--store", "new.pcs", "--json").out)["groups"]
    assert [{piece["title"] for piece in group["pieces"]} for group in groups] == [{"elise", "a"}]


def test_the_demo_is_rebuilt_when_its_tunes_change(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(demo, "TUNES", tmp_path / "tunes.abc")
    tunes = TUNES.read_text(encoding="utf-8").split("\nX:")
    counts = []
    for count in (3, 4):
        demo.TUNES.write_text("\nX:".join(tunes[:count]), encoding="utf-8")
        with demo.demo_index() as index:
            counts.append(len(index))
    assert counts[1] == counts[0] + 1
    assert len(list((tmp_path / "cache").rglob("*.pcs"))) == 1
    assert not (tmp_path / "default.pcs").exists()


def test_every_command_has_help(run):
    overview = run("--help").out
    for name in cli.COMMANDS:
        assert f"\n    {name} " in overview
        assert run(name, "--help").out.startswith(f"Usage: pcsearch {name} ")


def test_every_exit_code_is_documented(request):
    import pcsearch.remote.errors

    page = (request.config.rootpath / "docs" / "commands.md").read_text(encoding="utf-8")
    kinds = [*vars(errors).values(), *vars(pcsearch.remote.errors).values()]
    codes = {kind.exit_code for kind in kinds if hasattr(kind, "exit_code")}
    assert {code for code in codes | {0, 5, 141} if f"\n| {code} |" not in page} == set()
