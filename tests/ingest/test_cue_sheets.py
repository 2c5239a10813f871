import numpy as np
import pytest
from music_files import write_wave

from pcsearch import Notes, Report
from pcsearch.ingest.pipeline.tracks import cut, first_whole
from pcsearch.readers import Reading
from pcsearch.readers.cue import Track, text_to_tracks
from pcsearch.results import Piece

SHEET = """REM DATE 1999
PERFORMER "The Band"
TITLE "Two Airs"
FILE "C:\\rips\\Album.ape" WAVE
  TRACK 01 AUDIO
    TITLE "Rising"
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    INDEX 00 00:01:00
    INDEX 01 00:02:00
    TITLE "Falling"
    PERFORMER "A Guest"
"""


@pytest.fixture
def album(music):
    write_wave(music / "album.wav", 1)
    (music / "rip.cue").write_text(SHEET)
    return music / "rip.cue"


def test_tracks_are_pieces_on_the_recordings_clock(index, music, album, heard):
    assert index.add(album) == Report(added=2)
    assert index.add(music) == Report(unchanged=2)
    rising, falling = index.pieces()
    assert rising.path == falling.path == str(music / "album.wav")
    shared = {"album": "Two Airs", "year": 1999, "kind": "audio"}
    assert rising.metadata == shared | {"title": "Rising", "artist": "The Band", "track": 1}
    assert falling.metadata == shared | {"title": "Falling", "artist": "A Guest", "track": 2}
    assert index.notes(rising.id).onset.max() < 2 <= index.notes(falling.id).onset.min()
    assert [(hit.start, hit.end) for hit in index.search("title:falling")] == [(2, 10)]
    assert index.info()["seconds"] == 10


def test_a_sheet_may_come_change_and_go_with_one_transcription(index, music, album, heard):
    album.unlink()
    index.add(music)
    whole = index.notes(1)
    album.write_text(SHEET)
    index.sync()
    ids = {piece.title: piece.id for piece in index.pieces()}
    assert ids.keys() == {"Rising", "Falling"}
    album.write_text(SHEET.replace("02:00", "03:00"))
    assert index.sync() == Report(updated=2)
    assert index.notes(ids["Falling"]).onset.min() >= 3
    index.remove(ids["Rising"])
    album.write_text(SHEET.replace("02:00", "03:00").replace("A Guest", "Another"))
    assert index.sync() == Report(updated=1)
    album.unlink()
    index.add(music / "album.wav")
    assert [index.notes(piece.id) for piece in index.pieces()] == [whole]
    assert len(heard) == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("Album", "Other", "is not beside it"), ("02:00", "00:00", "Line 10: the track starts")],
)
def test_a_sheet_that_cannot_be_used_is_named(index, music, album, heard, old, new, cause):
    album.write_text(SHEET.replace(old, new))
    report = index.add(music)
    ((path, why),) = report.failed
    assert report.added == 1 and path == str(album) and cause in why


def test_a_track_starts_in_the_file_of_its_index_1():
    text = (
        'FILE "a b.wav" WAVE\nTRACK 1 MODE1/2352\nINDEX 01 0:0:0\nTRACK 2 AUDIO\nINDEX 00 1:00:00\n'
    )
    text += "FILE c.wav WAVE\nINDEX 01 100:02:15"
    assert text_to_tracks(text) == [Track("c.wav", 6002.2, {"track": 2})]


def test_notes_and_evidence_are_joined_as_they_were_cut():
    frames = np.arange(1, 121, dtype=np.uint8).reshape(60, 2)
    notes = Notes.of([60, 62, 64], [0, 2.97, 5])
    whole = Reading(notes, {"title": "a"}, {"seconds": 6}, evidence={"any": frames})
    parts = cut(whole, [Track("a", at, {"track": n}) for n, at in enumerate((0.5, 1, 3))], "a.wav")
    assert [part.notes.pitch.tolist() for part in parts] == [[60], [62, 64]]
    assert not parts[1].evidence["any"][:30].any()
    stored = [(Piece(0, "", {}, p.source, 1, 1), lambda p=p: (p.notes, p.evidence)) for p in parts]
    assert first_whole(stored[1:]) is None
    joined = first_whole(stored[::-1])
    assert joined.notes == notes and (joined.evidence["any"] == frames).all()
    assert joined.source == whole.source
