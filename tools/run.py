"""Install what pcsearch needs into .venv, if it is not there yet, and run it.

    python tools/run.py demo              or any other pcsearch command
    python tools/run.py test [ARGS]       the tests; further arguments go to pytest
    python tools/run.py lint              ruff, mypy and import-linter
    python tools/run.py lock [--upgrade]  write requirements.lock, whose versions those three use
    python tools/run.py versions [--python 3.14] [--only oldest|newest] [ARGS]
                                          the tests, with the oldest and then the newest versions
                                          that pyproject.toml allows

Only Python 3.11 or later is needed.
"""

import sys

if __name__ == "__main__":  # before the other imports, so that Ctrl-C is quiet from the start
    sys.excepthook = lambda kind, *rest: (
        kind is KeyboardInterrupt or sys.__excepthook__(kind, *rest)
    )

import argparse
import hashlib
import os
import platform
import shutil
import signal
import subprocess
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT, LOCK, VENV = ROOT / "pyproject.toml", ROOT / "requirements.lock", ROOT / ".venv"
#: Says what was installed, from which versions, and where the checkout then was.
STAMP = VENV / "installed.txt"
#: The extras that users install and the tests cover.
EXTRAS = ("--extra=cluster", "--extra=parquet", "--extra=evaluate")
#: uv would lock the versions that pyproject.toml keeps for old Macs on every platform.
BEYOND_OLD_MACS = """
av>=16; platform_machine != 'arm64' or 'Darwin Kernel Version 22.' not in platform_version
cryptography>=49; sys_platform != 'darwin' or platform_machine != 'x86_64'
numba>=0.63; sys_platform != 'darwin' or platform_machine != 'x86_64'
numpy>=2.4; sys_platform != 'darwin' or platform_machine != 'x86_64'
onnxruntime>=1.24; (sys_platform != 'darwin' or platform_machine != 'x86_64') \
and (platform_machine != 'arm64' or 'Darwin Kernel Version 22.' not in platform_version)
"""


def program(environment, name="python"):
    return str(environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}"))


PYTHON = program(VENV)
LINTERS = (
    [PYTHON, "-m", "ruff", "check", "."],
    [PYTHON, "-m", "ruff", "format", "--check", "."],
    [PYTHON, "-m", "mypy"],
    [program(VENV, "lint-imports")],
)


def install(dev):
    digest = hashlib.sha256(os.fsencode(ROOT) + PROJECT.read_bytes() + LOCK.read_bytes())
    wanted = {digest.hexdigest(), "dev"} if dev else {digest.hexdigest()}
    present = set(STAMP.read_text().split()) if STAMP.exists() else set()
    if os.path.exists(PYTHON) and wanted <= present:
        return
    if sys.platform == "darwin" and sys.version_info >= (3, 14):
        release, _, machine = platform.mac_ver()
        if machine == "x86_64" or release.startswith("13."):
            sys.exit("On an Intel Mac or macOS 13, pcsearch needs Python 3.11, 3.12 or 3.13.")
    print(f"Installing pcsearch into {VENV}. This is done once.", file=sys.stderr, flush=True)
    # Starting afresh shows a dependency that is no longer declared. An environment that this
    # script did not fill, or is running in, is only added to.
    outdated = present and digest.hexdigest() not in present and Path(sys.prefix).resolve() != VENV
    if outdated or not os.path.exists(PYTHON):
        venv.create(VENV, clear=(VENV / "pyvenv.cfg").exists(), symlinks=os.name != "nt")
    pip_install(PYTHON, "--constraint", LOCK.name, "--editable", ".[dev]" if dev else ".")
    STAMP.write_text(" ".join(sorted(wanted)))


def pip_install(python, *arguments):
    def fails(*module):
        return subprocess.run([python, "-m", *module], capture_output=True).returncode

    if fails("pip", "--version") and fails("ensurepip"):
        sys.exit("This Python cannot install pip. On Debian or Ubuntu, install python3-venv.")
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, *arguments], cwd=ROOT, stdout=sys.stderr):
        sys.exit("Installing failed, for the reason above. The same command tries again.")


def find_uv(scratch):
    """A function that runs uv, which unlike pip resolves for every platform, and to the oldest."""
    path = shutil.which("uv")
    if path is None:
        venv.create(scratch / "uv", symlinks=os.name != "nt")
        pip_install(program(scratch / "uv"), "uv")
        path = program(scratch / "uv", "uv")

    def uv(*arguments):
        environment = {"UV_SYSTEM_CERTS": "1"} | os.environ
        if code := subprocess.call([path, "--quiet", *arguments], cwd=ROOT, env=environment):
            sys.exit(code)

    return uv


def lock(scratch, arguments):
    """Versions that are locked already stay, unless `--upgrade` is among uv's arguments."""
    (scratch / "floors.txt").write_text(BEYOND_OLD_MACS)
    find_uv(scratch)(
        *("pip", "compile", PROJECT.name, *EXTRAS, "--extra=dev", "--output-file", LOCK.name),
        *("--universal", "--python-version=3.11", "--constraint", scratch / "floors.txt"),
        *("--no-annotate", "--custom-compile-command=python tools/run.py lock", *arguments),
    )
    return 0


def versions(scratch, arguments):
    """Test in new environments. The tools of the tests are the newest that fit, in both."""
    parser = argparse.ArgumentParser("python tools/run.py versions", allow_abbrev=False)
    parser.add_argument("--python", default=sys.executable, help="a version, or a program")
    parser.add_argument("--only", choices=("oldest", "newest"))
    options, for_pytest = parser.parse_known_args(arguments)
    uv, codes = find_uv(scratch), {}
    for age in [options.only] if options.only else ["oldest", "newest"]:
        python, pins = program(scratch / age), scratch / f"{age}.txt"
        uv("venv", "--python", options.python, scratch / age)
        uv(
            *("pip", "compile", PROJECT.name, *EXTRAS, "--python", python, "--output-file", pins),
            *("--resolution", "lowest-direct" if age == "oldest" else "highest"),
            *("--only-binary=:all:", "--no-annotate", "--no-header"),
        )
        print(f"The {age} versions:", *pins.read_text().split(), flush=True)
        uv("pip", "install", "--python", python, "--requirement", pins, "--editable", ".[dev]")
        # Kernels that another numba compiled would take the place of those of .venv.
        environment = os.environ | {"NUMBA_CACHE_DIR": str(scratch / age / "kernels")}
        tests = [python, "-m", "pytest", *for_pytest]
        codes[age] = subprocess.call(tests, cwd=ROOT, env=environment)
    for age, code in codes.items():
        print(f"The {age} versions {'FAILED' if code else 'passed'}.")
    return max(map(abs, codes.values()))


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
    if task in ("lock", "versions"):
        with tempfile.TemporaryDirectory(prefix="pcsearch-") as scratch:
            return (lock if task == "lock" else versions)(Path(scratch), arguments[1:])
    install(dev=task in ("test", "lint"))
    if task == "lint":
        return max([abs(subprocess.call(linter, cwd=ROOT)) for linter in LINTERS])
    if task == "test":
        os.chdir(ROOT)
        return hand_over("pytest", *arguments[1:])
    return hand_over("pcsearch", *arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
