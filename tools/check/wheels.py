"""Check that nothing has to be compiled on the platforms that we cannot run. It needs uv.

    python -m tools.check.wheels

For each platform it takes the versions that `pip install .` would choose, source archives
included, and those of the lock file, and asks the index for a wheel of each.
"""

import os
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement

from tools.run import LOCK, PROJECT

EVERY, BEFORE_3_14 = ("3.11", "3.14"), ("3.11", "3.13")
#: uv's name, `platform.system()`, `platform.machine()`, the version of macOS, and Pythons.
PLATFORMS = (
    ("x86_64-apple-darwin", "Darwin", "x86_64", 13, BEFORE_3_14),
    ("x86_64-apple-darwin", "Darwin", "x86_64", 15, BEFORE_3_14),
    ("aarch64-apple-darwin", "Darwin", "arm64", 13, BEFORE_3_14),
    ("aarch64-apple-darwin", "Darwin", "arm64", 14, EVERY),
    ("x86_64-pc-windows-msvc", "Windows", "AMD64", 0, EVERY),
    ("x86_64-manylinux_2_28", "Linux", "x86_64", 0, EVERY),
    ("aarch64-manylinux_2_28", "Linux", "aarch64", 0, EVERY),
)


def declared():
    return tomllib.loads(PROJECT.read_text("utf-8"))["project"]["dependencies"]


def locked():
    return [line for line in LOCK.read_text("utf-8").splitlines() if not line.startswith("#")]


def applying(lines, system, machine, macos, python):
    """The requirements that hold on a platform. uv alone would leave `platform_version` empty."""
    environment = {
        "os_name": "nt" if system == "Windows" else "posix",
        "sys_platform": "win32" if system == "Windows" else system.lower(),
        "platform_system": system,
        "platform_machine": machine,
        "platform_version": f"Darwin Kernel Version {macos + 9}.6.0" if macos else "",
        "python_version": python,
        "python_full_version": f"{python}.1",
    }
    found = map(Requirement, lines)
    return [r for r in found if r.marker is None or r.marker.evaluate(environment)]


def resolve(requirements, target, macos, python, *options):
    command = ["uv", "pip", "compile", "-", "--quiet", "--no-annotate", "--no-header", *options]
    return subprocess.run(
        [*command, "--python-platform", target, "--python-version", python],
        input="\n".join(f"{r.name}{r.specifier}" for r in requirements),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{macos or 13}.0"},
        capture_output=True,
        text=True,
    )


def main():
    failed = False
    for target, system, machine, macos, pythons in PLATFORMS:
        for python in pythons:
            here, there = (system, machine, macos, python), (target, macos, python)
            newest = resolve(applying(declared(), *here), *there)
            for name, lines in (("pip install", newest.stdout.split()), ("lock", locked())):
                wheels = resolve(applying(lines, *here), *there, "--no-deps", "--only-binary=:all:")
                fault = wheels.stderr if lines else newest.stderr
                print(target, f"macOS {macos}" if macos else "", python, name, fault or "ok")
                failed |= bool(fault)
    return failed


if __name__ == "__main__":
    sys.exit(main())
