"""Kill writers at random moments, and fill the disk, while a reader checks its answers.

    python -m tools.fuzz.crashes --kills 500 --seed 1

After each kill the store must pass `check`, hold each piece wholly or not at all, keep what was
reported as done, and reach the right end when the same command is run again.
"""

import argparse
import collections
import contextlib
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pcsearch
from pcsearch.errors import StoreFullError
from pcsearch.ingest.pipeline import committing
from pcsearch.notes import Notes
from pcsearch.store import segments, upkeep
from tools.support import forking

SCALE = dict(zip("CDEFGAB", (60, 62, 64, 65, 67, 69, 71), strict=True))


def tune(title: str) -> list[str]:
    """A piece's notes follow from its title, so anyone can tell whether it is whole."""
    dice = random.Random(title)
    return dice.choices(list(SCALE), k=dice.choice([40, 200, 600]))


def held(index: pcsearch.Index) -> dict[str, tuple[int, str]]:
    """Each file's piece, as (id, title), from one state that is checked throughout."""
    with index.store.read() as snapshot:
        pieces = snapshot.pieces()
        assert sorted(index.store.corpus(snapshot).id) == [piece.id for piece in pieces]
        for piece in pieces:
            assert snapshot.notes(piece.id).pitch.tolist() == [SCALE[n] for n in tune(piece.title)]
    assert len({piece.path for piece in pieces}) == len(pieces), "a file was added twice"
    return {piece.path: (piece.id, piece.title) for piece in pieces}


def read_until(stop: Path, store: Path, parent: int) -> None:
    index, dice, seen, gone, answers = pcsearch.Index(store), random.Random(0), set(), set(), 0
    while not stop.exists() and os.getppid() == parent:
        now = dict(held(index).values())
        assert not gone & now.keys(), "a removed piece came back, or its id was reused"
        gone |= seen - now.keys()
        seen |= now.keys()
        if now:
            number, title = dice.choice(sorted(now.items()))
            hits = index.search(" ".join(tune(title)[:30]) + " rank=sd")
            assert not gone & {hit.id for hit in hits}, "a search found a removed piece"
            if (number, title) in held(index).values():
                assert (number, 30) in [(hit.id, hit.score) for hit in hits], "a piece was missed"
                answers += 1
        time.sleep(0.01)
    stop.write_text(str(answers))


class Trial:
    """A folder, its store, and what the store should hold: a title for each file."""

    def __init__(self, scratch: Path, seed: int) -> None:
        self.dice, self.music, self.serial = random.Random(seed), scratch / "music", 0
        self.music.mkdir()
        self.index = pcsearch.Index(scratch / "music.pcs", create=True)
        self.wanted: dict[str, str] = {}
        self.late = 0

    def write(self, path: str = "") -> str:
        self.serial += 1
        path, title = path or str(self.music / f"{self.serial}.abc"), f"Tune {self.serial}"
        Path(path).write_text(f"X:1\nT:{title}\nL:1/8\nK:C\n{' '.join(tune(title))}|\n")
        self.wanted[path] = title
        return path

    def plan(self, command: str) -> list[tuple[Callable[[], object], list[str]]]:
        """Change the folder. Returns the steps of the command, each with the files it settles."""
        index, some = self.index, self.dice.sample(sorted(self.wanted), len(self.wanted) // 3)
        if command == "add":
            return [(lambda: index.add(self.music), [self.write() for _ in range(8)])]
        if command == "merge":  # single adds, each of which merges segments
            return [(lambda p=p: index.add(p), [p]) for p in [self.write() for _ in range(4)]]
        if command == "reindex":
            return [(lambda: upkeep.reindex(index.path), [])]
        if command == "sync":
            for path in some[::2]:
                os.remove(path)
                del self.wanted[path]
            return [(index.sync, [*some[::2], *map(self.write, some[1::2]), self.write()])]
        for path in some:
            del self.wanted[path]
        return [(lambda: index.remove(*some) if held(index).keys() & some else None, some)]

    def round(self, command: str, delay: float | None) -> tuple[bool, float]:
        """Whether the command was cut off, and how long it ran."""
        before, steps = held(self.index), self.plan(command)
        receiver, sender = os.pipe()

        def work() -> None:
            for step, _ in steps:
                step()
                os.write(sender, b".")

        began, child = time.monotonic(), forking.start(work)
        os.close(sender)
        time.sleep(delay or 0)
        code = forking.wait(child) if delay is None else forking.kill(child)
        seconds = time.monotonic() - began
        with open(receiver, "rb") as pipe:
            reported = [path for _, paths in steps[: len(pipe.read())] for path in paths]
        assert code in (0, -9), f"{command} failed by itself, with exit code {code}"
        assert (findings := upkeep.check(self.index.path)).sound, findings
        # Killed just after its commit reached the disk, a writer has not told the readers yet.
        # The next writer does, so look both before and after that.
        early = held(self.index)
        with self.index.store.write():
            after = held(self.index)
        self.late += early != after
        for path in {*before, *after, *self.wanted}:
            old, *seen = (pieces.get(path, (None, None))[1] for pieces in (before, early, after))
            for new in seen:
                assert new == self.wanted.get(path) or (new == old and path not in reported), path
        assert command != "remove" or after.keys() in (before.keys(), self.wanted.keys())
        for step, _ in steps:
            step()
        final = held(self.index)
        assert {path: title for path, (_, title) in final.items()} == self.wanted
        for earlier in (before, after):
            assert all(final[p][0] == earlier[p][0] for p in final.keys() & earlier), "ids changed"
        for path in set(map(str, self.music.iterdir())) - self.wanted.keys():
            os.remove(path)
        return code != 0, seconds


@contextlib.contextmanager
def watched(store: Path, stop: Path) -> Iterator[None]:
    parent = os.getpid()
    reader = forking.start(lambda: read_until(stop, store, parent))
    try:
        yield
    finally:
        stop.touch()
        code = forking.wait(reader)
    assert code == 0, f"the reader ended with exit code {code}"
    print(f"The reader checked {stop.read_text()} answers.")


def kill_writers(scratch: Path, kills: int, seed: int) -> None:
    trial, commands = Trial(scratch, seed), ["add", "merge", "sync", "reindex", "remove"]
    trial.index.add(*(trial.write() for _ in range(6)))
    trial.index.search("C D E rank=sd")  # children inherit the loaded kernels
    counts: collections.Counter[str] = collections.Counter()
    with watched(trial.index.path, scratch / "stop"):
        seconds = {command: trial.round(command, None)[1] for command in commands}
        while counts.total() < kills:
            command = min(commands, key=lambda name: counts[name])
            if len(trial.wanted) > 40:
                trial.round("remove", None)
            delay = trial.dice.uniform(0, seconds[command])
            killed, _ = trial.round(command, delay)
            counts[command] += killed
            seconds[command] *= 1.1 if killed else 0.7  # so that kills reach a command's end
    print(f"{counts.total()} kills, and nothing lost: {dict(counts)}")
    print(f"{trial.late} of them fell between a commit and its announcement.")


@contextlib.contextmanager
def small_disk(folder: Path, mount: bool) -> Iterator[bool]:
    """Whether `folder` could be made a file system of 4 MB."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder]
    mount = mount and sys.platform == "linux" and bool(shutil.which("mount"))
    mounted = mount and subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", folder], check=True)


def fill_disk(scratch: Path, disk: Path, mounted: bool, seed: int) -> None:
    """Runs in a child, since it may limit the size of its own files."""
    trial, (soft, hard) = Trial(scratch, seed), resource.getrlimit(resource.RLIMIT_FSIZE)
    index = trial.index = pcsearch.Index(disk / "music.pcs", create=True)
    room = 2**19 + trial.dice.randrange(2**18)
    with watched(index.path, scratch / "stop"):
        if mounted:
            (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - room))
        else:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, hard))
        with contextlib.suppress(StoreFullError):
            while True:
                kept = held(index)
                index.add(trial.write())
        large = Notes.of([60 + trial.dice.randrange(24) for _ in range(100_000)])
        with contextlib.suppress(StoreFullError):
            index.add_notes(large, title="Too large")
        with contextlib.suppress(StoreFullError):
            upkeep.reindex(index.path)
        if mounted:
            with contextlib.suppress(StoreFullError):
                upkeep.backup(index.path, disk / "copy")
            assert not (disk / "copy").exists()
        assert kept and held(index) == kept
        assert upkeep.check(index.path).sound
        (disk / "ballast").unlink(missing_ok=True)
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
        index.add(trial.music)
        assert {path: title for path, (_, title) in held(index).items()} == trial.wanted
        assert upkeep.check(index.path).sound
    how = "a small file system" if mounted else "a limit on file size"
    print(f"A full disk ({how}) lost none of {len(kept)} pieces.", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-mount", action="store_true", help="limit file size instead")
    options = parser.parse_args()
    # Tiny segments make these small commands commit and merge as often as large ones do.
    segments.CELLS = committing.CELLS = 40
    with tempfile.TemporaryDirectory() as name:
        first, second = (Path(name).resolve() / part for part in ("kills", "full"))
        first.mkdir()
        second.mkdir()
        kill_writers(first, options.kills, options.seed)
        with small_disk(disk := second / "disk", not options.no_mount) as mounted:
            child = forking.start(lambda: fill_disk(second, disk, mounted, options.seed))
            return bool(forking.wait(child))


if __name__ == "__main__":
    sys.exit(main())
