import errno
import os
import shutil
import signal
import subprocess
import sys
import threading

import lmdb
import pytest

import pcsearch
from pcsearch import errors
from pcsearch.store import Store, failures, upkeep
from pcsearch.store.pages import Pages

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork, signals or ulimit")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def count(store):
    with store.read() as snapshot:
        return len(snapshot.pieces())


def test_a_mistyped_store_is_not_made(tmp_path):
    for use in (Store, upkeep.check, upkeep.reindex, lambda p: upkeep.salvage(p, tmp_path / "n")):
        with pytest.raises(errors.StoreNotFoundError):
            use(tmp_path / "typo")
    assert not os.listdir(tmp_path)


def test_a_folder_of_other_things_is_left_alone(tmp_path):
    (tmp_path / "song.mid").write_bytes(b"music")
    with pytest.raises(errors.StoreNotFoundError, match="left alone"):
        Store(tmp_path, create=True)
    assert files(tmp_path) == {"song.mid": b"music"}


@pytest.mark.parametrize("engine", [0, 1])
@pytest.mark.parametrize(
    ("label", "error"),
    [(b"theirs", errors.StoreNotFoundError), (b"pcsearch 3", errors.StoreVersionError)],
)
def test_another_lmdb_or_a_newer_format_is_untouched(tmp_path, engine, label, error):
    with lmdb.open(str(tmp_path), max_dbs=2, lib_version=engine) as theirs:
        theirs.open_db(b"table")
        with theirs.begin(write=True) as transaction:
            transaction.put(b"format", label)
    (tmp_path / "lock.mdb").unlink()
    before = files(tmp_path)
    for use in (
        lambda p: Store(p, create=True),
        upkeep.check,
        lambda p: upkeep.salvage(p, p / "n"),
    ):
        with pytest.raises(error):
            use(tmp_path)
    assert files(tmp_path) == before


def test_a_file_that_ends_before_its_free_pages_is_sound(store, add):
    with store.write() as writer:
        writer.remove(1)
        writer.transaction.put(b"x", bytes(2**20))
        writer.transaction.delete(b"x")
    end = (store.environment().lmdb.info()["last_pgno"] + 1) * 4096
    assert (store.path / "data.mdb").stat().st_size < end or sys.platform != "linux"
    store.close()
    again = Store(store.path)
    assert upkeep.check(again.path).sound
    assert add(again, 13) == [13]


def test_every_cut_gives_a_message(store, tmp_path, python):
    upkeep.backup(store.path, tmp_path / "copy")  # compact, so every page is needed
    script = """if True:
        import os, sys, pcsearch.store, pcsearch.errors
        data = sys.argv[1] + "/data.mdb"
        size = os.path.getsize(data)
        for cut in sorted({*range(0, 9000, 64), *range(0, size, 2048), size - 1}, reverse=True):
            os.truncate(data, cut)
            try:
                pcsearch.store.Store(sys.argv[1], create=True)
            except pcsearch.errors.StoreDamagedError:
                assert os.path.getsize(data) == cut
            else:
                sys.exit(f"opened at {cut}")
        print(cut)
    """
    assert python("-c", script, tmp_path / "copy") == "0\n"


@posix
def test_a_cut_while_the_store_is_open_gives_a_message(store):
    assert count(store) == 11
    os.truncate(store.path / "data.mdb", 100)
    with pytest.raises(errors.StoreDamagedError, match="cut short"):
        count(store)


@pytest.mark.parametrize("part", ["branch or leaf", "value", "extent"])
def test_a_page_from_a_later_commit_is_damage(store, tmp_path, part):
    with store.write() as writer:
        writer.set_setting("large", bytes(20_000))
    upkeep.backup(store.path, copy := tmp_path / "copy")
    with open(copy / "data.mdb", "r+b", buffering=0) as file:
        pages = Pages.of(file)
        tree = max(pages.meta(0), pages.meta(1)).main
        *_, (_, _, leaves) = pages.walk(tree, [])
        link = int(leaves.link[leaves.key == b"setting/large"][0])
        node = (
            pages.read(0, len(pages) * pages.size).rindex(
                b"setting/large\0" + link.to_bytes(8, "little")
            )
            + 14
        )
        places = {"branch or leaf": tree.root * pages.size + 13, "value": link * pages.size + 13}
        file.seek((places | {"extent": node + 16})[part])
        file.write(b"\x40")
    assert upkeep.check(copy).remedy == "salvage"
    with pcsearch.Index(copy) as index, pytest.raises(errors.StoreDamagedError, match="unreadable"):
        index.remove(1)


def test_the_callers_errors_stay_its_own(store):
    for transaction in (store.read, store.write):
        with pytest.raises(BrokenPipeError), transaction():
            raise BrokenPipeError
        with pytest.raises(PermissionError), transaction():
            raise PermissionError


def test_an_io_error_is_a_full_disk_only_if_the_disk_is_full(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    for free, message in ((0, "is full"), (2**40, "may be failing")):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: usage._replace(free=free))
        with pytest.raises(errors.StoreError, match=message), failures.translated(tmp_path):
            raise OSError(errno.EIO, "Input/output error")


def test_a_store_reopens_though_an_old_snapshot_is_kept(store):
    with store.read() as kept:
        store.close()
        assert kept.piece(1).title == "1"
    assert count(Store(store.path)) == 11


def test_a_read_only_store_is_read_and_not_changed(store, monkeypatch):
    store.close()
    before = files(store.path)
    monkeypatch.setattr(os, "access", lambda _, mode: not mode & os.W_OK)  # root may write anything
    with pcsearch.Index(store.path) as index:
        assert index.search("like:3 rank=lcs top=20").hits
        assert upkeep.check(store.path).sound
        with pytest.raises(errors.StoreReadOnlyError):
            index.remove(1)
    assert files(store.path) == before


def test_a_reader_that_cannot_lock_is_told_of_changes(store, monkeypatch, python):
    store.close()
    monkeypatch.setattr(os, "access", lambda _, mode: not mode & os.W_OK)
    script = "import sys, pcsearch; [pcsearch.Index(sys.argv[1]).remove(n) for n in (1, 2)]"
    with pytest.raises(errors.StoreError, match="while it was being"), Store(store.path).read():
        python("-c", script, store.path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_the_map_fits_under_ulimit(store, python):
    script = """if True:
        import os, resource, sys, pcsearch
        resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
        print(len(pcsearch.Index(sys.argv[1])))
        os.environ["PCSEARCH_MAP_GB"] = "8"
        try:
            pcsearch.Index(sys.argv[1])
        except pcsearch.errors.StoreError as error:
            print(error)
    """
    pieces, message = python("-c", script, store.path).splitlines()
    assert pieces == "11" and "Lower PCSEARCH_MAP_GB" in message


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_leaves_the_parents_transactions_alone(store, add):
    writing, forked = threading.Event(), threading.Event()

    def write():
        with store.write() as writer:
            writer.remove(2)
            writing.set()
            forked.wait()

    thread = threading.Thread(target=write)
    with store.read() as snapshot:
        thread.start()
        writing.wait()
        if not (child := os.fork()):
            try:
                signal.alarm(60)
                for number in (1, *range(3, 11)):  # enough commits to reuse unprotected pages
                    with store.write() as writer:
                        writer.remove(number)
                os._exit(count(store))
            finally:
                os._exit(99)
        forked.set()
        thread.join()
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
        assert str(os.getpid()) in store.environment().lmdb.readers()
        assert [len(snapshot.notes(piece.id)) for piece in snapshot.pieces()] == [60] * 11
    assert add(store, 13) == [13]


@posix
def test_a_child_that_exits_normally_ends_nothing_of_the_parents(store, python):
    script = """if True:
        import os, sys, pcsearch.store
        store = pcsearch.store.Store(sys.argv[1])
        with store.read(), store.write() as writer:
            writer.set_setting("kept", 1)
            if not os.fork():
                sys.exit()
            print(os.wait()[1], str(os.getpid()) in store.environment().lmdb.readers())
    """
    assert python("-c", script, store.path) == "0 True\n"
    with store.read() as snapshot:
        assert snapshot.setting("kept") == 1


@posix
def test_a_second_writer_waits_aloud_and_can_be_stopped(store):
    script = """if True:
        import signal, sys, pcsearch.cli, pcsearch.store.write_lock
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pcsearch.store.write_lock.PATIENCE = 0
        sys.exit(pcsearch.cli.main(["remove", sys.argv[2], "--store", sys.argv[1]]))
    """
    with store.write():
        stopped, patient = (
            subprocess.Popen([sys.executable, "-c", script, store.path, n], stderr=-1, text=True)
            for n in "12"
        )
        for process in (stopped, patient):
            assert f"Waiting for process {os.getpid()} " in process.stderr.readline()
        stopped.send_signal(signal.SIGINT)
        assert (stopped.communicate()[1], stopped.returncode) == ("Stopped.\n", 130)
    assert (patient.communicate()[1], patient.returncode) == ("`pcsearch undo` reverses this.\n", 0)
    with store.read() as snapshot:
        assert snapshot.has(1) and not snapshot.has(2)


def test_a_write_inside_a_write_is_refused(store):
    with store.write(), pytest.raises(errors.StoreError, match="already"), store.write():
        pass


def test_kernels_run_where_no_cache_can_be_written(tmp_path, python):
    """A file stands where each cache folder would go, which stops even root."""
    (tmp_path / "installed.py").write_text(
        "from pcsearch.kernels.jit import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"
        "print(twice(21), twice.stats.cache_path)"
    )
    (blocked := tmp_path / "__pycache__").touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    answer, cache = python(tmp_path / "installed.py", env=os.environ | places).split(" ", 1)
    assert answer == "42"
    assert cache == "None\n" or sys.platform == "win32"
