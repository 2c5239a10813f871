import io
import sys
import types
import wave

import numpy as np
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from rich.cells import cell_len

import pcsearch
from pcsearch import Hit, Notes, QueryError, Results
from pcsearch.notes.display import printable, seconds_to_clock, shift_to_text
from pcsearch.query import parse
from pcsearch.repl import sound, speaker
from pcsearch.repl.commands import expand, run_line
from pcsearch.repl.completion import Completions
from pcsearch.repl.paths import typed_path
from pcsearch.repl.prompt import hint
from pcsearch.repl.roll import piano_roll
from pcsearch.repl.session import Session
from pcsearch.repl.settings import Settings
from pcsearch.repl.table import print_results
from pcsearch.repl.terminal import progress_bar


class Screen(io.StringIO):
    def isatty(self):
        return True


def loudest(samples):
    return np.abs(np.fft.rfft(samples[:, 0])).argmax() * sound.RATE / len(samples)


def test_display():
    assert printable("a\x1b]0;x\x07\x9b\u202e\udce9\r\nb é") == "a�]0;x���� b é"
    assert [seconds_to_clock(s) for s in (0, 59.9, 3725)] == ["0:00", "0:59", "1:02:05"]
    assert [shift_to_text(shift) for shift in (0, 6, 7, 11)] == ["same", "+6", "-5", "-1"]


@pytest.mark.parametrize("width", [24, 40, 50, 60, 80, 140])
def test_the_table_fits_and_keeps_its_figures(width, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    monkeypatch.setattr(sys, "stdout", Screen())
    hits = (
        Hit(4711, "", "[red]:smile:\x1b[2J", 1, 0.87, 7, 3725, 3730),
        Hit(2, "", "月光ソナタ " * 40, 1, 0.1, 0, 0, 5, bar=12),
    )
    print_results(Results(hits, "melody", False, 1, "none"), parse("C D E"))
    text = sys.stdout.getvalue()
    assert max(map(cell_len, text.splitlines())) <= width
    for words in ("[red]:smile:�[2J", "1:02:05", "-5", "87%", "4711", "bar 12", "No convincing"):
        assert words in text


def test_progress_shows_the_time_left_and_no_markup(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys, "stderr", Screen())
    with progress_bar("Adding") as progress:
        progress(1, 4, "/music/[red]a\x07.mid")
    for words in ("25%", "left", "[red]a�.mid"):
        assert words in sys.stderr.getvalue()


def test_the_piano_roll_marks_the_matched_notes():
    notes = Notes.of([60, 62, 64, 59], [0, 1, 2, 2], 1, bar=[1, 1, 2, 2], notated=True)
    hit = Hit(1, "", "", 1, 1, 0, 0, 3, matches=((0, 0), (1, 1), (2, 3)))
    assert [line.plain for line in piano_roll(notes, hit, 18, 20, ascii_only=True)] == [
        "E4  |        #===",
        "D#4 |",
        "D4  |    #===",
        "C#4 |",
        "C4  |#===",
        "B3  |        o---",
        "     bar 1   bar 2",
    ]


def test_settings_stay_and_give_way_to_the_query(tmp_path):
    Settings(tmp_path / "settings").set("top=3 transpose=off y=2")
    settings = Settings(tmp_path / "settings")
    assert settings.apply("C D") == "C D top=3 transpose=off y=2"
    assert settings.apply("C D TOP=5 window=1") == "C D TOP=5 window=1 transpose=off"
    assert settings.apply('contour:"*UD"') == 'contour:"*UD" top=3'
    for wrong in (
        "top=0",
        "C D",
        "notes=1..5",
        "notes =1..5",
        "Time = 0..9",
        "composer:bach",
        "top",
    ):
        with pytest.raises(QueryError):
            settings.set(wrong)
    settings.set("rank=melody")
    settings.unset(["top"])
    assert str(Settings(tmp_path / "settings")) == "transpose=off rank=melody"


def test_a_mistake_is_red_only_once_its_word_is_finished():
    assert hint("C D E") == ("", "")
    assert hint("C H#")[0] == "class:hint"
    assert hint("C H# ")[0] == "class:mistake"
    assert hint("/pl")[1].startswith("/play [N")


def test_short_forms_and_dragged_paths(tmp_path):
    file = tmp_path / "my song.mid"
    file.touch()
    assert [expand(line) for line in ("2", " help ", "a d d")] == ["/show 2", "/help", "a d d"]
    assert parse(expand(f'"{file}" ')).file == str(file)
    if sys.platform != "win32":
        assert typed_path(str(file).replace(" ", "\\ ")) == typed_path(f"'{file}'") == file


def test_completion(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my song.mid").touch()
    with pcsearch.Index(tmp_path / "s.pcs", create=True) as index:
        index.add_notes(Notes.of([60, 62]), title="Sarabande", metadata={"composer": "J. S. Bach"})
        completer = Completions(Session(index, lambda: index, ""))

        def completed(text):
            found = completer.get_completions(Document(text), CompleteEvent(text_inserted=True))
            return [text[: len(text) + it.start_position] + it.text for it in found]

        assert completed("C D c") == completed("C D ab") == []
        assert completed("C D -comp") == ["C D -composer:"]
        assert completed("composer:x|ba") == ['composer:x|"J. S. Bach"']
        assert completed("bach sar") == ["bach sarabande"] and completed("do re fa") == []
        asked = completer.get_completions(Document("H Cis fi"), CompleteEvent(False, True))
        assert [it.text for it in asked] == ["Fis", "file:"]
        assert completed("rank=me") == ["rank=melody"]
        assert completed("file:my") == completed('file:"my s') == ['file:"my song.mid"']
        assert completed("/set tr") == ["/set transpose="]


def test_a_typed_query_is_played_in_near_octaves_with_its_rhythm():
    notes = sound.pattern_to_notes(parse("B:1 C:1 ?:1 A:2 [C E G]:1").pattern)
    assert notes.pitch.tolist() == [71, 72, 69, 72, 76, 79]
    assert notes.onset.tolist() == pytest.approx([0, 0.4, 1.2, 2, 2, 2])
    samples = sound.synthesise(Notes.of([60, 69], duration=1), 1, 5)
    assert loudest(samples) == pytest.approx(440, abs=1)


def test_a_recording_is_played_from_the_match(tmp_path, monkeypatch, capsys):
    time = np.arange(20 * sound.RATE) / sound.RATE
    tones = 0.5 * np.sin(2 * np.pi * np.where(time < 12.5, 300, 700) * time)
    speaker.save(tones[:, None], tmp_path / "a.wav")
    played = []
    device = types.SimpleNamespace(
        play=lambda samples, rate: played.append(samples),
        get_stream=lambda: types.SimpleNamespace(active=False),
        stop=lambda: None,
    )
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    hit = Hit(1, str(tmp_path / "a.wav"), "A", 1, 1, 0, 12, 14, metadata={"kind": "audio"})
    index = types.SimpleNamespace(search=lambda *_, **__: Results((hit,), "", False, 1, "match"))
    session = Session(index, lambda: index, "")
    for line in ("C D E", "/play 1", f"/save {tmp_path / 'b'}"):
        run_line(session, line)
    half = sound.RATE // 2
    assert [loudest(played[0][k : k + half]) for k in (0, half)] == [300, 700]
    assert "Playing A from 0:12" in capsys.readouterr().out
    with wave.open(str(tmp_path / "b.wav")) as saved:
        assert saved.getnframes() == 8 * sound.RATE
    with pytest.raises(FileExistsError):
        run_line(session, f"/save {tmp_path / 'a.wav'}")
