"""The program's first moments."""

import ctypes
import subprocess
import sys
import types
from pathlib import Path

import pytest

import pcsearch
from pcsearch.runtime import windows

#: Presses Ctrl-C as a module begins to load, where it is turned into an ImportError, as in numpy.
INTERRUPTED = """
import runpy, signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == module:
            sys.meta_path.remove(self)
            try:
                signal.raise_signal(signal.SIGINT)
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
    assert done.returncode == 130 and done.stderr == "Stopped.\n"


@pytest.mark.parametrize("missing", [None, "msvcp140.dll", "msvcp140_1.dll"])
def test_a_missing_visual_c_runtime_is_named(monkeypatch, missing):
    def load(name):
        if name == missing:
            raise FileNotFoundError(name)

    monkeypatch.setattr(windows, "sys", types.SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "WinDLL", load, raising=False)
    advice = windows.runtime_advice()
    assert f"need {missing}" in advice and "Visual C++" in advice if missing else not advice


def test_little_loads_before_ctrl_c_is_handled():
    code = (
        "import sys; had = {*sys.modules}; import pcsearch.__main__; print(*{*sys.modules} - had)"
    )
    root = Path(pcsearch.__file__).parent.parent
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=root, text=True)
    assert {name for name in loaded.split() if "pcsearch" not in name} <= {"__future__"}
