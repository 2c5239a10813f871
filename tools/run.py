"""Install what pcsearch needs into .venv, if it is not there yet, and run it.

    python tools/run.py demo          or any other pcsearch command
    python tools/run.py test [ARGS]   the tests; further arguments go to pytest
    python tools/run.py lint          ruff, mypy and import-linter

Only Python 3.11 or later is needed.
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / ("python.exe" if os.name == "nt" else "python"))
#: Says what was installed, from which pyproject.toml, and where the checkout then was.
STAMP = VENV / "installed.txt"

LINTERS = (
    [PYTHON, "-m", "ruff", "check", "."],
    [PYTHON, "-m", "ruff", "format", "--check", "."],
    [PYTHON, "-m", "mypy"],
    [str(PROGRAMS / "lint-imports")],
)


def install(dev):
    digest = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    wanted = {digest, "dev"} if dev else {digest}
    if os.path.exists(PYTHON) and STAMP.exists() and wanted <= set(STAMP.read_text().split()):
        return
    print(f"Installing pcsearch into {VENV}. This is done once.", file=sys.stderr, flush=True)
    if not os.path.exists(PYTHON):
        venv.create(VENV, clear=(VENV / "pyvenv.cfg").exists(), symlinks=os.name != "nt")
    if _quietly("pip", "--version") and _quietly("ensurepip"):
        sys.exit("This Python cannot install pip. On Debian or Ubuntu, install python3-venv.")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-e", ".[dev]" if dev else "."], cwd=ROOT, stdout=sys.stderr):
        sys.exit("Installing failed, for the reason above. The same command tries again.")
    STAMP.write_text(" ".join(sorted(wanted)))


def _quietly(*module):
    return subprocess.run([PYTHON, "-m", *module], capture_output=True).returncode


def hand_over(*module):
    """Run a module of the environment, which gets the signals and gives the exit code."""
    command = [PYTHON, "-m", *module]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("pcsearch needs Python 3.11 or later: https://www.python.org/downloads/")
    task = arguments[0] if arguments else ""
    if task in ("-h", "--help"):
        print(__doc__)
        return 0
    install(dev=task in ("test", "lint"))
    if task == "lint":
        return max([abs(subprocess.call(linter, cwd=ROOT)) for linter in LINTERS])
    if task == "test":
        os.chdir(ROOT)
        return hand_over("pytest", *arguments[1:])
    return hand_over("pcsearch", *arguments)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
