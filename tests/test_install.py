"""The lock file, and what pyproject.toml asks for on the platforms that we cannot run."""

import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tools import run
from tools.check.wheels import PLATFORMS, applying, declared, locked

PLACES = [(*about, python) for _, *about, pythons in PLATFORMS for python in pythons]


@pytest.mark.parametrize("place", PLACES, ids=str)
def test_the_lock_file_has_one_allowed_version_of_each_dependency(place):
    extras = tomllib.loads(run.PROJECT.read_text("utf-8"))["project"]["optional-dependencies"]
    pins = [(pin.name, *pin.specifier) for pin in applying(locked(), *place)]
    for needed in applying(declared() + extras["dev"], *place):
        found = [pin.version for name, pin in pins if name == canonicalize_name(needed.name)]
        assert len(found) == 1, f"{needed}: run `python tools/run.py lock`"
        assert found[0] in needed.specifier, f"{needed}: run `python tools/run.py lock`"


def test_the_lock_file_names_no_index_or_path():
    assert "/" not in "".join(locked())
    assert all(Requirement(line).specifier for line in locked())


@pytest.mark.parametrize(
    ("machine", "macos", "name", "last_wheel", "next_version"),
    [
        ("x86_64", 15, "numba", "0.62.1", "0.63.0"),
        ("x86_64", 15, "onnxruntime", "1.23.2", "1.24.1"),
        ("arm64", 13, "av", "15.1.0", "16.0.0"),
        ("arm64", 13, "onnxruntime", "1.23.2", "1.24.1"),
    ],
)
def test_old_macs_stop_at_the_last_wheel(machine, macos, name, last_wheel, next_version):
    def allowed(version, machine, macos):
        needed = applying(declared(), "Darwin", machine, macos, "3.12")
        return all(version in r.specifier for r in needed if r.name == name)

    assert allowed(last_wheel, machine, macos)
    assert not allowed(next_version, machine, macos)
    assert allowed(next_version, "arm64", 14)


def test_a_changed_lock_file_is_installed_afresh(tmp_path, monkeypatch):
    environment, lock, installs = tmp_path / "venv", tmp_path / "requirements.lock", []
    monkeypatch.setattr(run, "VENV", environment)
    monkeypatch.setattr(run, "PYTHON", run.program(environment))
    monkeypatch.setattr(run, "STAMP", environment / "installed.txt")
    monkeypatch.setattr(run, "LOCK", lock)
    monkeypatch.setattr(run, "pip_install", lambda *arguments: installs.append(arguments))
    lock.write_text("av==14.0.0")
    run.install(dev=True)
    (environment / "left over").touch()
    run.install(dev=False)
    assert len(installs) == 1 and lock.name in installs[0]
    lock.write_text("av==15.0.0")
    run.install(dev=True)
    assert len(installs) == 2 and not (environment / "left over").exists()
