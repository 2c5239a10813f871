"""However a store came to hold its files, it answers as one built afresh from them."""

import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from music_files import melody, write_midi

import pcsearch

NAMES = st.sampled_from(["a.mid", "b.mid", "c.mid", "x/a.mid", "x/d.mid", "y/e.mid"])
THEME = melody(100, 30)
QUERIES = ["", "rank=passage", "rank=melody", "y=2", "window=1.1 top=2", "y=2 candidates=2"]


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp()).resolve()
        self.music = self.top / "music"
        self.music.mkdir()
        (self.music / "cover.jpg").touch()
        self.index = pcsearch.Index(self.top / "store", create=True)
        self.index.add(self.music)
        self.removed = set()

    @initialize()
    def some_files(self):
        for seed, name in enumerate(["a.mid", "b.mid", "x/d.mid"]):
            self.write(name, seed)
        self.sync()

    @rule(name=NAMES, seed=st.integers(0, 4))
    def write(self, name, seed):
        if name not in self.removed:
            pitches = melody(seed, 10 + 70 * seed) + THEME[seed : 30 - 3 * seed] + melody(seed + 9)
            write_midi(self.music / name, pitches)

    @rule(name=NAMES)
    def delete(self, name):
        if name not in self.removed:
            (self.music / name).unlink(missing_ok=True)

    @rule(old=NAMES, new=NAMES)
    def move(self, old, new):
        if (self.music / old).exists() and not self.removed & {old, new}:
            (self.music / new).parent.mkdir(exist_ok=True)
            (self.music / old).replace(self.music / new)

    @rule(name=NAMES)
    def add(self, name):
        if (self.music / name).exists():
            assert not self.index.add(self.music / name).failed
            self.removed.discard(name)

    @rule(name=NAMES)
    def remove(self, name):
        if (self.music / name).exists():
            self.add(name)
            self.index.remove(self.music / name)
            self.removed.add(name)

    @rule()
    def reopen(self):
        self.index.close()
        self.index = pcsearch.Index(self.top / "store")

    @rule()
    def sync(self):
        assert not self.index.sync().failed

    @rule()
    def compare(self):
        self.sync()
        files = set(self.music.rglob("*.mid")) - {self.music / name for name in self.removed}
        with pcsearch.Index(tempfile.mkdtemp(dir=self.top), create=True) as fresh:
            fresh.add(*sorted(files))
            assert {piece.path for piece in self.index.pieces()} == set(map(str, files))
            assert answers(self.index) == answers(fresh)

    def teardown(self):
        try:
            self.compare()
        finally:
            self.index.close()
            shutil.rmtree(self.top, ignore_errors=True)


def answers(index):
    notes = pcsearch.Notes.of(THEME)
    return {
        query: [
            (hit.path, hit.title, hit.score, hit.confidence, hit.shift, hit.matches)
            for hit in index.search(query, notes=notes)
        ]
        for query in QUERIES
    }


TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=12, stateful_step_count=20)
