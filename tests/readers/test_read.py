import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers import SUFFIXES, is_music, read

ROOT = Path(__file__).parent.parent.parent
SAMPLES = Path(__file__).parent / "samples"
SCORES = sorted(path for path in SAMPLES.iterdir() if path.suffix != ".csv")
DUET = (SAMPLES / "duet.musicxml").read_text(encoding="utf-8")


@pytest.mark.parametrize("sample", SCORES, ids=lambda path: path.name)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_text_as_it_is_saved(tmp_path, sample, encoding, newline):
    path = tmp_path / (sample.stem + sample.suffix.upper())
    text = "\n" + sample.read_text(encoding="utf-8")
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    assert is_music(path)
    assert read(path) == read(sample)


@pytest.mark.parametrize(
    ("name", "text", "ours"),
    [
        ("score.xml", DUET, True),
        ("tune.txt", "F♯4 " * 3000, True),
        ("library.xml", "<plist/>", False),
        ("readme.txt", "A recording\nmade in a barn", False),
        ("chords.txt", "C G Am F\nwhen I find my way", False),
        ("._tune.mid", "\0\5", False),
        ("cover.jpg", "x", False),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_a_folder_walk_takes(tmp_path, name, text, ours):
    path = tmp_path / name
    path.write_text(text, encoding="utf-8")
    assert is_music(path) == ours


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.mid", "", "empty"),
        ("a.mid", "hello", "not a valid MIDI"),
        ("a.doc", "x", "does not read .doc"),
        ("a.SIB", "x", "does not read Sibelius files. Export MusicXML"),
        ("a.xml", "<plist/>", "not a MusicXML or MEI score"),
        ("a.xml", "<score-partwise>", "not valid XML"),
        ("a.xml", "<score-partwise/>", "no pitched notes"),
        ("a.txt", "Liner notes", "no line of note names"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "entities"),
        ("a.xml", "<a>" * 101, "limit of 100 levels"),
        ("a.xml", DUET.replace('"backward"', '"backward" times="1001"'), "limit is 1,000"),
        ("a.abc", "X:1\nK:C\n" + "C" * 3000 + ":" * 999 + "|", "limit of 2,000,000 notes"),
        ("a.abc", "X:1\nK:C\n" + "C" * 2_000_001, "limit of 2,000,000 note letters"),
        (
            "a.mei",
            '<mei><music><mdiv><score><measure><staff><layer><beam xml:id="a"><beam copyof="#a"/>'
            "</beam></layer></staff></measure></score></mdiv></music></mei>",
            "copyof links loop",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_cause(tmp_path, name, text, cause):
    path = tmp_path / name
    path.write_text(text, encoding="utf-8")
    with pytest.raises(ReadError, match=cause):
        read(path)


def test_an_external_dtd_is_not_loaded(tmp_path):
    dtd = tmp_path / "partwise.dtd"
    dtd.write_text("not a DTD, so loading it would fail")
    path = tmp_path / "a.xml"
    path.write_text(DUET.replace("partwise.dtd", dtd.as_uri()), encoding="utf-8")
    assert len(read(path)[0].notes) == 12


def test_limits_on_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "XML_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.xml", DUET)
    with pytest.raises(ReadError, match=r"Unpacked.* past the limit"):
        read(tmp_path / "a.mxl")
    with pytest.raises(ReadError, match=r"The file has .* past the limit"):
        read(SAMPLES / "duet.musicxml")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_named_pipe_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / "a.txt")
    assert not is_music(tmp_path / "a.txt")
    with pytest.raises(ReadError, match="not a regular file"):
        read(tmp_path / "a.txt")


def test_the_manual_lists_every_suffix():
    manual = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")
    assert [suffix for suffix in SUFFIXES if f"`{suffix}`" not in manual] == []


def test_a_short_fuzz():
    command = [sys.executable, "-m", "tools.fuzz.readers", "--seconds", "0.2"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_public_midi_files_that_hold_a_scale(data):
    paths = [path for path in (data / "formats" / "midi").glob("*.mid") if "illegal" in path.name]
    assert len(paths) == 14
    for path in paths:
        assert read(path)[0].notes.pitch.tolist() == [60, 62, 64, 65, 67, 69, 71, 72]
