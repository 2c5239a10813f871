"""A real scheduler and two worker processes, on loopback."""

import json
import logging
import os
import socket
import threading
from time import sleep

import pytest
from music_files import write_abc, write_midi, write_wave

import pcsearch
from pcsearch.cli import main
from pcsearch.cluster import tasks
from pcsearch.ingest.pipeline.tasks import ReadTask
from pcsearch.ingest.pipeline.workers import PassingError

distributed = pytest.importorskip("distributed")

#: Run by each worker as it starts. A file named `once` kills the first worker to come upon it.
TRAPS = """
import os
from pcsearch.cluster import tasks

def trapped(path, look, check=tasks._check_same):
    if path.endswith("poison.mid"):
        os._exit(1)
    if path.endswith("once.mid") and not os.path.exists(path + ".sprung"):
        open(path + ".sprung", "w").close()
        os._exit(1)
    check(path, look)

tasks._check_same = trapped
"""


@pytest.fixture(scope="module")
def cluster():
    # On a busy machine, a worker takes longer to start again than a cluster waits by default.
    patience = {"distributed.deploy.lost-worker-timeout": "200s"}
    with (
        pytest.importorskip("dask").config.set(patience),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            preload=[TRAPS],
            silence_logs=logging.CRITICAL,
        ) as started,
    ):
        yield started


def held(index):
    return [(piece, index.notes(piece.id)) for piece in index.pieces()]


def test_an_import_equals_the_local_one_though_a_worker_dies(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("pcsearch.ingest.pipeline.running.BATCH_FILES", 3)
    music, options = tmp_path / "music", {"transcriptions": tmp_path / "midi"}
    for seed in range(9):
        write_midi(music / ("4once.mid" if seed == 4 else f"{seed}.mid"), seed)
    write_abc(music / "tunes.abc", First="CDEF", Second="GABc")
    write_wave(music / "take.wav", 1, title="A take")
    write_midi(tmp_path / "midi" / "take.mid", 20)
    (music / "broken.mid").write_bytes(b"MThd")
    local, spread = (pcsearch.Index(tmp_path / name, create=True) for name in ("a.pcs", "b.pcs"))
    report = spread.add(music, scheduler=cluster.scheduler_address, **options)
    assert (music / "4once.mid.sprung").exists()
    assert (report.added, len(report.failed)) == (12, 1)
    assert (report, held(spread)) == (local.add(music, **options), held(local))
    write_midi(music / "0.mid", 30)
    assert (
        main(["sync", "--store", str(spread.path), "--scheduler", cluster.scheduler_address]) == 0
    )
    assert local.sync().updated == 1
    assert held(spread) == held(local)


def test_shards_on_workers_answer_as_they_do_here(cluster, split, tmp_path, capsys):
    queries = ["C E G C rank=lcs", "like:12", "year:1810"]
    address, paths = cluster.scheduler_address, split[1]
    with pcsearch.Shards(paths) as here, pcsearch.Shards(paths, scheduler=address) as there:
        assert there.search_many(queries) == here.search_many(queries)
        assert list(there.pieces()) == list(here.pieces())
        with pytest.raises(pcsearch.PieceNotFoundError):
            there.piece(990)
    with pytest.raises(pcsearch.StoreNotFoundError, match="absent"):
        pcsearch.Shards([*paths, tmp_path / "absent.pcs"], scheduler=address)
    task = tmp_path / "task.jsonl"
    task.write_text(json.dumps({"id": "a", "query": "like:12", "relevant": ["music/12.mid"]}))
    stores = [word for path in paths for word in ("--store", str(path))]
    assert main(["evaluate", str(task), "--json", "--scheduler", address, *stores]) == 0
    assert json.loads(capsys.readouterr().out)["runs"][0]["MAP"] == 1


def test_a_file_that_kills_every_worker_costs_only_itself(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster.scheduler, "allowed_failures", 0)
    files = [write_midi(tmp_path / f"{name}.mid", k) for k, name in enumerate(["poison", "z"])]
    with pcsearch.Index(tmp_path / "a.pcs", create=True) as index:
        report = index.add(*files, scheduler=cluster.scheduler_address)
    assert report.added == 1
    assert report.failed == [(str(files[0]), "Every Dask worker that tried this file died.")]


def test_a_worker_reads_no_other_file_than_the_writer_saw(tmp_path):
    path = str(write_midi(tmp_path / "a.mid", 1))
    look = tasks.look_at(path)
    os.utime(path, (0, 1e9))
    outcomes = tasks.read_files("test", [ReadTask(path), ReadTask(f"{path}x")], [look, look])
    tasks.end_import("test")
    assert [type(outcome.error) for outcome in outcomes] == [PassingError] * 2
    assert "another file" in str(outcomes[0].error)
    assert "no file" in str(outcomes[1].error)


def test_a_stopped_import_frees_the_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "read_file", lambda *_: tasks.end_import("stopped") or sleep(0.1))
    with pytest.raises(pcsearch.CancelledError):
        tasks.read_files("stopped", [ReadTask("a.mid")] * 9, [None] * 9)


def test_no_scheduler_or_no_worker_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr("pcsearch.limits.SCHEDULER_SECONDS", 0.2)
    index, file = pcsearch.Index(tmp_path / "a.pcs", create=True), write_midi(tmp_path / "a.mid", 1)
    before = set(threading.enumerate())
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in ("", "nonsense://127.0.0.1", f"127.0.0.1:{deaf.getsockname()[1]}"):
            with pytest.raises(pcsearch.ClusterError, match="dask scheduler"):
                index.add(file, scheduler=address)
            if "nonsense" in address:  # an open client would deadlock a later one
                assert "IO loop" not in [t.name for t in set(threading.enumerate()) - before]
    monkeypatch.undo()
    monkeypatch.setattr("pcsearch.limits.WORKERLESS_SECONDS", 0.2)
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=options) as empty,
        pytest.raises(pcsearch.ClusterError, match="no worker"),
    ):
        index.add(file, scheduler=empty.scheduler_address)
    assert len(index) == 0
