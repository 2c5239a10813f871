"""Damage a store in random ways, and hold reading, writing, check, reindex and salvage to account.

    python -m tools.fuzz.store --seconds 600

Each case runs in a child, so that a signal or a hang is seen. Whatever the damage, a call gives
the right answer or a StoreError, and nothing that salvage vouches for is wrong.
"""

import argparse
import collections
import contextlib
import itertools
import random
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import pcsearch
from pcsearch.errors import StoreDamagedError, StoreError
from pcsearch.notes import Notes
from pcsearch.store import Store, prepare, upkeep
from pcsearch.store.pages import BRANCH, LEAF, Pages
from tools.support import forking

QUERY = "C D E F G A B C rank=sd"


def build(path: Path) -> dict:
    """A store with a past: pieces were replaced and removed. Returns all that each id has been."""
    generator, history = np.random.default_rng(0), collections.defaultdict(list)
    store = Store(path, create=True)
    for step in range(6):
        with store.write() as writer:
            for number, replacing in enumerate([None] * 12 + ([step] if step else [])):
                count = 900 if number % 4 == 0 else 30
                onsets = np.cumsum(generator.random(count))
                notes = Notes.of(generator.integers(40, 90, count), onsets)
                name = f"{step}-{number}"
                facts = f"/music/{name}.mid", {"title": name}, {"hash": name}
                piece = writer.add(prepare(notes), *facts, replacing=replacing)
                history[piece.id].append((piece, notes))
            writer.remove(12 * step + 9)
            writer.set_setting("folders", {"/music": None})
    return history


def contents(path: Path) -> dict:
    with pcsearch.Index(path) as index:
        return {piece.id: (piece, index.notes(piece.id)) for piece in index.pieces()}


def questions(ids: list[int]) -> list:
    def folders(index):
        return index.info()["folders"]

    return [
        len,
        folders,
        lambda index: list(index.pieces()),
        lambda index: list(index.pieces(after=30, limit=100)),
        lambda index: [(hit.id, hit.score) for hit in index.search(QUERY)],
        *(lambda index, n=n: (index.piece(n), index.notes(n)) for n in ids),
    ]


def damage(data: bytearray, pages: Pages, tree: list[int], dice: random.Random) -> str:
    """Most harm is aimed at the tree's pages, which are few."""
    size = pages.size
    page = dice.choice([dice.randrange(2), dice.randrange(len(pages)), *dice.choices(tree, k=4)])
    kind = dice.choice(["bit", "bit", "head", "head", "bytes", "zero", "copy", "cut", "cut"])
    head = dice.randrange(168 if page < 2 else 64)
    at = page * size + (
        head if kind == "head" or page < 2 else size - 1 - dice.randrange(size // 2)
    )
    if kind in ("bit", "head"):
        data[at] ^= 1 << dice.randrange(8)
    elif kind == "bytes":
        count = min(dice.choice([2, 8, 100, 20_000]), len(data) - at)
        data[at : at + count] = dice.randbytes(count)
    elif kind == "cut":
        at = dice.choice([at, page * size, len(data) - dice.randrange(1, 9 * size)])
        del data[at:]
    else:
        other = dice.choice(tree) * size
        data[page * size : (page + 1) * size] = (
            bytes(size) if kind == "zero" else data[other : other + size]
        )
    return f"{kind} at byte {at} (page {at // size})"


def examine(path: Path, asked: list, truth: dict, history: dict, slight: bool) -> None:
    signal.alarm(120)
    refused = False
    for question, answer in asked:
        try:
            with pcsearch.Index(path) as index:
                assert question(index) == answer, "a wrong answer"
        except StoreError:
            refused = True
    try:
        findings = upkeep.check(path, derive=False)
    except StoreError as error:  # the damage made it look foreign, or newer
        assert refused and not isinstance(error, StoreDamagedError)
        return
    assert not (findings.sound and refused), "check missed damage"
    if findings.remedy == "salvage":
        new = path.with_name("salvaged.pcs")
        try:
            outcome = upkeep.salvage(path, new)
        except StoreDamagedError:
            assert not slight and not new.exists()
            return
        saved = contents(new)
        for number, found in saved.items():
            allowed = history[number] if number in outcome.doubtful else [truth[number]]
            assert found in allowed, f"salvage made up piece {number}"
        assert outcome.pieces == len(saved)
        assert not slight or len(truth.keys() - saved.keys()) <= 2, "salvage lost sound pieces"
        assert upkeep.check(new, derive=False).sound
        with contextlib.suppress(StoreError), pcsearch.Index(path) as index:
            index.add_notes(Notes.of([60, 62]), title="new")
        return
    if findings.remedy == "reindex":
        upkeep.reindex(path)
    with pcsearch.Index(path) as index:
        assert all(question(index) == answer for question, answer in asked)
        added = index.add_notes(Notes.of([60, 62]), title="new")
    assert added.id > max(history), "an id was reused"
    assert upkeep.check(path, derive=False).sound


def run(scratch: Path, seed: int, seconds: float, cases: int | None) -> tuple[int, list[str]]:
    original, folder = scratch / "original.pcs", scratch / "case"
    history = build(original)
    truth = contents(original)
    with pcsearch.Index(original) as index:
        asked = [(question, question(index)) for question in questions(list(truth)[::9])]
    failures, done, deadline = [], 0, time.monotonic() + seconds
    with open(original / "data.mdb", "rb", buffering=0) as file:
        pages = Pages.of(file)
        tree = [n for n in range(2, len(pages)) if pages.heading(n).kind in (BRANCH, LEAF)]
        for case in itertools.islice(itertools.count(seed), cases):
            if cases is None and time.monotonic() > deadline:
                break
            data = bytearray((original / "data.mdb").read_bytes())
            what = damage(data, pages, tree, random.Random(case))
            path, slight = folder / "music.pcs", what.startswith(("bit", "head"))
            path.mkdir(parents=True)
            (path / "data.mdb").write_bytes(data)
            child = forking.start(lambda p=path, s=slight: examine(p, asked, truth, history, s))
            if code := forking.wait(child):
                failures.append(f"--seed {case} --cases 1: {what}: exit code {code}")
            shutil.rmtree(folder)
            done += 1
    return done, failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--cases", type=int, help="run this many, however long they take")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        done, failures = run(Path(scratch), options.seed, options.seconds, options.cases)
    print(*failures, f"{done} cases, {len(failures)} failures", sep="\n")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
