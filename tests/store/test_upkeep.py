import json
import os
import re
import shutil
import sys

import lmdb
import numpy as np
import pytest

import pcsearch
from pcsearch import errors
from pcsearch.cli import main
from pcsearch.store import Store, records, segments, upkeep
from pcsearch.store.pages import Pages
from pcsearch.store.snapshot import segment_key


def seen(path):
    """All that a user can see of a store."""
    with pcsearch.Index(path) as index:
        hits = [index.search(f"like:3 rank={name}").hits for name in ("sy", "auto")]
        return [(p, index.notes(p.id)) for p in index.pieces()], hits, index.info()["folders"]


def forge(writer, name, change):
    """Change a column, and its checksum to match."""
    segment = writer.state["segments"][0]
    column = writer.columns(segment, [name])[name].copy()
    column[0] ^= change
    writer.transaction.put(segment_key(segment, name), column.tobytes())
    segment["checksums"][name] = records.checksum(column.view(np.uint8))
    writer.set_state()


def spoil(writer, key):
    writer.transaction.put(key, bytes(writer.transaction.get(key))[::-1])


FAULTS = {
    "state": lambda w: w.transaction.delete(records.STATE),
    "state's checksum": lambda w: spoil(w, records.STATE),
    "counter": lambda w: w.set_state(notes=1),
    "segment lost": lambda w: w.set_state(segments=w.state["segments"][1:]),
    "segment twice": lambda w: w.set_state(segments=w.state["segments"] * 2),
    "checksum": lambda w: spoil(w, segment_key(w.state["segments"][0], "onset")),
    "string": lambda w: forge(w, "string", 1),
    "graph's pitch": lambda w: forge(w, "graph", 1 << 48),
    "postings": lambda w: forge(w, "passage-cells", 1),
    "key lost": lambda w: w.transaction.delete(records.find_keys(w.piece(2))[0]),
    "stray key": lambda w: w.transaction.put(records.find_prefix("path", "x") + bytes(8), b""),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_check_finds_and_reindex_mends(store, add, fault):
    before = seen(store.path)
    with store.write() as writer:
        FAULTS[fault](writer)
    assert upkeep.check(store.path).remedy == "reindex"
    assert upkeep.reindex(store.path) == 11
    assert upkeep.check(store.path) == upkeep.Findings(pieces=11, notes=660)
    assert seen(store.path) == before
    assert add(store, 13) == [13]


def test_check_allows_another_cpus_graph(store, add, monkeypatch):
    from pcsearch.kernels import voices

    exact = voices.voice_graph
    with monkeypatch.context() as patch:
        patch.setattr(voices, "voice_graph", lambda *given: exact(*given) ^ np.uint64(1 << 6))
        add(store, 13)
    assert upkeep.check(store.path).sound


@pytest.mark.parametrize("lost_state", [False, True])
def test_an_interrupted_reindex_goes_on(store, monkeypatch, lost_state):
    before, steps = seen(store.path), []
    monkeypatch.setattr(segments, "CELLS", 12)
    if lost_state:
        with store.write() as writer:
            FAULTS["state"](writer)

    def stop(done, *_):
        if lost_state:
            with pytest.raises(errors.StoreError, match="being rebuilt"):
                seen(store.path)
        else:
            assert seen(store.path) == before
        if done >= 360:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        upkeep.reindex(store.path, progress=stop)
    upkeep.reindex(store.path, progress=lambda done, *_: steps.append(done))
    assert steps == [360, 540, 660]
    assert seen(store.path) == before


def test_an_older_derivation_is_searched_and_changed(store, add, monkeypatch, caplog):
    before = seen(store.path)
    with store.write() as writer:
        forge(writer, "string", 1)  # the old columns must not be used
    monkeypatch.setattr(segments, "DERIVATION", segments.DERIVATION + 1)
    assert seen(store.path) == before
    assert "`pcsearch reindex`" in caplog.text
    add(store, 13)
    pcsearch.Index(store.path).remove(1)
    changed, findings = seen(store.path), upkeep.check(store.path)
    assert findings.sound and findings.notices
    upkeep.reindex(store.path)
    assert seen(store.path) == changed
    assert upkeep.check(store.path) == upkeep.Findings(pieces=11, notes=660)


def test_a_newer_derivation_is_read_but_not_searched(store, monkeypatch):
    before = seen(store.path)
    monkeypatch.setattr(segments, "DERIVATION", segments.DERIVATION - 1)
    index = pcsearch.Index(store.path)
    assert len(index.notes(1)) == 60
    with pytest.raises(errors.StoreVersionError, match="Upgrade"):
        index.search("C D E")
    upkeep.reindex(store.path)
    assert seen(store.path) == before


def test_a_backup_is_one_state_and_never_overwrites(store, tmp_path, add):
    before, copy = seen(store.path), tmp_path / "copies" / "one"
    with store.write() as writer:
        writer.remove(1)
        assert upkeep.backup(store.path, copy) == 11
    assert os.path.getsize(copy / "data.mdb") < os.path.getsize(store.path / "data.mdb")
    for taken in (copy, store.path, tmp_path, copy / "data.mdb"):
        with pytest.raises(errors.StoreError, match="left alone"):
            upkeep.backup(store.path, taken)
    assert seen(copy) == before
    assert add(Store(copy), 13) == [13]


def test_a_killed_backup_is_not_a_store(store, tmp_path, python):
    script = """if True:
        import os, sys
        from pcsearch.store import folder, upkeep
        folder.publish = lambda *_: os._exit(0)
        upkeep.backup(*sys.argv[1:])
    """
    python("-c", script, store.path, tmp_path / "copy")
    with pytest.raises(errors.StoreNotFoundError, match="unfinished"):
        Store(tmp_path / "copy")
    with pytest.raises(errors.StoreNotFoundError):
        Store(tmp_path / "copy", create=True)
    assert upkeep.backup(store.path, tmp_path / "copy") == 11
    assert os.listdir(tmp_path / "copy") == ["data.mdb"]


def test_salvage_keeps_ids_and_settings(store, tmp_path, add):
    pieces, _, folders = seen(store.path)
    with store.write() as writer:
        spoil(writer, records.numbered(records.NOTES, 7))
    assert upkeep.check(store.path).damaged == [7]
    with pytest.raises(errors.StoreDamagedError):
        upkeep.backup(store.path, tmp_path / "new")
    assert not (tmp_path / "new").exists()
    assert upkeep.salvage(store.path, tmp_path / "new") == upkeep.Salvaged(10, [(7, "/m/7")])
    assert seen(tmp_path / "new")[::2] == (pieces[:6] + pieces[7:], folders)
    assert add(Store(tmp_path / "new"), 13) == [13]


@pytest.mark.parametrize("harm", ["first pages", "second half"])
def test_salvage_needs_no_root(store, tmp_path, add, harm):
    for number in range(13, 43):
        add(store, number, count=1500)
    pieces = seen(store.path)[0]
    store.close()
    with open(store.path / "data.mdb", "r+b") as file:
        if harm == "first pages":
            file.write(bytes(8192))
        else:
            file.truncate(file.seek(0, os.SEEK_END) // 2)
    assert upkeep.check(store.path).remedy == "salvage"
    upkeep.salvage(store.path, tmp_path / "new")
    with pcsearch.Index(tmp_path / "new") as index:
        saved = [(p, index.notes(p.id)) for p in index.pieces()]
    if harm == "first pages":
        assert saved == pieces
    else:
        assert len(saved) >= 15 and all(found in pieces for found in saved if found[0].id != 12)


@pytest.mark.parametrize("last_byte", [b".", b"0"])
def test_salvage_does_not_trust_a_branch_s_key(store, tmp_path, add, last_byte):
    """The key is still in order, but no longer bounds the leaves beside it."""
    add(store, *range(13, 60))
    upkeep.backup(store.path, copy := tmp_path / "copy")
    with open(copy / "data.mdb", "r+b", buffering=0) as file:
        pages = Pages.of(file)
        start = max(pages.meta(0), pages.meta(1)).main.root * pages.size
        root = pages.read(start, pages.size)
        keys = sorted(re.findall(rb"(?s)piece/.{8}", root))
        file.seek(start + root.index(keys[0] if last_byte == b"." else keys[-1]) + len("piece"))
        file.write(last_byte)
    assert upkeep.salvage(copy, tmp_path / "new").lost == []
    assert seen(tmp_path / "new") == seen(store.path)


def test_a_store_of_the_older_lmdb_engine_works(store, tmp_path, add):
    with (
        store.read() as snapshot,
        lmdb.open(str(tmp_path / "old"), lib_version=0) as old,
        old.begin(write=True) as transaction,
    ):
        transaction.cursor().putmulti(snapshot.scan(b""))
    assert seen(tmp_path / "old") == seen(store.path)
    assert add(Store(tmp_path / "old"), 13) == [13]
    assert upkeep.salvage(tmp_path / "old", tmp_path / "new") == upkeep.Salvaged(12)


def test_the_commands(store, tmp_path, capsys):
    def run(*words):
        return main([*map(str, words), "--store", str(store.path)]), capsys.readouterr().out

    assert run("check") == (0, "The store is sound: 11 pieces, 660 notes.\n")
    assert run("reindex") == (0, "Reindexed 11 pieces.\n")
    assert json.loads(run("backup", tmp_path / "b", "--json")[1])["pieces"] == 11
    with store.write() as writer:
        spoil(writer, records.numbered(records.NOTES, 7))
    code, printed = run("check", "--quick", "--json")
    assert (code, json.loads(printed)["damaged"]) == (12, [7])
    code, printed = run("check", "--salvage", tmp_path / "new")
    assert code == 0 and "Lost: piece 7 /m/7\nSaved 10 pieces" in printed


@pytest.mark.skipif(sys.platform == "win32", reason="the tools fork")
class TestTools:
    def test_random_damage(self, python):
        assert (
            python("-m", "tools.fuzz.store", "--cases", 40, "--seed", 50)
            == "40 cases, 0 failures\n"
        )

    def test_salvage_doubts_the_tree_of_an_earlier_commit(self, store, tmp_path):
        with store.write() as writer:
            writer.update(1, metadata={"title": "renamed"})
        shutil.copytree(store.path, copy := tmp_path / "copy")
        with open(copy / "data.mdb", "r+b", buffering=0) as file:
            pages = Pages.of(file)
            older, newer = sorted((pages.meta(0), pages.meta(1)))
            file.seek(newer.version % 2 * pages.size + pages.header + 112)
            file.write(older.main.root.to_bytes(8, "little"))
        assert 1 in upkeep.salvage(copy, tmp_path / "new").doubtful
        assert pcsearch.Index(tmp_path / "new").piece(1).title == "renamed"

    def test_kills_and_a_full_disk(self, python):
        printed = python("-m", "tools.fuzz.crashes", "--kills", 10, "--seed", 1, "--no-mount")
        assert "10 kills, and nothing lost" in printed and "lost none of" in printed
