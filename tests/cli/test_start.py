"""The program's first moments."""

import ctypes
import subprocess
import sys
import types

import pytest

from pcsearch.runtime import windows

#: Presses Ctrl-C as a module begins to load, where it is turned into an ImportError, as in numpy.
INTERRUPTED = """
import runpy, signal, sys, time

class Finder:
    def find_spec(self, name, *_):
        if name == module:
            sys.meta_path.remove(self)
            try:
                signal.raise_signal(signal.SIGINT)
                time.sleep(0.001)
            except KeyboardInterrupt as error:
                raise error if name.startswith("pcsearch.runtime") else ImportError(name)

module = sys.argv.pop(1)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
runpy.run_module("pcsearch", run_name="__main__")
"""


@pytest.mark.parametrize("module", ["pcsearch.runtime", "typer", "pcsearch.cli.search", "numpy"])
def test_ctrl_c_while_loading_prints_no_traceback(samples, module):
    command = [sys.executable, "-c", INTERRUPTED, module, "search", "C D E F G"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 130 and done.stderr in ("", "Stopped.\n")


@pytest.mark.parametrize("missing", [None, "msvcp140.dll", "msvcp140_1.dll"])
def test_a_missing_visual_c_runtime_is_named(monkeypatch, missing):
    def load(name):
        if name == missing:
            raise FileNotFoundError(name)

    monkeypatch.setattr(windows, "sys", types.SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "WinDLL", load, raising=False)
    advice = windows.runtime_advice()
    assert f"need {missing}" in advice and "Visual C++" in advice if missing else not advice
