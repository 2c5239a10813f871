import os
import shutil

import pytest
from music_files import melody, write_abc, write_midi

import pcsearch
from pcsearch import Report, readers
from pcsearch.export import export
from pcsearch.ingest.files import walking


def names(index):
    return {piece.id: os.path.basename(piece.path) for piece in index.pieces()}


@pytest.fixture
def three(index, music):
    for seed, name in enumerate(["a.mid", "b.mid", "sub/c.mid"]):
        write_midi(music / name, seed)
    index.add(music)


def test_new_changed_moved_and_deleted(index, music, three):
    write_midi(music / "a.mid", melody(9, 30))
    (music / "b.mid").rename(music / "renamed.mid")
    shutil.rmtree(music / "sub")
    write_midi(music / "d.mid", 4)
    assert index.sync() == Report(added=1, updated=1, moved=1, removed=1)
    assert names(index) == {1: "a.mid", 2: "renamed.mid", 4: "d.mid"}
    assert index.piece(2).title == "renamed"


def test_a_file_added_alone_is_followed_alone(index, music):
    index.add(write_midi(music / "a.mid", 1))
    write_midi(music / "b.mid", 2)
    write_midi(music / "a.mid", melody(3, 9))
    assert index.sync() == Report(updated=1)
    (music / "a.mid").unlink()
    assert index.sync() == Report(removed=1)


def test_an_unreadable_file_is_not_read_again_until_it_changes(index, music, monkeypatch):
    (music / "bad.mid").write_text("not MIDI")
    index.add(music)
    with monkeypatch.context() as patch:
        patch.setattr(readers, "read", None)
        report = index.sync()
    assert not report.failed and "1 file" in report.notices[0]
    write_midi(music / "bad.mid", 1)
    assert index.sync() == Report(added=1)


@pytest.mark.parametrize("left", [None, ".", "sub"])
def test_an_unplugged_drive_deletes_nothing(index, music, three, left):
    music.rename(music.parent / "away")
    if left:
        (music / left).mkdir(parents=True)
    report = index.sync()
    assert len(index) == 3 and "Kept 3 pieces" in report.notices[0]


def test_nor_does_another_drive_in_its_place(index, music, three, monkeypatch):
    monkeypatch.setattr(os.path, "ismount", lambda path: path == str(music))
    shutil.rmtree(music)
    write_midi(music / "other.mid", 9)
    assert (index.sync().removed, len(index)) == (0, 4)


def test_nor_does_a_drive_that_was_mounted_below_the_folder(index, music, three, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "ismount", lambda path: path == str(music / "sub"))
        index.sync()
    (music / "sub" / "c.mid").unlink()
    assert (index.sync().removed, len(index)) == (0, 3)


def test_nor_does_a_folder_that_cannot_be_opened(index, music, three, monkeypatch):
    visible = walking._visible

    def refuse(folder):
        if folder.endswith("sub"):
            raise PermissionError(13, "Permission denied")
        return visible(folder)

    monkeypatch.setattr(walking, "_visible", refuse)
    report = index.sync()
    assert report.failed == [
        (str(music / "sub"), "The folder cannot be opened: Permission denied.")
    ]
    assert len(index) == 3


@pytest.mark.parametrize("added_again", [False, True])
def test_a_library_that_has_moved(index, music, three, added_again):
    new = music.rename(music.parent / "new")
    if added_again:
        index.add(new)
    with pytest.raises(pcsearch.ReadError, match="None of the files"):
        index.sync(moved={music: new / "sub"})
    assert index.sync(moved={music: new}) == Report(moved=3)
    assert index.piece(3).path == str(new / "sub" / "c.mid")
    assert (len(index), index.info()["folders"]) == (3, [str(new)])


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_library_that_left_a_link_behind(index, music, three):
    music.symlink_to(music.rename(music.parent / "new"))
    assert index.sync() == Report(moved=3)


def test_what_was_removed_stays_out_until_it_is_named(index, music, three):
    assert [piece.id for piece in index.remove(1, music / "sub")] == [1, 3]
    (music / "a.mid").rename(music / "z.mid")
    write_midi(music / "sub" / "new.mid", 8)
    assert index.sync().added == 0
    assert index.sync() == Report(unchanged=1)
    report = index.add(music)
    assert report.added == 0 and len(report.notices) == 2
    (music / "z.mid").rename(music / "y.mid")
    assert index.add(music / "y.mid", music / "sub").added == 3


def test_a_removed_tune_stays_out_of_an_edited_file(index, music):
    path = write_abc(music / "book.abc", One="CDEF", Two="GABc")
    index.add(path)
    index.remove(1)
    write_abc(path, Zero="cccc", One="CDEF", Two="GABc")
    assert index.sync() == Report(added=1, unchanged=1)
    assert index.add(path) == Report(added=1, unchanged=2)


def test_removal_is_all_or_nothing_and_spares_the_files(index, music, three):
    for absent in (99, music / "su"):
        with pytest.raises(pcsearch.PieceNotFoundError):
            index.remove(1, absent)
    assert len(index.remove(music)) == 3
    assert index.sync() == Report() and index.info()["folders"] == []
    assert len(list(music.rglob("*.mid"))) == 3


def test_the_files_that_an_export_names_are_followed_once_they_are_added(index, music, three):
    export(index, music.parent / "all.jsonl")
    other = pcsearch.Index(music.parent / "other", create=True)
    other.add(music.parent / "all.jsonl")
    other.add(music / "a.mid", music / "sub")
    for name in ("a.mid", "b.mid", "sub/c.mid"):
        write_midi(music / name, melody(len(name) + ord(name[0]), 9))
    assert other.sync() == Report(updated=2, unchanged=1)
    assert [piece.note_count for piece in other.pieces()] == [9, 40, 9]
