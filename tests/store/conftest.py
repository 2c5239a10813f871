import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pcsearch.notes import Notes
from pcsearch.store import Store, prepare

ROOT = Path(__file__).parents[2]


def random_notes(seed, count=60):
    generator = np.random.default_rng(seed)
    return Notes.of(generator.integers(40, 90, count), np.cumsum(0.1 + generator.random(count)))


@pytest.fixture
def add():
    """`add(store, *seeds)` adds a piece for each seed in one commit, and returns their ids."""

    def add(store, *seeds, count=60):
        with store.write() as writer:
            return [
                writer.add(
                    prepare(random_notes(n, count)), f"/m/{n}", {"title": f"{n}"}, {"hash": f"h{n}"}
                ).id
                for n in seeds
            ]

    return add


@pytest.fixture
def store(tmp_path, add):
    """Pieces 1 to 12 but for 12, which was removed, and a setting."""
    store = Store(tmp_path / "music.pcs", create=True)
    add(store, *range(1, 11))
    add(store, 11, 12)
    with store.write() as writer:
        writer.remove(12)
        writer.set_setting("folders", {"/m": None})
    return store


@pytest.fixture
def python():
    """Run Python from the project's folder, and return what it printed."""

    def run(*arguments, **options):
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=400,
            cwd=ROOT,
            **options,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
