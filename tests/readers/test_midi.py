import io
import random
import struct
import subprocess
import sys

import mido
import numpy as np
import pytest

from pcsearch.errors import ReadError
from pcsearch.readers import read
from pcsearch.readers.midi import bytes_to_readings, events

END = b"\0\xff\x2f\0"
#: C4 and E4, a beat of 96 ticks each, with running status.
TWO = b"\0\x90\x3c\x50\x60\x3c\0\0\x40\x46\x60\x40\0"


def midi(*tracks, form=1, division=96):
    header = b"MThd" + struct.pack(">IHHH", 6, form, len(tracks), division)
    return header + b"".join(b"MTrk" + len(t + END).to_bytes(4) + t + END for t in tracks)


def meta(kind, text, delta=0):
    return bytes([delta, 0xFF, kind, len(text)]) + text


def heard(data):
    (reading,) = bytes_to_readings(data)
    notes = reading.notes
    return list(zip(notes.pitch, notes.onset, notes.duration, strict=True))


@pytest.mark.parametrize(
    "data",
    [
        midi(TWO, form=0),
        b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + midi(TWO),
        midi(TWO) + b"\x1a\x1a junk",
        midi(TWO)[:-1],
        midi(TWO)[:18] + b"\0\0\0\0" + TWO + END,
        midi(TWO)[:18] + b"\xff\xff\xff\xff" + TWO + END,
        midi(meta(0x59, b"\x63\x09") + meta(0x51, b"\0\0\0") + TWO),
        midi(TWO, b"\0\x99\x24\x50"),
        midi(TWO, division=0xE808),  # 24 frames a second, of 8 ticks
        midi(b"\0\x90\x3c\x50\0\xf8\x60\x3c\0" + meta(1, b"x") + b"\0\x40\x46\x60\x40\0"),
    ],
)
def test_files_as_they_are_found(data):
    assert heard(data) == [(60, 0, 0.5), (64, 0.5, 0.5)]


def test_notes_with_no_length_or_no_end():
    track = b"\0\x90\x3c\x50\0\x3c\0\x60\x40\x50\x60\x40\x50" + meta(1, b"", 96)
    assert heard(midi(track)) == [(60, 0, 0), (64, 0.5, 0.5), (64, 1, 0.5)]


def test_tempo_in_any_track_but_type_2_tracks_are_pieces():
    slow = meta(0x51, (1_000_000).to_bytes(3), 96)
    assert heard(midi(TWO, slow)) == [(60, 0, 0.5), (64, 0.5, 1)]
    pieces = bytes_to_readings(midi(slow + TWO, TWO, form=2))
    assert [piece.notes.onset.tolist() for piece in pieces] == [[0.5, 1.5], [0, 0.5]]


def sysex(text, delta=0):
    return bytes([delta, 0xF0, len(text) + 1]) + text + b"\xf7"


def test_drums_are_set_for_each_port_until_a_reset():
    drums, reset = sysex(b"\x43\x10\x4c\x08\0\x07\2"), b"\x7e\x7f\x09\1"
    assert len(heard(midi(meta(9, b"A") + TWO, meta(9, b"B") + drums + TWO))) == 2
    assert len(heard(midi(drums + TWO + sysex(reset) + TWO))) == 2
    assert len(heard(midi(drums + TWO, sysex(reset), meta(0x21, b"\1") + TWO))) == 2
    assert (
        len(heard(midi(sysex(b"\x43\x10\x4c\x08\x09\x07\0") + TWO.replace(b"\x90", b"\x99")))) == 2
    )


def test_drums_follow_banks_and_gs_messages():
    melodic_ten = b"\0\xf0\x0a\x41\x10\x42\x12\x40\x10\x15\0\x1b\xf7"
    assert len(heard(midi(melodic_ten + TWO.replace(b"\x90", b"\x99")))) == 2
    assert len(heard(midi(b"\0\xb0\0\x7f" + TWO))) == 2  # bank 127 is drums only in XG
    with pytest.raises(ReadError, match="only drums"):
        heard(midi(b"\0\xb0\0\x78" + TWO))


@pytest.mark.parametrize(
    ("tracks", "title"),
    [
        ([meta(3, b"Piano") + TWO], "Étude"),
        ([meta(3, b"") + TWO], "Étude"),
        ([meta(3, b"Track 1"), TWO], "Étude"),
        ([meta(3, b"Dulcimer") + TWO, TWO], "Étude"),
        ([meta(3, b"????? 2 ??? mix") + TWO], "Étude"),
        ([meta(3, b"Why??") + TWO], "Why??"),
        ([meta(3, b"Tr\xe4umerei\0"), TWO], "Träumerei"),
        ([meta(3, "荒城の月".encode()), TWO], "荒城の月"),
        *(
            ([meta(3, title.encode(encoding)), TWO], title)
            for title, encoding in [
                ("荒城の月", "shift_jis"),
                ("Final Fantasy 月", "shift_jis"),
                ("さくら", "iso2022_jp"),
                ("茉莉花", "gbk"),
                ("아리랑", "euc_kr"),
                ("Калинка (piano version)", "cp1251"),
            ]
        ),
        ([meta(3, "Canção à Grüße".encode("cp1252")), TWO], "Canção à Grüße"),
        ([meta(3, b"Soft Karaoke"), meta(1, b"@TGreensleeves"), TWO], "Greensleeves"),
    ],
)
def test_titles(tmp_path, caplog, tracks, title):
    path = tmp_path / "Étude.MID"
    path.write_bytes(midi(*tracks))
    (reading,) = read(path)
    assert reading.metadata == {"title": title, "kind": "midi"}
    assert not reading.notes.notated and not caplog.records


@pytest.mark.parametrize("interpreted", [0, 10**12])
def test_a_long_file_agrees_with_mido(monkeypatch, interpreted):
    monkeypatch.setattr(events, "_INTERPRETED_BYTES", interpreted)
    chance = random.Random(1)
    track = mido.MidiTrack()
    for _ in range(1000):
        pitch = chance.randrange(128)
        track.append(mido.MetaMessage("set_tempo", tempo=chance.randint(300_000, 900_000)))
        track.append(mido.Message("note_on", note=pitch, time=chance.randint(9000, 999_999)))
        track.append(mido.Message("note_off", note=pitch, time=chance.randrange(9999)))
    file, data = mido.MidiFile(ticks_per_beat=32767, tracks=[track]), io.BytesIO()
    file.save(file=data)
    messages = list(file)
    times = np.cumsum([message.time for message in messages])
    expected = [(m.note, t) for m, t in zip(messages, times, strict=True) if m.type == "note_on"]
    assert np.abs(np.array(heard(data.getvalue()))[:, :2] - expected).max() < 0.000501


def test_one_long_file_is_read_without_numba(tmp_path):
    (tmp_path / "a.mid").write_bytes(midi(*[TWO * 4000] * 10))
    code = "import sys, pcsearch.readers as r; r.read(sys.argv[1]); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.mid"])[:5] == b"False"


def test_every_cut_of_a_file_keeps_its_whole_notes():
    data = midi(TWO)
    counts = [len(heard(data[:end])) for end in range(26, len(data))]
    assert counts == [1] * 6 + [2] * 7
    for end in range(26):
        with pytest.raises(ReadError):
            heard(data[:end])
