"""An import's memory does not depend on the number of files, or on the size of the store."""

import contextlib
import os
import platform
import subprocess
import sys
import tracemalloc

import pytest
from music_files import write_midi

from pcsearch.ingest.pipeline import committing
from pcsearch.ingest.pipeline.backlog import Backlog
from pcsearch.ingest.pipeline.tasks import ReadTask

# Frees 16 MB beneath a block that stays, and prints the megabytes that this gave back.
FREEING = """
import mmap, sys
from pcsearch.ingest.pipeline import memory

def resident():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * mmap.PAGESIZE

bytearray(2**24)
blocks = [bytearray(2**22) for _ in range(5)]
before = resident()
del blocks[:4]
if sys.argv[1] == "trim":
    memory.trim()
print(round((before - resident()) / 2**20))
"""


def test_the_files_that_wait_take_no_memory():
    with contextlib.closing(Backlog()) as backlog:
        tracemalloc.start()
        for number in range(20_000):
            backlog.append(ReadTask(f"/music/{number}.mid"))
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert held < 500_000
        assert [task.path for task in backlog.of_notes()] == [
            f"/music/{n}.mid" for n in range(20_000)
        ]


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the settings are glibc's")
@pytest.mark.parametrize(("how", "megabytes"), [("plain", 0), ("trim", 16)])
def test_freed_memory_goes_back(how, megabytes):
    # Dask's tests leave a threshold of their own in the environment.
    environment = {name: value for name, value in os.environ.items() if "MALLOC_" not in name}
    printed = subprocess.check_output([sys.executable, "-c", FREEING, how], env=environment)
    assert megabytes - 2 <= int(printed) <= 1.5 * megabytes + 2  # imports left holes too


def test_the_pages_of_a_large_store_count_towards_a_batch(index, music, monkeypatch):
    def commits(folder, seeds):
        for seed in seeds:
            write_midi(music / folder / f"{seed}.mid", seed)
        sizes = []
        index.add(music / folder, progress=lambda *_: sizes.append(len(index)))
        return [more for more in map(int.__sub__, sizes[1:], sizes) if more]

    monkeypatch.setattr(committing, "CELLS", 24)
    assert commits("small", range(13)) == [6, 6]
    monkeypatch.setattr(committing, "_PIECES_A_PAGE", 1)
    assert commits("large", range(20, 27)) == [3, 3]
