"""Going back to a backup, the right way and the wrong ways, while the store is open."""

import shutil
import subprocess
import sys

import pytest
from music_files import notes_of

import pcsearch
from pcsearch.store import upkeep

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows moves no open file")

SERVER = """
import sys, pcsearch
index = pcsearch.Index(sys.argv[1])
for _ in sys.stdin:
    try:
        print([piece.title for piece in index.pieces()], flush=True)
    except pcsearch.StoreError:
        print("refused", flush=True)
"""


@pytest.fixture
def path(tmp_path):
    """A store of a and b, with a backup. Since that, a was removed, and c and d were added."""
    with pcsearch.Index(tmp_path / "store", create=True) as index:
        for seed, title in enumerate("abcd"):
            index.add_notes(notes_of(seed), title=title)
            if title == "b":
                upkeep.backup(index.path, tmp_path / "backup")
                index.remove(1)
    return tmp_path / "store"


@pytest.fixture
def server(path):
    """Gives the titles that another process sees, which keeps the store open."""

    def titles():
        print(file=process.stdin, flush=True)
        return "".join(filter(str.isalpha, process.stdout.readline()))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVER, path], **pipes) as process:
        assert titles() == "bcd"
        titles.stop = process.communicate
        yield titles


def test_restoring_beside_a_server_can_be_undone(path, server):
    index = pcsearch.Index(path)
    assert index.restore(path.with_name("backup")) == upkeep.Restored(2)
    assert server() == "ab" and index.search(notes=notes_of(0))[0].id == 1
    assert index.add_notes(notes_of(5), title="e").id == 5
    index.undo(), index.undo()
    assert server() == "bcd" and upkeep.check(path).sound


@posix
@pytest.mark.parametrize("then", ["restore", "stop"])
@pytest.mark.parametrize("commits", [0, 1])
def test_a_data_file_copied_over_an_open_store_is_not_wrecked(path, server, commits, then):
    for _ in range(commits):  # LMDB looks at one of two pages, by turns
        pcsearch.Index(path).edit(2, {"shelf": "7"})
    backup = path.with_name("backup")
    shutil.copyfile(backup / "data.mdb", path / "data.mdb")
    assert server() == "refused"
    for command in (upkeep.check, upkeep.reindex):
        with pytest.raises(pcsearch.StoreError, match="overwritten"):
            command(path)
    assert (path / "data.mdb").read_bytes() == (backup / "data.mdb").read_bytes()
    if then == "restore":
        assert upkeep.restore(path, backup).set_aside and server() == "ab"
    else:
        server.stop()
    assert (upkeep.check(path).sound, len(pcsearch.Index(path))) == (True, 2)


@posix
@pytest.mark.parametrize("what", ["", "data.mdb"])
def test_an_open_index_turns_to_the_store_that_took_its_place(path, what):
    index = pcsearch.Index(path)
    assert index.search(notes=notes_of(2))[0].title == "c"
    with pytest.raises(pcsearch.StoreError, match="replaced"), index.store.write() as writer:
        writer.remove(2)
        (path / what).rename(path.with_name("old"))
        (path.with_name("backup") / what).rename(path / what)
    del writer
    index.add_notes(notes_of(7), title="new")
    assert index.search(notes=notes_of(0))[0].title == "a"
    index.close()
    assert [piece.title for piece in pcsearch.Index(path).pieces()] == ["a", "b", "new"]


def test_a_damaged_store_is_set_aside_and_a_damaged_backup_refused(path):
    backup, data = path.with_name("backup"), (path / "data.mdb").read_bytes()[:10_000]
    (path / "data.mdb").write_bytes(data)
    with pytest.raises(pcsearch.StoreDamagedError):
        upkeep.restore(backup, path)
    restored = upkeep.restore(path, backup)
    assert (restored.set_aside / "data.mdb").read_bytes() == data
    assert len(pcsearch.Index(path)) == upkeep.restore(path.with_name("new"), backup).pieces == 2
