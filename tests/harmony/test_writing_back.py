"""Names written into tags, cue sheets and playlists."""

from pathlib import Path

import av
import numpy as np
import pytest
from arrangements import hymn, progression, shelf

from pcsearch import PcsearchError, cli
from pcsearch.export.playlist import hits_to_m3u
from pcsearch.readers.audio import read_tags, sound_hash
from pcsearch.results import Hit
from pcsearch.works import tagging

pytest.importorskip("mediafile")
SINGLE = Path("tapes/single.wav")


@pytest.fixture
def index(tmp_path, monkeypatch):
    with shelf(tmp_path, monkeypatch) as index:
        index.add("tapes")
        index.accept(index.tracklists("tapes"))
        yield index


def test_copies_are_named_and_tagged_and_replace_nothing(index):
    before = SINGLE.read_bytes()
    assert len(index.tag("tapes", to="out", dry_run=True)) == 2
    assert not Path("out").exists()
    for _ in range(2):
        assert cli.main(["tag", "tapes", "--to", "out"]) == 0
    assert sorted(path.name for path in Path("out").iterdir()) == [
        *("Composer 2 - Hymn 2 (2).wav", "Composer 2 - Hymn 2.wav"),
        *("reel (2).cue", "reel (2).wav", "reel.cue", "reel.wav"),
    ]
    copy = Path("out/Composer 2 - Hymn 2.wav")
    assert read_tags(copy).items() >= {"title": "Hymn 2", "composer": "Composer 2"}.items()
    assert sound_hash(copy) == sound_hash(SINGLE)
    assert SINGLE.read_bytes() == before
    assert 'TITLE "Composer 5: Hymn 5"' in Path("out/reel.cue").read_text()


def test_a_title_cannot_lead_a_copy_out_of_its_folder(index):
    piece = next(piece for piece in index.pieces() if piece.path.endswith("single.wav"))
    index.edit(piece.id, {"title": "../../ä" + "é" * 300, "composer": None})
    (done,) = index.tag(SINGLE, to="out")
    assert not done.problem and Path(done.target).parent == Path("out").absolute()


def test_tags_in_place_only_when_asked_and_undo_puts_them_back(index):
    sound = sound_hash(SINGLE)
    with pytest.raises(PcsearchError, match="in_place"):
        index.tag("tapes")
    (planned,) = index.tag("tapes", in_place=True, dry_run=True)
    assert planned.changes["title"] == [None, "Hymn 2"]
    assert read_tags(SINGLE)["title"] == "single"
    assert index.tag("tapes", in_place=True) == [planned]
    assert (read_tags(SINGLE)["title"], sound_hash(SINGLE)) == ("Hymn 2", sound)
    assert index.tag("tapes", in_place=True) == []
    assert index.undo().updated == 1
    assert (read_tags(SINGLE)["title"], sound_hash(SINGLE)) == ("single", sound)


def test_a_read_only_file_is_left_alone(index):
    SINGLE.chmod(0o444)
    assert "read-only" in index.tag("tapes", in_place=True)[0].problem
    assert read_tags(SINGLE)["title"] == "single"


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [("flac", "flac"), ("mp3", "mp3"), ("opus", "libopus"), ("m4a", "aac"), ("aiff", "pcm_s16be")],
)
def test_each_container_keeps_its_sound(tmp_path, suffix, codec):
    path, samples = tmp_path / f"a.{suffix}", np.sin(np.arange(48000, dtype="f4") / 9)[None]
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples, "flt", "mono")
        frame.sample_rate, frame.pts = 48000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    sound = sound_hash(path)
    tagging._write(str(path), str(path), {"title": "Träumerei"})
    assert (read_tags(path)["title"], sound_hash(path)) == ("Träumerei", sound)


def test_a_hit_on_a_tape_names_its_track_and_makes_a_playlist(index, capsys):
    (hit,) = index.search("title:reel", notes=hymn(progression(5)[30:60]))
    assert hit.track == "Composer 5: Hymn 5"
    assert cli.main(["search", "like:5", "title:reel", "--m3u"]) == 0
    *_, start, path = capsys.readouterr().out.splitlines()
    assert start.startswith("#EXTVLCOPT:start-time=7") and path == hit.path


def test_a_line_break_cannot_add_to_a_playlist(tmp_path):
    hit = Hit(1, str(tmp_path / "a\nb.mp3"), "x\ny", 1, 1, 0, 0, 1)
    assert hits_to_m3u([hit]).splitlines()[1:] == ["#EXTINF:-1,x y", Path(hit.path).as_uri()]
