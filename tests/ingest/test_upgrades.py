"""A fix to pcsearch reaches the stores that were made before it."""

import dataclasses
import errno
import os
import pathlib

import numpy as np
import pytest
from music_files import notes_of, write_abc, write_midi, write_wave

from pcsearch import ReadError, Report, readers
from pcsearch.ingest.files.paths import stamp_of
from pcsearch.readers import Reading, audio


def test_what_an_older_reader_read_is_read_again(index, music, monkeypatch):
    def misread(path):
        return [
            dataclasses.replace(it, notes=it.notes[1:], metadata={"title": f"?{n}"})
            for n, it in enumerate(read(path))
        ]

    write_abc(music / "book.abc", One="CDEF", Two="GABc"), write_midi(music / "a.mid", 1)
    read = readers.read
    with monkeypatch.context() as patch:
        patch.setattr(readers, "read", misread)
        index.add(music)
    index.edit(3, {"composer": "Bach"})
    assert index.sync() == Report(unchanged=3)
    monkeypatch.setitem(readers.VERSIONS, "abc", readers.VERSIONS["abc"] + 1)
    assert index.sync() == Report(updated=2, unchanged=1)
    piece = index.piece(3)
    assert (piece.title, piece.note_count, piece.metadata["composer"]) == ("Two", 4, "Bach")
    assert index.sync() == Report(unchanged=3)


@pytest.mark.parametrize("refuser", ["a reader", "format 1"])
def test_what_an_older_reader_refused_is_tried_again(index, music, monkeypatch, refuser):
    def refuse(_):
        raise ReadError("No.")

    path = str(write_midi(music / "a.mid", 1))
    with monkeypatch.context() as patch:
        patch.setattr(readers, "read", refuse)
        index.add(music)
    assert index.sync().added == 0
    if refuser == "format 1":
        with index.store.write() as writer:
            writer.set_setting("unreadable", {path: stamp_of(path)})
    else:
        monkeypatch.setitem(readers.VERSIONS, "midi", readers.VERSIONS["midi"] + 1)
    assert index.sync() == Report(added=1)


@pytest.mark.parametrize("fault", [TypeError, MemoryError, ImportError])
def test_a_fault_of_ours_is_not_held_against_the_file(index, music, monkeypatch, fault):
    def fail(_):
        raise fault

    write_midi(music / "a.mid", 1)
    with monkeypatch.context() as patch:
        patch.setattr(readers, "read", fail)
        assert fault.__name__ in index.add(music).failed[0][1]
    assert index.sync() == Report(added=1)


def test_nor_is_a_disk_that_fails_for_a_moment(index, music, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    write_midi(music / "a.mid", 1)
    with monkeypatch.context() as patch:
        patch.setattr(pathlib.Path, "open", fail)
        assert "Input/output" in index.add(music).failed[0][1]
    assert index.sync() == Report(added=1)


def test_recordings_are_heard_again_only_when_asked(index, music, heard, monkeypatch):
    def listen(path, progress, threads):
        heard.append(path.stem)
        source = {"reader": "ear", "version": 1, "tuning": 0, "seconds": 3600}
        evidence = {name: np.ones((9, 2), np.uint8) for name in listeners}
        return [Reading(notes_of(1), {}, source | {"listeners": dict(listeners)}, (), evidence)]

    listeners = {"ear": 1}
    monkeypatch.setattr(audio, "read", listen)
    monkeypatch.setattr(audio, "versions", lambda: listeners)
    monkeypatch.setenv("PCSEARCH_THREADS", "1")
    (
        write_wave(music / "a.wav", 1),
        write_wave(music / "twin.wav", 1),
        write_wave(music / "b.wav", 2),
    )
    index.add(music, transcriptions=write_midi(music.parent / "midi" / "b.mid", 2).parent)
    before = [index.edit(piece.id, {"shelf": piece.id}).metadata for piece in index.pieces()]
    listeners["second"] = 1
    monkeypatch.setitem(readers.VERSIONS, "tags", readers.VERSIONS.get("tags", 1) + 1)
    monkeypatch.setattr(
        audio, "read_tags", lambda path, tags=audio.read_tags: tags(path) | {"x": 1}
    )
    os.utime(music / "a.wav")
    report = index.sync()
    assert report.updated == 3 and len(heard) == 1
    assert "1 recording (1:00:00 of sound)" in report.notices[0] and "1 minute" in report.notices[0]
    assert index.sync(refresh=True) == Report(updated=2, unchanged=1) and len(heard) == 2
    assert [piece.metadata for piece in index.pieces()] == [it | {"x": 1} for it in before]
    with index.store.read() as snapshot:
        assert sorted(len(snapshot.evidence(n)) for n in (1, 2, 3)) == [0, 2, 2]
    assert index.sync(refresh=True) == Report(unchanged=3)
