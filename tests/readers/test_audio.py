import subprocess
import sys
import wave

import av
import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.listening import candidates
from pcsearch.listening.decoding import decode, windows
from pcsearch.listening.picking import gather_chords, pick, picked_to_notes
from pcsearch.notes import notes_to_chords
from pcsearch.readers import audio

RATE = 48_000
TUNE = [60, 64, 67, 72, 69, 65, 62, 55]
CHORDS = [[48, 64, 67], [53, 60, 69], [55, 62, 71], [48, 64, 67]]
CODECS = {
    "wav": "pcm_s16le",
    "aiff": "pcm_s16be",
    "flac": "flac",
    "mp3": "libmp3lame",
    "opus": "libopus",
    "m4a": "aac",
    "mkv": "aac",
}


def hertz(pitch):
    return 440 * 2 ** ((np.asarray(pitch) - 69) / 12)


def play(chords, seconds=0.4, cents=0, attack=0.005, decay=4):
    """Tones of six harmonics, after a quarter of a second of silence."""
    t = np.arange(int(seconds * RATE)) / RATE
    envelope = np.minimum(t / attack, 1) * np.exp(-decay * t) * np.minimum((seconds - t) / 0.02, 1)
    tones = [
        sum(
            np.sin(2 * np.pi * k * f * t) / k**1.5
            for f in hertz(np.atleast_1d(chord) + cents / 100)
            for k in range(1, 7)
        )
        for chord in chords
    ]
    return np.concatenate([np.zeros(RATE // 4), *(0.15 * envelope * tone for tone in tones)])


def sing(tune, seed, *, vibrato=0.5, drift=0.9, legato=True, overtones=(0.5, 1, 0.6, 0.3, 0.2)):
    """A voice with glides, vibrato, wandering tuning, and a breath after every fifth note."""
    rng = np.random.default_rng(seed)
    pitch, level, breath = [], [], []
    for i, note in enumerate(tune):
        count = int(rng.choice([0.25, 0.4, 0.9]) * 1000)
        parted = not legato or tune[i + 1 : i + 2] == [note]
        gap = 300 if i % 5 == 4 else 70 * parted
        pitch += [note + rng.normal(0, 0.1)] * (count + gap)
        level += [rng.uniform(0.7, 1)] * count + [0.1 * (gap == 70)] * gap
        breath += [0] * count + [gap == 300] * gap
    t = np.arange(len(pitch) * RATE // 1000) / RATE

    def smooth(values, milliseconds):
        padded = np.pad(np.array(values, float), milliseconds // 2, "edge")
        values = np.convolve(padded, np.ones(milliseconds) / milliseconds, "valid")
        return np.interp(t * 1000, np.arange(len(values)), values)

    swing = np.sin(2 * np.pi * rng.uniform(5, 6.5) * t)
    phase = 2 * np.pi * np.cumsum(hertz(smooth(pitch, 81) + vibrato * swing - drift * t / t[-1]))
    voice = sum(a * np.sin(k * phase / RATE) for k, a in enumerate(overtones, 1))
    noise = rng.standard_normal(len(t)) * (0.03 + 0.3 * smooth(breath, 101))
    return 0.2 * (voice * smooth(level, 31) * (1 + 0.1 * swing) + noise)


def sure(notes):
    """The confident notes. The others must be overtones, an octave above one of these."""
    kept, doubtful = notes[notes.confidence > 0.8], notes[notes.confidence <= 0.8]
    for onset, pitch in zip(doubtful.onset, doubtful.pitch, strict=True):
        assert pitch - 12 in kept.pitch[np.abs(kept.onset - onset) < 0.05]
    return kept


def save(path, samples, tags=(), layout="mono", rate=RATE):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(CODECS[path.suffix[1:].lower()], rate, layout=layout)
        container.metadata.update(tags)
        channels = np.tile(samples.astype(np.float32), (av.AudioLayout(layout).nb_channels, 1))
        frame = av.AudioFrame.from_ndarray(channels, "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("suffix", CODECS)
def test_every_format_gives_the_tune(model, tmp_path, suffix):
    path = save(tmp_path / f"Прелюдия %d.{suffix.upper()}", play(TUNE), layout="stereo")
    (reading,) = audio.read(path)
    notes = sure(reading.notes)
    assert notes.pitch.tolist() == TUNE
    assert notes.onset == pytest.approx(0.25 + 0.4 * np.arange(8), abs=0.04)
    assert notes.duration == pytest.approx(0.4, abs=0.12)
    assert reading.metadata == {"title": "Прелюдия %d", "kind": "audio"}
    assert reading.source["seconds"] == pytest.approx(3.45, abs=0.06)
    assert audio.duration(path) == pytest.approx(3.45, abs=0.06)


@pytest.mark.parametrize("cents", [-101, -50, -30, 45])
def test_tuning_is_corrected_and_time_is_kept(model, tmp_path, cents):
    (reading,) = audio.read(save(tmp_path / "a.wav", play(TUNE * 2, cents=cents)))
    shift = (cents - reading.source["tuning"]) / 100
    assert shift == pytest.approx(round(shift), abs=0.03)
    assert (sure(reading.notes).pitch - np.int64(round(shift))).tolist() == TUNE * 2
    assert reading.notes.onset[-1] == pytest.approx(6.25, abs=0.03)


def test_soft_held_chords_are_struck_once_and_together(model, tmp_path):
    path = save(tmp_path / "a.wav", play(CHORDS, seconds=3, attack=0.15, decay=0))
    notes = audio.read(path)[0].notes
    chord = notes_to_chords(notes)
    assert [set(notes.pitch[chord == n] % 12) for n in range(chord[-1] + 1)] == [
        {pitch % 12 for pitch in pitches} for pitches in CHORDS
    ]


def test_scattered_onsets_gather_but_a_fast_run_does_not():
    sure = np.ones(4)
    assert np.ptp(gather_chords(np.array([1.0, 1.06, 1.02, 1.04]), sure, sure * 0.4)) < 0.01
    run = np.arange(4) * 0.06
    assert gather_chords(run, sure, sure) == pytest.approx(run, abs=0.001)


def test_block_edges_do_not_show(monkeypatch):
    rng = np.random.default_rng(0)
    heard = np.repeat(rng.random((60, 2, 88), np.float32) ** 12, 20, axis=0)
    heard *= rng.uniform(0.9, 1, heard.shape).astype(np.float32)
    whole = picked_to_notes(map(pick, candidates.activations_to_candidates([heard])), 0.01)
    monkeypatch.setattr(candidates, "BLOCK_FRAMES", 100)
    parts = candidates.activations_to_candidates(np.array_split(heard, 17))
    assert len(whole) > 50
    assert picked_to_notes(map(pick, parts), 0.01) == whole


def test_windows_tile_the_stream():
    cut = list(windows(np.array_split(np.arange(1, 12), 4), 6, 1))
    assert np.array(cut).tolist() == [[0, 1, 2, 3, 4, 5], [4, 5, 6, 7, 8, 9], [8, 9, 10, 11, 0, 0]]


def test_progress_rises_to_one_and_threads_change_nothing(model, tmp_path):
    path, seen = save(tmp_path / "a.flac", play(TUNE * 2)), []
    notes = audio.read(path, seen.append, threads=2)[0].notes
    assert seen == sorted(seen) and len(set(seen)) > 3 and seen[-1] == 1
    assert sure(notes).pitch.tolist() == TUNE * 2


@pytest.mark.parametrize("suffix", ["flac", "mp3", "opus", "m4a", "mkv"])
def test_tags_are_read_and_do_not_change_the_hash(tmp_path, suffix):
    texts = {"title": "Ария", "composer": "Dvořák", "artist": "A", "album": "B", "genre": "Opera"}
    tags = texts | {"date": "1901-03-31", "track": "03/12"}
    tagged = save(tmp_path / f"a.{suffix}", play(TUNE[:2]), tags)
    numbers = {"date": "1901-03-31", "year": 1901, "track": 3}
    assert audio.read_tags(tagged) == texts | numbers | {"kind": "audio"}
    assert audio.sound_hash(tagged) == audio.sound_hash(save(tagged, play(TUNE[:2])))
    assert audio.sound_hash(tagged) != audio.sound_hash(save(tagged, play(TUNE[1:3])))


@pytest.mark.parametrize("suffix", ["wav", "aiff", "mp3"])
@pytest.mark.parametrize(
    ("title", "encoding", "read"),
    [("Für Élise’s", "cp1252", "Für Élise’s"), *(("Ария", e, "Ария") for e in ("utf-8", "cp1251"))],
)
def test_tags_in_the_encoding_of_an_old_program(tmp_path, suffix, title, encoding, read):
    path, raw = tmp_path / f"a.{suffix}", title.encode(encoding)
    if suffix == "mp3":
        content = save(path, play(TUNE)).read_bytes()
        content = content[content.index(b"\xff\xfb") :] + b"TAG" + raw.ljust(125, b"\0")
    else:
        blank = "~" * len(raw)
        content = save(path, play(TUNE[:2]), {"title": blank}).read_bytes()
        content = content.replace(blank.encode(), raw, 1)
    path.write_bytes(content)
    assert audio.read_tags(path)["title"] == read


def test_a_trailing_id3v1_tag_does_not_change_the_hash(tmp_path):
    path = save(tmp_path / "a.mp3", play(TUNE))
    plain = audio.sound_hash(path)
    path.write_bytes(path.read_bytes() + b"TAG" + b"Title".ljust(125, b"\0"))
    assert audio.sound_hash(path) == plain


def test_damaged_cut_and_joined_files_give_their_sound(tmp_path):
    def seconds(content):
        (tmp_path / "b.mp3").write_bytes(content)
        return sum(map(len, decode(tmp_path / "b.mp3", 8000))) / 8000

    whole = save(tmp_path / "a.mp3", play(TUNE)).read_bytes()
    other = save(tmp_path / "a.mp3", play(TUNE), layout="stereo", rate=32_000).read_bytes()
    assert seconds(whole[: len(whole) // 2]) == pytest.approx(1.7, abs=0.1)
    assert seconds(whole[:9000] + bytes(500) + whole[9500:]) == pytest.approx(3.4, abs=0.15)
    assert seconds(whole + other) == pytest.approx(3.45 * 2.5, abs=0.2)


def test_surround_sound_with_no_channel_names(model, tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((6, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.repeat(play(TUNE) * 2**15, 6).astype("<i2").tobytes())
    assert sure(audio.read(tmp_path / "a.wav")[0].notes).pitch.tolist() == TUNE


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>" * 99, "not valid audio"),
        (b"ffconcat version 1.0\nfile other.wav\n", "not valid audio"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nother.wav\n#EXT-X-ENDLIST\n", "not valid"),
    ],
    ids=["empty", "html", "concat", "playlist"],
)
@pytest.mark.parametrize("name", ["a.mp3", "a.m3u8"])
def test_what_is_not_audio_is_refused(model, tmp_path, content, cause, name):
    save(tmp_path / "other.wav", play(TUNE[:1]))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ReadError, match=cause):
        audio.read(tmp_path / name)


def test_other_causes_are_named(model, tmp_path, monkeypatch):
    dither = np.random.default_rng(0).integers(-1, 2, RATE) / 2**15
    with av.open(str(tmp_path / "film.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", 10, width=16, height=16)
        container.mux([*stream.encode(av.VideoFrame(16, 16)), *stream.encode(None)])
    monkeypatch.setattr(limits, "AUDIO_SECONDS", 2)
    for path, cause in [
        (save(tmp_path / "silent.wav", dither), "silent"),
        (tmp_path / "film.mp4", "no sound stream"),
        (save(tmp_path / "long.flac", play(TUNE)), "too long"),
        (save(tmp_path / "slow.wav", np.ones(4), rate=4), "sample rate is 4 Hz"),
        (tmp_path / "missing.mp3", "cannot be read"),
        (tmp_path, "not an ordinary file"),
    ]:
        with pytest.raises(ReadError, match=cause):
            audio.read(path)


def test_a_header_that_hides_the_length_does_not_pass_the_limit(tmp_path, monkeypatch):
    path = save(tmp_path / "a.flac", play(TUNE))
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)  # STREAMINFO's count of samples; 0 is unknown
    path.write_bytes(content)
    monkeypatch.setattr(limits, "AUDIO_SECONDS", 2)
    assert audio.duration(path) == 0
    with pytest.raises(ReadError, match="too long"):
        list(decode(path, 8000))


SUNG = [0, 0, 2, 0, 5, 4, 0, 0, 12, 9, 5, 4, 2, 10, 9, 5, 7, 5]
VOICES = {
    "bass": (43, {}),
    "syllables": (57, {"legato": False}),
    "wide vibrato": (62, {"vibrato": 0.7}),
    "hum": (50, {"overtones": (1, 0.2, 0.05), "vibrato": 0.15}),
    "weak fundamental": (48, {"overtones": (0.15, 1, 0.4, 0.5, 0.1)}),
    "whistle": (80, {"overtones": (1,), "vibrato": 0.2}),
}


@pytest.mark.parametrize("voice", VOICES)
def test_a_sung_tune_is_one_clean_line(model, tmp_path, voice):
    key, manner = VOICES[voice]
    samples = sing([key + step for step in SUNG], seed=key, **manner)
    pitch = audio.read_query(save(tmp_path / "a.wav", samples)).pitch.astype(int)
    assert (pitch - pitch[0]).tolist() == SUNG
    assert abs(pitch[0] - key) <= 1


def test_a_recording_of_a_singer_with_very_wide_vibrato_is_one_line(model, tmp_path):
    path = save(tmp_path / "a.wav", sing([62 + step for step in SUNG], seed=0, vibrato=1.1))
    pitch = audio.read(path)[0].notes.pitch.astype(int)
    assert min(Levenshtein.distance((pitch - key).tolist(), SUNG) for key in (61, 62)) <= 3


def test_a_voice_is_read_without_the_model_and_keeps_its_track(tmp_path, monkeypatch):
    monkeypatch.setenv("PCSEARCH_MODEL", str(tmp_path / "missing.onnx"))
    notes = audio.read_query(save(tmp_path / "a.wav", sing([57 + step for step in SUNG], 3)))
    assert np.median(notes.track.pitch[notes.track.voiced]) == pytest.approx(61, abs=1.5)
    assert notes[2:].track is notes.track


def test_a_voice_in_a_noisy_room_is_one_line(tmp_path):
    voice = sing([57 + step for step in SUNG], 3, legato=False)
    noise = np.random.default_rng(0).normal(0, voice.std(), len(voice))
    pitch = audio.read_query(save(tmp_path / "a.wav", (voice + noise) / 2)).pitch.astype(int)
    assert Levenshtein.distance((pitch - pitch[0]).tolist(), SUNG) <= 2


@pytest.mark.parametrize("slope", [0, 0.5, 1])
@pytest.mark.parametrize("suffix", ["wav", "mp3"])
def test_hiss_and_rumble_are_nothing_heard(tmp_path, slope, suffix):
    spectrum = np.fft.rfft(np.random.default_rng(1).standard_normal(5 * RATE))
    noise = np.fft.irfft(spectrum / np.arange(len(spectrum)).clip(200) ** slope)
    with pytest.raises(ReadError, match="Nothing was heard"):
        audio.read_query(save(tmp_path / f"a.{suffix}", 0.1 * noise / noise.std()))


def test_mains_hum_in_a_long_pause_is_not_a_note(model, tmp_path):
    hum = 0.012 * np.sin(2 * np.pi * 100 * np.arange(6 * RATE) / RATE)
    path = save(tmp_path / "a.wav", np.concatenate([0.5 * sing(TUNE, 1), hum]))
    assert audio.read_query(path).pitch.tolist() == TUNE


@pytest.mark.parametrize("chords", [CHORDS, [[60, 64, 67]] * 3, [[48, 64], [55, 71], [53, 69]]])
def test_a_polyphonic_query_is_read_like_a_recording(model, tmp_path, chords):
    path = save(tmp_path / "a.wav", play(chords))
    assert audio.read_query(path) == audio.read(path)[0].notes


def test_quick_passagework_keeps_its_short_notes(model, tmp_path):
    run = [72, 74, 76, 77, 79, 81, 83, 84, 83, 81, 79, 77, 76, 74] * 2
    path = save(tmp_path / "a.wav", play(run, seconds=0.11))
    assert audio.read_query(path) == audio.read(path)[0].notes
    assert audio.read_query(path).pitch.tolist() == run


def test_real_singing_is_one_line_and_real_piano_is_not(model, data):
    sung = audio.read_query(data / "recordings/nit-song070-004.wav")
    assert len(set(notes_to_chords(sung))) == len(sung)
    assert len(sung) == pytest.approx(64, abs=8)
    piano = data / "recordings/beethoven-moonlight-1.opus"
    assert audio.read_query(piano) == audio.read(piano)[0].notes


def test_importing_loads_no_decoder_or_runtime():
    code = "import sys, pcsearch.readers.audio; print({'av', 'onnxruntime'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
