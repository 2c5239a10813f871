"""Recordings are decoded and hashed for real. Only the transcriber is stood in for."""

import shutil

from music_files import melody, notes_of, write_midi, write_wave

from pcsearch import Report


def test_no_sound_is_transcribed_twice(index, music, heard):
    for name in ("a", "twin", "triplet"):
        write_wave(music / f"{name}.wav", 1, title=name.upper())
    assert index.add(music) == Report(added=3)
    ids = {piece.title: piece.id for piece in index.pieces()}
    write_wave(music / "a.wav", 1, title="Retagged")
    (music / "twin.wav").unlink()
    write_wave(music / "moved" / "twin.wav", 1, title="Moved and retagged")
    assert index.sync() == Report(updated=1, moved=1, unchanged=1)
    assert index.piece(ids["A"]).title == "Retagged"
    assert index.piece(ids["TWIN"]).path == str(music / "moved" / "twin.wav")
    assert index.add(shutil.copy(music / "a.wav", music / "copy.wav")) == Report(added=1)
    assert len(heard) == 1
    assert all(index.notes(piece.id) == notes_of(1) for piece in index.pieces())


def test_nor_when_tracks_swap_names_or_a_twin_fails(index, music, heard, monkeypatch):
    monkeypatch.setattr("pcsearch.ingest.pipeline.running.AUDIO_PATIENCE", 0)
    monkeypatch.setenv("PCSEARCH_THREADS", "1")
    for number in range(4):
        write_wave(music / f"{number}.wav", number)
    for name in ("silent", "silent too"):
        write_wave(music / f"{name}.wav", 9)
    assert len(index.add(music).failed) == 2
    for number in range(4):
        write_wave(music / f"{number}.wav", 3 - number)
    assert index.sync().moved == 4
    assert heard == ["0", "1", "2", "3", "silent too"]
    assert [index.notes(n) for n in (1, 4)] == [notes_of(1), notes_of(4)]
    assert index.piece(1).path == str(music / "3.wav")


def test_progress_goes_by_duration(index, music, heard, monkeypatch):
    monkeypatch.setenv("PCSEARCH_THREADS", "1")
    write_wave(music / "a.wav", 1, seconds=1)
    write_wave(music / "b.wav", 2, seconds=30)
    seen = []
    index.add(music, progress=lambda done, total, _: seen.append((done, total)))
    assert seen[-1] == (32, 32) and seen == sorted(seen)


def test_without_the_model_the_rest_is_added_and_sync_tries_again(index, music, monkeypatch):
    monkeypatch.setenv("PCSEARCH_MODEL", str(music / "absent.onnx"))
    write_wave(music / "a.wav", 1)
    write_midi(music / "b.mid", 1)
    report = index.add(music)
    assert report.added == 1 and "PCSEARCH_MODEL" in report.failed[0][1]
    assert index.sync().failed == report.failed


def test_the_users_own_transcriptions(index, music, heard):
    for seed, name in enumerate(["x/01", "y/01", "song"]):
        write_wave(music / f"{name}.wav", seed)
        write_midi(music / "midi" / f"{name}.mid", 10 + seed)
    assert index.add(music, transcriptions=music / "midi") == Report(added=3)
    pieces = {piece.path: piece for piece in index.pieces()}
    second = pieces[str(music / "y" / "01.wav")]
    assert second.metadata["kind"] == "audio"
    assert index.notes(second.id).pitch.tolist() == melody(11)
    write_midi(music / "midi" / "y" / "01.mid", melody(5, 9))
    write_wave(music / "new.wav", 7)
    write_midi(music / "midi" / "new.wav.mid", 7)
    assert index.sync() == Report(added=1, updated=1, unchanged=2)
    assert len(index.notes(second.id)) == 9
    shutil.rmtree(music / "midi")
    assert index.sync() == Report(unchanged=4) and not heard


def test_a_transcription_that_fits_two_recordings_is_used_for_neither(index, music, heard):
    write_wave(music / "x" / "01.wav", 1)
    write_wave(music / "y" / "01.wav", 2)
    folder = write_midi(music.parent / "midi" / "01.mid", 1).parent
    assert "fits 2 recordings" in index.add(music, transcriptions=folder).notices[0]
    assert len(heard) == 2
