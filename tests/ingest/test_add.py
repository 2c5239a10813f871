import os
import subprocess
import sys
import threading

import pytest
from music_files import melody, notes_of, write_abc, write_midi

import pcsearch
from pcsearch import Report, readers
from pcsearch.ingest.pipeline import committing, running

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and modes")


def titles(index):
    return {piece.title: piece.id for piece in index.pieces()}


def version(index):
    with index.store.read() as snapshot:
        return snapshot.transaction.id()


def test_a_folder_is_added_and_bad_files_are_named(index, music):
    write_midi(music / "a.mid", 1)
    write_midi(music / "Дворжак" / "新世界.MID", 2)
    for hidden in (".trash/x.mid", "._a.mid", "$RECYCLE.BIN/y.mid"):
        write_midi(music / hidden, 3)
    (music / "bad.mid").write_text("not MIDI")
    (music / "liner.txt").write_text("Recorded in one long afternoon.")
    report = index.add(music, music / "absent.mid")
    assert titles(index) == {"a": 1, "新世界": 2}
    assert index.notes(2).pitch.tolist() == melody(2)
    why = {os.path.basename(path): why for path, why in report.failed}
    assert why.keys() == {"bad.mid", "absent.mid"} and "MThd" in why["bad.mid"]
    assert index.info()["folders"] == [str(music)]

    before = version(index)
    again = index.add(music)
    assert (again.added, again.unchanged, len(again.failed)) == (0, 2, 1)
    assert index.sync().unchanged == 2
    assert version(index) == before


def test_a_changed_file_keeps_its_id_and_a_spoilt_one_its_notes(index, music):
    path = write_midi(music / "a.mid", 1)
    index.add(path)
    write_midi(path, melody(2, 50))
    assert index.add(path) == Report(updated=1)
    os.utime(path, (1, 1))
    assert index.add(path) == Report(unchanged=1)
    path.write_text("spoilt")
    assert len(index.add(path).failed) == 1
    assert index.sync().removed == 0
    assert index.notes(1).pitch.tolist() == melody(2, 50)


def test_tunes_keep_their_ids_when_their_file_is_edited(index, music):
    path = write_abc(music / "book.abc", One="CDEF", Two="GABc", Three="cBAG")
    index.add(path)
    write_abc(path, New="EEFF", Deux="GABc", One="CDEG")
    assert index.add(path) == Report(added=1, updated=2, removed=1)
    assert titles(index) == {"One": 1, "Deux": 2, "New": 4}


@posix
def test_links_loops_and_pipes(index, music):
    path = write_midi(music / "sub" / "a.mid", 1)
    write_midi(music.parent / "beside.mid", 2)
    (music / "sub" / "loop").symlink_to(music)
    (music / "up").symlink_to(music.parent)
    (music / "alias.mid").symlink_to(path)
    (music / "self.mid").symlink_to(music / "self.mid")
    (music.parent / "route").symlink_to(music)
    os.mkfifo(music / "pipe.mid")
    report = index.add(music, music.parent / "route" / "sub" / ".." / "sub" / "a.mid")
    assert [piece.path for piece in index.pieces()] == [str(path)]
    assert {os.path.basename(path) for path, _ in report.failed} == {"pipe.mid", "self.mid"}
    assert index.add(music.parent / "route").added == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode(index, music):
    path = write_midi(music / os.fsdecode(b"caf\xe9.mid"), 1)
    assert index.add(music).added == index.sync().unchanged == 1
    assert index.remove(path)[0].path == str(path)


def test_a_file_that_changes_while_it_is_read(index, music, monkeypatch):
    path, read, changes = write_midi(music / "a.mid", 1), readers.read, [50, 60, 70]

    def read_then_change(file):
        readings = read(file)
        if changes:
            write_midi(path, melody(1, changes.pop(0)))
        return readings

    monkeypatch.setattr(readers, "read", read_then_change)
    assert "kept changing" in index.add(path).failed[0][1]
    assert index.sync().added == 1
    assert len(index.notes(1)) == 70


def test_two_adds_at_once_add_each_file_once(index, music):
    for seed in range(10):
        write_midi(music / f"{seed}.mid", seed)
    barrier, reports = threading.Barrier(2, timeout=60), []

    def add():  # neither commits until both have read everything
        reports.append(
            index.add(music, progress=lambda done, total, _: done < total or barrier.wait())
        )

    threads = [threading.Thread(target=add) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(report.added for report in reports) == [0, 10]
    assert len(index) == 10


def test_an_interrupted_import_resumes(index, music, monkeypatch):
    monkeypatch.setattr(committing, "CELLS", 12)
    for seed in range(running.FEW_FILES + 4):
        write_midi(music / f"{seed:02}.mid", seed)

    def interrupt(_done, _total, path):
        if path.endswith("07.mid"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.add(music, progress=interrupt)
    assert len(index) == 8
    assert index.sync() == Report(added=12, unchanged=8)
    assert titles(index) == {f"{seed:02}": seed + 1 for seed in range(20)}


def test_a_script_needs_no_guard(music, tmp_path):
    for seed in range(running.FEW_FILES + 1):
        write_midi(music / f"{seed}.mid", seed)
    script = tmp_path / "script.py"
    script.write_text("import pcsearch\nprint(pcsearch.Index('s', create=True).add('music').added)")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("17\n", "")


def test_notes_from_memory(index):
    piece = index.add_notes(notes_of(1), title="Mine", metadata={"tags": ("a", "b")})
    assert index.piece(piece.id) == piece
    assert piece.metadata == {"kind": "midi", "tags": ["a", "b"], "title": "Mine"}
    assert index.sync() == Report() and index.notes(piece.id) == notes_of(1)
    for bad in ({1: "a"}, {"a": object()}, {"a": b"bytes"}):
        with pytest.raises(pcsearch.ReadError, match="Metadata"):
            index.add_notes(notes_of(1), title="Bad", metadata=bad)
    with pytest.raises(pcsearch.ReadError, match="one note"):
        index.add_notes(pcsearch.Notes.of([]), title="Empty")


def test_one_file_needs_no_listing_and_no_process(index, music, monkeypatch):
    index.add(write_midi(music / "a.mid", 1))
    monkeypatch.setattr("pcsearch.store.Snapshot.pieces", None)
    monkeypatch.setattr(subprocess, "Popen", None)
    assert index.add(write_midi(music / "b.mid", 2)) == Report(added=1)
    assert [piece.id for piece in index.remove(music / "a.mid", 2)] == [1, 2]


def test_what_is_passed_over_is_named_by_kind(index, music):
    write_abc(music / "a.abc", One="CDEF")
    for name in ("b.sib", "c.SIB", "d.ly", "cover.jpg"):
        (music / name).touch()
    sibelius, lilypond = index.add(music).notices
    assert "2 Sibelius files" in sibelius and "MusicXML" in sibelius and "1 LilyPond" in lilypond
