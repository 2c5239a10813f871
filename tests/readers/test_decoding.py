"""What is decoded from a recording, and when. No model is needed."""

import io
from pathlib import Path

import av
import numpy as np
import pytest

from pcsearch.listening.decoding import decode, decode_stereo, sound_hash
from pcsearch.readers.tags import read_tags

RATE = 8000
CODECS = {"mp3": "libmp3lame", "flac": "flac", "ogg": "libopus", "mp4": "aac", "mpeg": "mp2"}
CODECS |= {"wav": "pcm_s16le", "matroska": "flac"}


def tone(seconds, rate=48_000):
    return 0.3 * np.sin(2 * np.pi * 440 * np.arange(int(seconds * rate)) / rate)


def encoded(form, *channels, tags=(), start=0, layout=None):
    data, layout = io.BytesIO(), layout or ("mono", "stereo")[len(channels) - 1]
    with av.open(data, "w", format=form) as file:
        file.metadata.update(tags)
        stream = file.add_stream(CODECS[form], 48_000, layout=layout)
        stream.codec_context.bit_rate = 64_000
        if start:
            picture = file.add_stream("mpeg4", 25, width=16, height=16)
            file.mux([*picture.encode(av.VideoFrame(16, 16, "yuv420p")), *picture.encode(None)])
        rows = np.stack(channels, 1).astype(np.float32).reshape(1, -1)
        frame = av.AudioFrame.from_ndarray(rows, "flt", layout)
        frame.sample_rate, frame.pts = 48_000, 48_000 * start
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.wav"


def loud_from(samples):
    return np.flatnonzero(np.abs(samples) > 0.15)[0] / RATE


@pytest.mark.parametrize("form", ["mp3", "flac", "ogg", "mp4", "mpeg", "matroska"])
def test_a_note_after_a_damaged_stretch_keeps_its_time(path, form):
    if form == "mp3" and int(av.__version__.split(".")[0]) < 19:
        pytest.skip("an older PyAV does not hand on the bytes that it cannot parse")
    hiss = np.random.default_rng(0).normal(0, 0.003, 48_000 * 12)
    data = bytearray(encoded(form, hiss + np.concatenate([np.zeros(48_000 * 11), tone(1)])))
    third = len(data) // 3
    data[third : 2 * third] = bytes(third)
    path.write_bytes(data)
    assert loud_from(np.concatenate(list(decode(path, RATE)))) == pytest.approx(11, abs=0.08)


@pytest.mark.parametrize("form", ["mp4", "matroska"])
def test_sound_that_starts_late_in_a_video_is_heard_and_played_there(path, form):
    path.write_bytes(encoded(form, np.concatenate([np.zeros(24_000), tone(1)]), start=3))
    assert loud_from(np.concatenate(list(decode(path, RATE)))) == pytest.approx(3.5, abs=0.01)
    for start in (0.5, 2, 3.25):
        played = np.concatenate(list(decode_stereo(path, RATE, start)))
        assert start + loud_from(played[:, 0]) == pytest.approx(3.5, abs=0.01)


@pytest.mark.parametrize(
    ("layout", "gains"),
    [
        ("stereo", [1, -1]),
        ("stereo", [0, 1]),
        ("5.1", [0, 0, 0, 1, 0, 0]),
        ("9 channels", [0] * 8 + [1]),
    ],
)
def test_no_channel_is_lost_or_cancelled(path, layout, gains):
    path.write_bytes(encoded("wav", *(gain * tone(0.5) for gain in gains), layout=layout))
    level = 0.3 * np.abs(gains).sum() / len(gains) ** 0.5
    assert np.concatenate(list(decode(path, RATE)))[100:-100].max() == pytest.approx(
        level, rel=0.03
    )


def test_a_chained_ogg_that_changes_its_rate():
    samples = np.concatenate(list(decode(Path(__file__).parent / "cases" / "rates.ogg", RATE)))
    assert len(samples) / RATE == pytest.approx(4, abs=0.05)


def test_the_hash_is_the_one_that_stores_hold(path):
    path.write_bytes(encoded("wav", np.arange(5000) % 64 / 128))
    assert sound_hash(path) == "495f49f12cfd93fc44da22f83910fdfc"


@pytest.mark.parametrize("form", ["flac", "ogg", "mp3", "matroska"])
def test_every_tag_is_kept(path, form):
    tags = {"WORK": "Sonata", "MOVEMENTNAME": "Adagio", "disc": "2/3", "CONDUCTOR": "B. Example"}
    tags |= {"Record Label": "Ours", "KIND": "live", "title": "????"}
    path.write_bytes(encoded(form, tone(0.1), tags=tags))
    assert read_tags(path) == {
        **{"work": "Sonata", "movement": "Adagio", "disc": 2, "conductor": "B. Example"},
        **{"record_label": "Ours", "kind_tag": "live", "kind": "audio", "title": "a"},
    }


def test_an_id3_tag_that_names_the_wrong_encoding(path):
    path.write_bytes(
        encoded("mp3", tone(0.1), tags={"title": "茉莉花".encode("gbk").decode("latin-1")})
    )
    assert read_tags(path)["title"] == "茉莉花"


def test_the_work_of_an_mp4(path):
    path.write_bytes(
        encoded("mp4", tone(0.1), tags={"genre": "Mass"}).replace(b"\xa9gen", b"\xa9wrk")
    )
    assert read_tags(path) == {"title": "a", "kind": "audio", "work": "Mass"}
