"""`tracklist` and `identify`, on a tape of seeded arrangements."""

import asyncio
import contextlib
import csv
import io
import json

import numpy as np
import pytest
from arrangements import TAPE, broken, joined, progression, shelf

from pcsearch import Alignment, Index, Notes, PieceNotFoundError, QueryError, Tracklist, cli
from pcsearch.notes.track_lines import lines_to_tracks
from pcsearch.remote.service import Service
from pcsearch.works.tapes.activity import music_runs, sounds
from pcsearch.works.tapes.formats import FORMATS
from pcsearch.works.tapes.tracks import Track


@pytest.fixture
def index(tmp_path, monkeypatch):
    with shelf(tmp_path, monkeypatch) as index:
        yield index


def test_each_piece_is_named_with_its_times_and_bars(index):
    found = index.tracklist(TAPE)
    assert [(t.kind, t.title) for t in found] == [
        ("gap", None),
        ("piece", "Hymn 3"),
        ("piece", "Hymn 5"),
        ("gap", None),
        ("unknown", None),
        ("piece", "Hymn 8"),
    ]
    times = [(t.start, t.end) for t in found.music]
    assert np.abs(np.subtract(times, [(10, 74), (74, 122), (140, 204), (208, 288)])).max() < 5
    bars = [t.bars for t in found.named]
    assert np.abs(np.subtract(bars, [(1, 32), (9, 32), (1, 32)])).max() <= 1
    assert [t.shift for t in found.named] == [0, 7, 11]
    assert min(t.confidence for t in found.named) > 0.9
    assert Tracklist.from_json(json.loads(json.dumps(found.to_json()))) == found


def test_filters_choose_the_library_and_a_tape_is_not_its_own_name(index):
    tape = index.add_notes(TAPE, title="Reel")
    assert [t.title for t in index.tracklist(tape.id, query='title:"Hymn 5"').named] == ["Hymn 5"]
    assert not index.tracklist(tape.id, query="title:Reel").named
    assert "Reel" not in [t.title for t in index.tracklist(tape.id)]
    for wrong in ("C D E", "time=0..10"):
        with pytest.raises(QueryError):
            index.tracklist(tape.id, query=wrong)


def test_tapes_with_nothing_to_name(index, tmp_path):
    assert [t.kind for t in index.tracklist(Notes.of([60]))] == ["gap"]
    with Index(tmp_path / "empty", create=True) as empty:
        assert [t.kind for t in empty.tracklist(broken(progression(1)))] == ["unknown"]


def test_short_notes_are_not_music():
    onset = 70 + np.arange(100) * 0.15
    talk = Notes.of(np.resize([50, 52, 55], 100), onset, 0.12, confidence=0.7)
    runs = music_runs(joined(broken(progression(1)), talk))
    assert runs.tolist() == [[0, pytest.approx(64, abs=1)]]


def test_loudness_tells_silence_from_talk_and_applause():
    talk = np.resize([95, 97, 90, 70, 60, 92], 200)
    levels = np.r_[np.full(400, 100), np.full(200, 50), talk, np.full(200, 92)].astype(np.uint8)
    parts = sounds(levels[:, None], 20, 50)
    assert [kind for *_, kind in parts] == ["silence", "talk", "applause"]
    assert np.abs(np.subtract([p[:2] for p in parts], [(20, 30), (30, 40), (40, 50)])).max() < 1.5


def test_identify_lists_a_tapes_tracks_and_add_does_not_listen_again(index, capsys):
    assert cli.main(["identify", "tapes/reel.wav"]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [(row["title"], row["composer"]) for row in rows] == [
        (f"Hymn {n}", f"Composer {n}") for n in (3, 5, 8)
    ]
    assert float(rows[1]["file_start"]) == pytest.approx(74, abs=5)
    assert index.add("tapes").added == 2  # the sound is noise: these notes can only be the kept
    assert TAPE in [index.notes(piece.id) for piece in index.pieces(after=10)]


def test_the_command_writes_each_format_and_overwrites_nothing(index, tmp_path, capsys):
    for name, expected in (
        ("a.cue", '  TRACK 02 AUDIO\n    TITLE "Hymn 5"\n    SONGWRITER "Composer 5"\n'),
        ("a.txt", "\tComposer 3: Hymn 3, bars 1 to 32\n"),
        ("a.csv", '"piece","Hymn 3","Composer 3",1,32,'),
        ("a.ffmetadata", "title=Unknown music\n"),
        ("a.json", '"id": null'),
    ):
        assert cli.main(["tracklist", "tapes/reel.wav", "--output", name]) == 0
        assert expected in (tmp_path / name).read_text()
    assert cli.main(["tracklist", "tapes/reel.wav", "--output", "a.cue"]) == 1
    assert "exists already" in capsys.readouterr().err


def test_titles_stay_text_in_every_format():
    track = Track(0, 61.5, "piece", 1, "", '=a"b\n[CHAPTER];\t\x1b', 0.9)
    texts = {name: write(Tracklist("t.mp3", 70, (track,))) for name, (write, _) in FORMATS.items()}
    assert [len(text.splitlines()) for text in texts.values()] == [1, 2, 4, 1, 6]
    assert "\x1b" not in "".join(texts.values())
    assert next(csv.reader(texts["csv"].splitlines()[1:]))[3].startswith("'=")
    assert 'title=\\=a"b [CHAPTER]\\;' in texts["chapters"]


def test_accepted_names_become_fields_in_one_change(index, capsys):
    assert cli.main(["accept", "tapes"]) == 0
    assert "# Named 2 files, left 1 track." in capsys.readouterr().out
    reel, single = sorted(index.pieces(after=10), key=lambda piece: piece.path)
    assert (single.title, single.metadata["composer"]) == ("Hymn 2", "Composer 2")
    assert single.metadata["kind"] == "audio"
    names = [name for *_, name in lines_to_tracks(reel.metadata["tracks"])]
    assert (reel.title, names) == ("reel", [f"Composer {n}: Hymn {n}" for n in (3, 5, 8)])
    assert index.accept(index.tracklists("tapes")) == []
    index.undo()
    assert index.piece(single.id).title == "single"
    assert "tracks" not in index.piece(reel.id).metadata


def test_the_review_asks_about_what_is_not_sure(index, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n\nA waltz\n"))
    assert cli.main(["accept", "tapes/reel.wav", "--confidence", "1", "--review"]) == 0
    tracks = lines_to_tracks(index.piece(11).metadata["tracks"])
    assert [name for *_, name in tracks] == ["Composer 3: Hymn 3", "A waltz"]


def test_only_a_stored_tape_can_keep_names(index):
    with pytest.raises(PieceNotFoundError, match="Add it"):
        index.accept([index.tracklist("tapes/reel.wav")])


def test_a_server_answers_for_stored_pieces_and_hides_paths_from_strangers(index):
    index.add("tapes")
    tape = next(piece.id for piece in index.pieces() if piece.title == "reel")
    with contextlib.closing(Service(index)) as service:

        def call(method, **params):
            return json.loads(json.dumps(asyncio.run(service.call(method, params, local=False))))

        found = Tracklist.from_json(call("tracklist", id=tape))
        assert (found.path, found.tracks) == ("tapes/reel.wav", index.tracklist(tape).tracks)
        assert Alignment.from_json(call("align", a=tape, b=3)) == index.align(tape, 3)


def test_a_piece_is_named_before_an_album_that_holds_it(index):
    album = joined(broken(progression(60, 100)), broken(progression(3), start=200))
    index.add_notes(album, title="Album")
    assert index.tracklist(TAPE).named[0].title == "Hymn 3"
