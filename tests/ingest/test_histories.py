"""Whatever becomes of its files, a store loses no note or field, gives none to other music, can
undo each change, and answers as one built afresh."""

import copy
import itertools
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from music_files import melody, write_midi

import pcsearch
from pcsearch.store import Bin, records, upkeep
from pcsearch.store.journal import last_change

NAMES = st.sampled_from(["a.mid", "b.mid", "x/a.mid", "x/d.mid", "y/a.mid"])
FOLDERS = st.sampled_from(["x", "y"])
THEME = melody(1000, 12)
QUERIES = ["", "rank=passage", "rank=melody", "y=2", "window=1.1 top=2", "y=2 candidates=2"]


def pitches_of(tune):
    """The first pitch tells the tunes apart."""
    return [20 + tune, *melody(tune, 20 + tune % 3 * 70), *THEME[tune % 4 :], *melody(tune + 200)]


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Path(tempfile.mkdtemp()).resolve()
        self.music = self.top / "music"
        self.music.mkdir()
        (self.music / "cover.jpg").touch()
        self.index = pcsearch.Index(self.top / "store", create=True)
        self.index.add(self.music)
        self.numbers, self.hidden, self.tunes = itertools.count(), [], {}
        self.shared = set()  # tunes that were copied which any id may hold
        self.given = {}  # the id of each tune that has a field named after it
        self.before = []  # for each change that can be undone, the pieces and `given`

    def pieces(self):
        return {
            piece.id: (piece.path, piece.metadata, self.index.notes(piece.id).pitch.tolist())
            for piece in self.index.pieces()
        }

    def last(self):
        with self.index.store.read() as snapshot:
            return last_change(snapshot).number

    def change(self, call, *arguments):
        before, last = copy.deepcopy((self.pieces(), self.given)), self.last()
        result = call(*arguments)
        if self.last() != last:
            self.before.append(before)
        return result

    def tune_in(self, path):
        return self.tunes[path.read_bytes()]

    @initialize()
    def some_files(self):
        for name in ("a.mid", "b.mid", "x/d.mid"):
            self.write(name, then_sync=False)
            self.label(name)

    @rule(name=NAMES, then_sync=st.booleans())
    def write(self, name, then_sync):
        tune = len(self.tunes)
        self.tunes[write_midi(self.music / name, pitches_of(tune)).read_bytes()] = tune
        if then_sync:
            self.sync()

    @rule(old=NAMES, new=NAMES)
    def move(self, old, new):
        if (self.music / old).exists():
            (self.music / new).parent.mkdir(exist_ok=True)
            (self.music / old).replace(self.music / new)

    @rule(pair=st.tuples(NAMES, NAMES) | st.tuples(FOLDERS, FOLDERS))
    def swap(self, pair):
        first, second = (self.music / name for name in pair)
        if first != second:
            for old, new in (
                (first, self.top / "held"),
                (second, first),
                (self.top / "held", second),
            ):
                if old.exists():
                    new.parent.mkdir(exist_ok=True)
                    old.rename(new)

    @rule(pair=st.tuples(NAMES, NAMES) | st.tuples(FOLDERS, FOLDERS))
    def copy(self, pair):
        old, new = (self.music / name for name in pair)
        for file in [] if old == new else old.glob("*") if old.is_dir() else [old] * old.exists():
            target = new / file.name if old.is_dir() else new
            target.parent.mkdir(exist_ok=True)
            self.shared.add(self.tune_in(shutil.copy(file, target)))

    @rule(name=NAMES | FOLDERS, then_sync=st.booleans())
    def hide(self, name, then_sync):
        if (self.music / name).exists():
            away = (self.music / name).rename(self.top / f"away{next(self.numbers)}")
            self.hidden.append((away, name))
            if then_sync:
                self.sync()

    @precondition(lambda self: self.hidden)
    @rule(other=st.none() | NAMES)
    def bring_back(self, other):
        away, name = self.hidden.pop()
        for file in away.glob("*") if away.is_dir() else [away]:
            target = (
                self.music / name / file.name if away.is_dir() else self.music / (other or name)
            )
            target.parent.mkdir(exist_ok=True)
            file.replace(target)
        self.sync()

    @rule(name=NAMES)
    def add(self, name):
        if (self.music / name).exists():
            assert not self.change(self.index.add, self.music / name).failed

    @rule(name=NAMES)
    def label(self, name):
        if (path := self.music / name).exists():
            self.add(name)
            (piece,) = (piece for piece in self.index.pieces() if piece.path == str(path))
            if (tune := self.tune_in(path)) not in self.given:
                self.change(self.index.edit, piece.id, {f"tune{tune}": "yes"})
                self.given[tune] = None if "inherited" in piece.source else piece.id

    @rule(name=NAMES)
    def remove(self, name):
        if (self.music / name).exists():
            self.add(name)
            self.change(self.index.remove, self.music / name)

    @precondition(lambda self: self.before)
    @rule()
    def undo(self):
        assert not self.index.undo().failed
        pieces, self.given = self.before.pop()
        assert self.pieces() == pieces

    @rule()
    def reopen(self):
        self.index.close()
        self.index = pcsearch.Index(self.top / "store")

    @rule()
    def sync(self):
        foreseen = self.index.sync(dry_run=True)
        report = self.change(self.index.sync)
        assert not report.failed and report == foreseen
        with self.index.store.read() as snapshot:
            removed = snapshot.setting("removed", {})
            live = [(piece, snapshot.notes(piece.id).pitch[0] - 20) for piece in snapshot.pieces()]
            binned = [
                (it.piece, records.record_to_notes(Bin(snapshot).contents(it)[0]).pitch[0] - 20)
                for it in Bin(snapshot)
            ]
        files = {str(path): self.tune_in(path) for path in self.music.rglob("*.mid")}
        assert {p.path: tune for p, tune in live} == {
            path: tune for path, tune in files.items() if path not in removed
        }
        assert len(live) == len({piece.path for piece, _ in live})
        for tune, piece_id in self.given.items():
            field = f"tune{tune}"
            assert any(field in p.metadata for p, its in live + binned if its == tune)
            ours = [piece for piece, its in live if its == tune]
            others = [piece for piece, its in live if its != tune and field in piece.metadata]
            # Only a file that was rewritten in place, with its music nowhere else, passes them on.
            assert all(field in piece.source["inherited"]["edits"] for piece in others)
            if ours and tune not in self.shared and piece_id:
                assert (ours[0].id, field in ours[0].metadata, others) == (piece_id, True, [])

    def teardown(self):
        try:
            self.sync()
            assert upkeep.check(self.index.path).sound
            with pcsearch.Index(self.top / "fresh", create=True) as fresh:
                fresh.add(*sorted(piece.path for piece in self.index.pieces()))
                assert answers(self.index) == answers(fresh)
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
TestHistories.settings = settings(max_examples=25, stateful_step_count=30)
