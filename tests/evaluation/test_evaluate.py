"""`pcsearch evaluate` and `run_task`, on a small collection with known answers."""

import json
import os
import pickle
import unicodedata

import numpy as np
import pytest

from pcsearch import Index, Notes
from pcsearch.cli import main
from pcsearch.evaluation import Case, Task, read_task, report, run_task
from pcsearch.search.published import subsequences
from pcsearch.search.registry import PUBLISHED

FILES = ["one/a.abc", "one/Für b.abc", "one/c.abc", "two/c.abc", "two/d.abc"]
A, B = "one/a.abc", "one/Für b.abc"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """`b` is the first half of `a`. The others share nothing with them but chance."""
    home, rng = tmp_path_factory.mktemp("evaluate"), np.random.default_rng(0)
    tunes = ["".join(rng.choice(list("CDEFGAB"), size)) for size in (60, 1, 40, 90, 200)]
    tunes[1] = tunes[0][:30]
    for name, tune in zip(FILES, tunes, strict=True):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(f"X:1\nL:1/4\nK:C\n{tune}\n")
    with Index(home / "s.pcs", create=True) as index:
        index.add(home / "one", home / "two")
        index.add_notes(Notes.of([60, 61] * 20), title="no path")
    (home / "tasks").mkdir()
    lines = [
        {"id": "second", "query": f'file:"{A}"', "relevant": [B]},
        {"id": "first", "query": f'file:"{A}"', "relevant": [B], "ignore": [A]},
        {"id": "half", "query": "C C# " * 20, "relevant": ["id:6", "gone.mid"]},
    ]
    (home / "tasks/t.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return home


@pytest.fixture
def evaluate(home, capsys):
    def run(*words, task=home / "tasks/t.jsonl", code=0):
        assert (
            main(["evaluate", str(task), "--store", str(home / "s.pcs"), *map(str, words)]) == code
        )
        out, err = capsys.readouterr()
        return err if code else json.loads(out) if "--json" in words else out + err

    return run


def test_the_report(evaluate):
    before = os.getcwd()
    result = evaluate("--options", "y=2", "--json")
    assert os.getcwd() == before
    assert [result[name] for name in ("MAP", "MRR", "success@1", "P@2")] == pytest.approx(
        [2 / 3, 5 / 6, 2 / 3, 1 / 2]
    )
    assert result["missing"] == ["gone.mid"]
    assert result["worst"][0] == {"id": "second", "AP": 0.5, "rank": 2, "first": A}
    assert set(result["latency_ms"]) == {"median", "p95", "mean"}


def test_comparing_and_printing(evaluate):
    words = ("--options", "y=2", "--options", "y=2 path:*/two/*")
    (pair,) = evaluate(*words, "--json")["comparisons"]
    assert (pair["MAP_difference"], pair["worse"], pair["p"]) == (pytest.approx(-2 / 3), 3, 0.25)
    text = evaluate(*words)
    assert all(part in text for part in ("0.667", "-0.667", "P@20", "lacks 1 right answer"))


def test_a_sweep_of_y_scans_once_a_query(evaluate, monkeypatch):
    scans, rank = [], subsequences.rank
    monkeypatch.setattr(subsequences, "rank", lambda request: scans.append(1) or rank(request))
    for name in ("lcs", "sy"):
        monkeypatch.setitem(PUBLISHED, name, subsequences.rank)
    runs = evaluate("--sweep", "y=1.0..3.0", "--json")["runs"]
    assert (len(scans), len(runs), runs[10]["options"]) == (3, 21, "y=2.0")
    assert runs[10]["MAP"] == pytest.approx(2 / 3)


def test_shared_scans_and_other_mappers_rank_as_searches_do(home):
    queries = [f'file:"{A}" notes=3..40', "like:3", "C D E F G A B C -path:*/one/*"]
    task = Task(tuple(Case(query, query, (A,), ("d",)) for query in queries), home)
    options = ["rank=lcs", "rank=si", "rank=sk", "y=1", "y=3", "window=1", "window=1 y=2"]
    options += ["window=2", "y=1 candidates=2", "y=2 candidates=2", "rank=sbdg", "rank=sbdl"]

    def elsewhere(work, trials):
        return map(*pickle.loads(pickle.dumps((work, trials))))

    with Index(home / "s.pcs") as index:
        searched = run_task(index, task, options)
        shared = run_task(index, task, options, timed=False, mapper=elsewhere)
    assert [run.rankings for run in shared] == [run.rankings for run in searched]
    assert len({run.rankings for run in shared}) > 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "topics",
    [
        f'7\tfile:"{A}"\n\n8\tC D E\n',
        f"<top>\n<num> Number: 007\n<title> file:&quot;{A}&quot;\n\n<desc> D\n</top>\n",
        f'<top><num>7</num><title>file:"{A}"</title></top>',
    ],
)
def test_trec_topics(evaluate, home, tmp_path, topics, encoding):
    (tmp_path / "topics").write_text(topics, encoding, newline="\r\n")
    (tmp_path / "qrels").write_text("7 0 Für%20b 2\n7 0 a 0\n", encoding)
    words = ("--qrels", tmp_path / "qrels", "--data", home, "--options", "y=2", "--json")
    result = evaluate(*words, task=tmp_path / "topics")
    assert (result["queries"], result["MAP"]) == (1, 0.5)


def test_names_in_any_spelling(home):
    spellings = [unicodedata.normalize("NFD", B), "one\\Für b.abc", "Für b", str(home / B)]
    task = Task(tuple(Case(name, f'file:"{B}"', (name,)) for name in spellings), home)
    with Index(home / "s.pcs") as index:
        (run,) = run_task(index, task, ["y=2"])
    assert [ranking[:1] for ranking in run.rankings] == [case.relevant for case in run.cases]


def test_run_files_and_plot(evaluate, tmp_path):
    pytest.importorskip("matplotlib")
    words = ("--options", "y=2", "--runs", tmp_path / "out", "--plot", tmp_path / "p.svg")
    evaluate(*words)
    lines = (tmp_path / "out/1-y=2.run").read_text("utf-8").splitlines()
    assert lines[1] == "second Q0 one/Für%20b.abc 2 5 1-y=2"
    assert "first 0 one/Für%20b.abc 1\n" in (tmp_path / "out/task.qrels").read_text("utf-8")
    assert "Mean precision at N" in (tmp_path / "p.svg").read_text("utf-8")
    assert "exists already" in evaluate(*words, code=1)
    evaluate(*words, "--overwrite")


def test_the_qrels_are_never_overwritten(evaluate, tmp_path):
    (tmp_path / "topics").write_text("1 C D E")
    (tmp_path / "task.qrels").write_text("1 0 a 3")
    words = ("--qrels", tmp_path / "task.qrels", "--runs", tmp_path, "--overwrite")
    assert "own file" in evaluate(*words, task=tmp_path / "topics", code=1)
    assert (tmp_path / "task.qrels").read_text() == "1 0 a 3"


@pytest.mark.parametrize(
    ("text", "code", "why"),
    [
        ("\n", 3, "no queries"),
        ("\n1\tC D E", 3, "line 2: A task has one JSON object"),
        ('{"relevant": ["a"]}', 3, 'needs a "query"'),
        ('{"query": "C", "relevant": [3]}', 3, '"relevant" must list'),
        ('{"id": 1, "query": "C", "relevant": "a"}\n' * 2, 3, "line 2: The id 1 is used twice"),
        ('{"id": "q", "query": "C H#", "relevant": ["a"]}', 2, "Query q:"),
        ('{"query": "file:no.mid", "relevant": ["a"]}', 3, "--data"),
        ('{"query": "C", "relevant": ["c.abc"]}', 3, "Give more of its path"),
        ('{"query": "C", "relevant": ["z.abc"]}', 3, "none of the task's right answers"),
    ],
)
def test_bad_tasks(evaluate, tmp_path, text, code, why):
    (tmp_path / "t.jsonl").write_text(text)
    assert why in evaluate(task=tmp_path / "t.jsonl", code=code)


def test_options_that_are_notes_are_refused(evaluate):
    assert "has music in it" in evaluate("--options", "a", code=2)


def test_the_published_score_on_the_folk_tunes(data, tmp_path):
    with Index(tmp_path / "folk.pcs", create=True) as index:
        index.add(data / "folk")
        runs = run_task(index, read_task(data / "tasks/folk.jsonl"), ["y=2"], timed=False)
    assert report(runs)["MAP"] == pytest.approx(0.77, abs=0.005)
