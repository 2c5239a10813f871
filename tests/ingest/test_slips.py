"""Ordinary slips with files and folders cost no id, field or transcription."""

import shutil

import pytest
from music_files import melody, notes_of, write_abc, write_midi, write_wave

import pcsearch
from pcsearch import Report


def held(index):
    return {p.id: (p.path, p.metadata, index.notes(p.id)) for p in index.pieces()}


def composers(index):
    return {p.path[-6:-4]: (p.id, p.metadata.get("composer")) for p in index.pieces()}


@pytest.fixture(params=["mid", "wav"])
def album(request, index, music, catalogue, heard):
    """A function that writes track `name` with the music `seed`. 01 and 02 are catalogued."""
    writer = {"mid": write_midi, "wav": write_wave}[request.param]

    def write(name, seed=None):
        path = music / "album" / f"{name}.{request.param}"
        return path if seed is None else writer(path, seed)

    write("01", 1), write("02", 2)
    (music / "cover.jpg").touch()
    index.add(music, catalogue=catalogue("file,title,composer\n01,Air,Bach\n02,Largo,Handel"))
    heard.clear()
    return write


@pytest.mark.parametrize("slip", ["moved away", "only a cover", "unmounted", "removed"])
def test_a_folder_that_returns(index, music, album, heard, slip):
    before = held(index)
    if slip == "removed":
        index.remove(music)
    else:
        (music / "album").rename(music.parent / "away")
        if slip != "moved away":
            (music / "album").mkdir()
        if slip == "only a cover":
            (music / "album" / "cover.jpg").touch()
        assert index.sync() == Report(removed=2)
        shutil.copytree(music.parent / "away", music / "album", dirs_exist_ok=True)
    assert sorted(binned.piece.id for binned in index.bin()) == [1, 2] and not len(index)
    report = index.add(music) if slip == "removed" else index.sync()
    assert (report, report.restored) == (Report(added=2), 2)
    assert (held(index), heard, index.bin()) == (before, [], [])
    assert index.sync() == Report(unchanged=2)


def test_a_file_that_icloud_has_taken_off_the_disk(index, album):
    path = album("01")
    path.rename(path.with_name(f".{path.name}.icloud"))
    assert index.sync().removed == 0 and len(index) == 2


def test_renumbered_tracks_keep_their_fields(index, album, heard):
    before = composers(index)
    album("02").rename(album("03"))
    album("01").rename(album("02"))
    album("01", 3)
    assert index.sync() == Report(added=1, moved=2)
    assert composers(index) == {"01": (3, None), "02": before["01"], "03": before["02"]}
    assert set(heard) <= {"01"}


def test_an_add_of_one_renumbered_track(index, album):
    before = composers(index)
    album("01").replace(album("02"))
    assert index.add(album("02")) == Report(moved=1, removed=1)
    assert composers(index) == {"02": before["01"]}


def test_music_that_returns_takes_its_fields_back_from_the_file_in_its_place(index, music, album):
    first, _ = composers(index)["01"]
    away = album("01").rename(music.parent / "away")
    album("01", 3)
    index.sync()
    index.edit(first, {"shelf": "7"})
    away.rename(album("09"))
    index.sync()
    assert (composers(index)["09"], composers(index)["01"]) == ((first, "Bach"), (3, None))
    assert [index.piece(n).metadata.get("shelf") for n in (first, 3)] == [None, "7"]


def test_but_not_from_a_corrected_version_of_itself(index, music):
    index.add(write_midi(music / "a.mid", 1).parent)
    index.edit(1, {"composer": "Bach"})
    write_midi(music / "a.mid", [*melody(1)[:-1], 30])
    index.sync()
    write_midi(music / "draft.mid", 1)
    assert index.sync() == Report(added=1, unchanged=1)
    assert (index.piece(1).title, index.piece(1).metadata["composer"]) == ("a", "Bach")


def test_a_book_that_is_edited_after_a_backup_keeps_its_fields(index, music):
    book = write_abc(music / "book.abc", One="CDEF GABc defg", Two="cBAG", Three="EEFF GGAA")
    index.add(music)
    for number in (1, 2, 3):
        index.edit(number, {"played": number})
    shutil.copy(book, music / "book (old).abc")
    write_abc(book, Two="cBAG", One="CDEF GABc defa", Three="gfed cBAG")
    index.sync()
    played = {p.title: p.metadata.get("played") for p in index.pieces() if p.path == str(book)}
    assert played == {"One": 1, "Two": 2, "Three": None}


def test_a_folder_is_copied_and_the_first_is_later_deleted(index, music, album, heard):
    before, fields = held(index), composers(index)
    shutil.copytree(music / "album", music / "copy")
    assert index.sync().added == 2
    (music / "album").rename(music.parent / "away")
    assert index.sync() == Report(moved=2, removed=2, unchanged=2)
    assert composers(index) == fields and all("copy" in p.path for p in index.pieces())
    (music.parent / "away").rename(music / "album")
    index.sync()
    assert {n: held(index)[n] for n in (1, 2)} == before and len(index) == 4 and not heard


@pytest.mark.parametrize("edited", [False, True])
def test_a_tune_book_seen_half_copied(index, music, edited):
    tunes = {"One": "CDEF GABc", "Two": "GABc defg abag", "Three": "cBAG", "Four": "EEFF"}
    book = write_abc(music / "book.abc", **tunes)
    index.add(music)
    for number in (2, 3):
        index.edit(number, {"played": number})
    index.remove(4)
    before, text = held(index), book.read_text()
    book.write_text(text[: text.index("abag")])
    assert index.sync().removed == 1
    book.write_text(text + "% checked\n" * edited)
    index.sync()
    assert held(index) == before


def test_a_book_with_a_removed_tune_returns_without_it(index, music):
    write_abc(music / "books" / "book.abc", One="CDEF", Two="GABc")
    (music / "cover.jpg").touch()
    index.add(music)
    index.remove(1)
    (music / "books").rename(music.parent / "away")
    index.sync()
    (music.parent / "away").rename(music / "books")
    assert index.sync() == Report(added=1)
    assert [(piece.id, piece.title) for piece in index.pieces()] == [(2, "Two")]


def test_a_track_that_takes_the_name_of_a_removed_one(index, album):
    before = composers(index)
    index.remove(album("01"))
    album("02").replace(album("01"))
    assert index.sync() == Report(moved=1)
    assert composers(index) == {"01": before["02"]}


def test_renumbered_recordings_keep_their_own_transcriptions(index, music, heard):
    midi = music.parent / "midi"
    for seed in (1, 2):
        write_wave(music / f"0{seed}.wav", seed)
        write_midi(midi / f"0{seed}.mid", seed)
    index.add(music, transcriptions=midi)
    notes = {n: index.notes(n) for n in (1, 2)}
    (music / "02.wav").rename(music / "03.wav")
    (music / "01.wav").rename(music / "02.wav")
    write_wave(music / "01.wav", 3)
    index.sync()
    assert index.sync() == Report(unchanged=3)
    assert {n: index.notes(n) for n in (1, 2, 3)} == notes | {3: notes_of(1)} and heard == ["01"]
    assert index.piece(1).provenance.noisy


def test_a_dry_run_lists_what_would_happen(index, music, album, heard):
    before, data = held(index), (index.path / "data.mdb").read_bytes()
    album("01").rename(album("05"))
    album("02").unlink()
    album("07", 7)
    report = index.sync(dry_run=True)
    assert report.planned == [
        ("move", str(album("05")), str(album("01"))),
        ("add", str(album("07")), ""),
        ("remove", str(album("02")), ""),
    ]
    assert (held(index), heard, (index.path / "data.mdb").read_bytes()) == (before, [], data)
    assert index.sync() == report


def test_undo_goes_back_change_by_change(index, music, album, catalogue):
    def state():
        return held(index), index.info()["folders"]

    states = []
    for change in (
        lambda: index.add(catalogue=catalogue("file,composer\n01,Bahc")),
        lambda: index.edit(1, {"year": 1731}),
        lambda: (album("01", 5), album("02").unlink(), album("03", 3), index.sync()),
        lambda: index.add_notes(notes_of(9), title="Mine"),
        lambda: index.remove(music),
    ):
        states.append(state())
        change()
        index.sync()  # changes nothing, so it is not what is undone
    while states:
        index.undo()
        assert state() == states.pop()
    assert index.undo().removed == 2 and state() == ({}, [])
    with pytest.raises(pcsearch.PcsearchError, match="no change to undo"):
        index.undo()


def test_an_undone_import_keeps_its_transcriptions_but_not_its_fields(index, music, album, heard):
    index.undo()
    assert index.sync() == Report()
    assert index.add(music).restored == 2
    assert "composer" not in index.fields() and not heard


def test_the_bin_is_emptied_only_when_asked(index, music, album):
    index.remove(1)
    index.sync(), index.add(music)
    assert len(index.bin()) == index.empty_bin() == 1
    assert index.bin() == [] and len(index) == 1
    with pytest.raises(pcsearch.PcsearchError, match="no change to undo"):
        index.undo()
