"""The real REPL, in its own process, behind a pseudo-terminal whose screen is read."""

import os
import signal
import sys
import time
import wave

import numpy as np
import pytest
from music_files import write_midi
from sample_files import ODE, write_samples
from singers import hum, song, to_samples

from pcsearch import Index
from pcsearch.repl.sound import RATE

if os.name == "nt":
    pytest.skip("Windows has no pseudo-terminals of this kind", allow_module_level=True)

import pexpect
import pyte

UP, CTRL_C, CTRL_D, CTRL_U = "\x1b[A", "\x03", "\x04", "\x15"
ELISE = "E D# E D# E B D C A C E A B"
#: Keeps a test silent on a computer that has a sound device.
NO_DEVICE = """
class PortAudioError(Exception): pass
def play(*_): raise PortAudioError
def stop(): pass
"""


class Terminal:
    patience = 30

    def __init__(self, folder, *arguments, columns=80, **variables):
        (folder / "sounddevice.py").write_text(NO_DEVICE)
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("XDG_") and name not in ("COLUMNS", "LINES", "NO_COLOR")
        }
        environment |= {"HOME": str(folder), "TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
        self.screen = pyte.Screen(columns, 100)
        self.stream = pyte.ByteStream(self.screen)
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "pcsearch", *arguments],
            cwd=folder,
            env=environment | variables,
            dimensions=(100, columns),
            # A shell's background job ignores Ctrl-C, and its children would too.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.screen.write_process_input = self.child.send
        self.see("pcsearch>")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).strip()

    def until(self, done):
        start = time.monotonic()
        while not done():
            slow = "Compiling" in self.text or "Adding" in self.text
            self.patience = 300 if slow else self.patience
            assert time.monotonic() < start + self.patience, self.text
            try:
                self.stream.feed(self.child.read_nonblocking(65536, 0.05))
            except pexpect.TIMEOUT:
                continue
            except pexpect.EOF:
                pytest.fail(self.text)

    def see(self, words):
        self.until(lambda: words in " ".join(self.text.split()))

    def type(self, keys, words):
        self.child.send(keys)
        self.see(words)

    def enter(self, line):
        """What the line printed. The screen is cleared first."""
        self.child.send(f"{CTRL_U}\x0c")
        self.until(lambda: self.text.startswith("pcsearch>") and self.text.count("pcsearch>") == 1)
        self.child.send(f"{line}\r")
        self.until(lambda: self.text.count("pcsearch>") == 2)
        return self.text.split("pcsearch>")[1].partition("\n")[2].strip("\n")

    def colour(self, word):
        row = next(k for k, line in enumerate(self.screen.display) if word in line)
        return self.screen.buffer[row][self.screen.display[row].index(word)].fg

    def leave(self):
        self.child.send(CTRL_U + CTRL_D)
        self.child.expect(pexpect.EOF, timeout=60)
        self.child.close()
        return self.child.exitstatus


@pytest.fixture
def terminal(tmp_path):
    opened = []

    def open_terminal(*arguments, **options):
        opened.append(Terminal(tmp_path, *arguments, **options))
        return opened[-1]

    yield open_terminal
    for each in opened:
        each.child.close(force=True)


MICROPHONE = """
import contextlib, numpy
class PortAudioError(Exception): pass
def InputStream(rate, channels, callback):
    callback(numpy.load("heard.npy"), 0, None, None)
    return contextlib.nullcontext()
"""


def test_humming(terminal, tmp_path):
    with Index(tmp_path / "music.pcs", create=True) as index:
        for number in range(12):
            index.add_notes(song(number), title=f"Song {number}")
    repl = terminal("--store", "music.pcs")
    (tmp_path / "sounddevice.py").write_text(MICROPHONE)
    np.save(tmp_path / "heard.npy", np.zeros((RATE, 1), np.float32))
    repl.type("/hum\r", "Listening")
    repl.type("\r", "Nothing was heard")
    np.save(tmp_path / "heard.npy", to_samples(hum(song(7)[:18]).track, RATE))
    repl.enter("/set")
    repl.type("/hum top=1\r", "Listening")
    repl.type("\r", "1 Song 7")


def test_a_whole_session(terminal, tmp_path):
    write_samples(tmp_path)
    repl = terminal("--store", "music.pcs", columns=60)

    repl.type("C G H# B", '"H#" is not a note')
    assert (repl.colour("G H#"), repl.colour("H#")) == ("cyan", "red")
    repl.type(f"{CTRL_U}C D transp\t", "C D transpose=")
    repl.type(f"{CTRL_U}composer:beeth", "Beethoven")

    assert repl.enter("/set top=2") == "Settings: top=2"
    table = repl.enter(f"{ELISE} kind:midi").splitlines()
    assert table[0].split() == ["#", "Piece", "At", "Key", "Confidence", "Id"]
    assert table[1].split()[:2] == ["1", "elise"]
    assert table[1].split()[3] == "same"
    roll = repl.enter("1")
    assert "13 of 13 notes matched" in roll
    assert next(line for line in roll.splitlines() if line.startswith("D#5")).count("█") == 2

    assert "No sound device" in repl.enter("/play query")
    repl.enter("/save")
    with wave.open(str(tmp_path / "query.wav")) as sound:
        assert sound.getnframes() / sound.getframerate() == pytest.approx(13 * 0.4, abs=0.2)
    assert repl.leave() == 0

    again = terminal("--store", "music.pcs")
    again.see("top=2")
    again.type(UP, "pcsearch> /save")


def test_the_first_add_makes_the_default_store(terminal, tmp_path):
    write_midi(tmp_path / "my music" / "ode.mid", ODE)
    repl = terminal(PCSEARCH_STORE="")
    repl.see("There is no music here yet")
    assert not list(tmp_path.rglob("*.pcs"))
    assert repl.enter("/add ~/my music").endswith("1 added. The store has 1 piece.")
    assert " ode " in repl.enter("E E F G G F E D")


def test_ctrl_c_while_compiling_keeps_the_session(terminal, tmp_path):
    write_samples(tmp_path)
    repl = terminal("--store", "music.pcs", NUMBA_CACHE_DIR=str(tmp_path / "empty"))
    repl.see("Compiling the search kernels")
    repl.type(f"{ELISE}\r", "Ctrl-C cancels.")
    repl.type(CTRL_C, "Cancelled. pcsearch>")
    assert " elise " in repl.enter("kind:midi")
    assert repl.leave() == 0


def test_the_demo_survives_an_ascii_terminal(terminal, tmp_path):
    repl = terminal("demo", PYTHONIOENCODING="ascii")
    repl.type("\t", "pcsearch> Type a few notes")
    repl.type("\t", "pcsearch> E D# E D# E B D C A")
    assert "F?r Elise" in repl.enter(ELISE).splitlines()[1]
    assert "#=" in repl.enter("/show")
    assert "pcsearch add" in repl.enter("/add .")
    assert not (tmp_path / "default.pcs").exists()
