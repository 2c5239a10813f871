"""The searches that the ranking is fitted on, each with its right answers."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pcsearch import Notes
from pcsearch.notes.lines import top_line
from pcsearch.query import Pattern, Query, parse
from pcsearch.query.files import file_to_notes
from pcsearch.readers import read
from pcsearch.search.channels.melody import MELODY
from pcsearch.search.request import Request
from pcsearch.store import Snapshot, Store
from tools.data.rendered_tasks import tune_to_query, tunes_of
from tools.support.tasks import fold_of, read_rendered, read_task, short_name

THEMES = ["themes", "themes-rhythm", "themes-slips", "themes-12", "themes-8"]
ENSEMBLE = ["ensemble-themes", "ensemble-themes-rhythm"]
REAL = ["band-scores", "band-tunes", "band-tunes-rhythm", "song-tunes", "song-tunes-rhythm"]
RENDERED = ["rendered-fit", "rendered-fit-100", "rendered-fit-theme"]
AS_SET = ", as set"
#: For the folder of a task's right answers, the folders that it is searched in, and then those that
#: may stand beside them because they hold other music.
SETTINGS = {
    "giantmidi": (["giantmidi"], ["folk", "bands", "songs"]),
    "musicnet": (["musicnet"], ["folk", "bands", "songs"]),
    "rendered-fit": (["rendered-fit"], ["giantmidi", "folk", "bands"]),
    "folk": (["folk"], ["giantmidi", "bands", "rendered-fit"]),
    "bands": (["bands", "songs"], ["giantmidi", "folk", "rendered-fit"]),
    "songs": (["bands", "songs"], ["giantmidi", "folk", "rendered-fit"]),
    "tunes": (["tunes", "folk"], ["giantmidi", "bands"]),
}


@dataclasses.dataclass(frozen=True)
class Case:
    """`right` and `ignored` are rows. `home` is a key of SETTINGS."""

    task: str
    fold: int
    query: Query
    pattern: Pattern
    home: str
    right: list[int]
    ignored: list[int]


class Collection:
    """One store with all the music. Each search sees a part of it, as if that were the store."""

    def __init__(self, data: Path, store: Store, snapshot: Snapshot) -> None:
        self.data, self.snapshot, self.corpus = data, snapshot, store.corpus(snapshot)
        names = [short_name(snapshot.piece(piece_id).path) for piece_id in self.corpus.id]
        self.row = {name: row for row, name in enumerate(names)}
        self.folder = np.array([name.split("/")[0] for name in names])
        # Real recordings that no task names are kept for measuring.
        named = {
            name for task in REAL for case in read_task(data, task) for name in case["relevant"]
        }
        self.folder[np.isin(self.folder, ["bands", "songs"]) & ~np.isin(names, list(named))] = ""
        self._masks = {name: self.folder == name for name in np.unique(self.folder)}

    def rows(self, names: list[str]) -> list[int]:
        return [self.row[name] for name in names if name in self.row]

    def cases(self, *tasks: str) -> Iterator[Case]:
        """Those whose right answers are in the store."""
        for task in tasks:
            lines = read_task(self.data, task) if self.has(task) else []
            for line in lines:
                if right := self.rows(line["relevant"]):
                    query = parse(line["query"])
                    pattern = query.pattern or Pattern.from_notes(
                        file_to_notes(self.data / query.file)
                    )
                    home, ignored = str(self.folder[right[0]]), self.rows(line["ignore"])
                    yield Case(task, fold_of(line["id"]), query, pattern, home, right, ignored)

    def has(self, task: str) -> bool:
        return (self.data / "tasks" / f"{task}.jsonl").exists()

    def request(self, case: Case, folders: list[str] | None = None) -> Request:
        """The search among some folders, by default its own."""
        allowed = np.zeros(len(self.corpus), bool)
        for name in SETTINGS[case.home][0] if folders is None else folders:
            allowed |= self._masks.get(name, False)
        allowed[case.ignored] = False
        return Request(self.snapshot, self.corpus, case.query, case.pattern, allowed)

    def drawn(self, case: Case, rng: np.random.Generator) -> Request:
        """The search in a store of any size and mix, which often lacks the right pieces."""
        if case.task.endswith(AS_SET):
            return self.request(case)
        own, others = SETTINGS[case.home]
        if case.home == "rendered-fit" and case.pattern.notes is not None:
            others = others[1:]  # pianists play many of these scores, and not all are labelled
        elsewhere = rng.random() < 0.15
        beside = [name for name in others if rng.random() < 0.4]
        request = self.request(case, [str(rng.choice(others))] if elsewhere else own + beside)
        count = np.exp(rng.uniform(0, np.log(len(request.rows) + 1) * 1.8))
        allowed = np.zeros_like(request.allowed)
        allowed[rng.permutation(request.rows)[: int(count)]] = True
        if not elsewhere:
            allowed[case.right] = rng.random() < 0.65
        return dataclasses.replace(request, allowed=allowed)


def typed(case: Case, task: str, text: str) -> Case:
    return dataclasses.replace(case, task=task, query=(query := parse(text)), pattern=query.pattern)


def line_to_query(tune: Notes, rng: np.random.Generator, slips: float) -> str:
    """As a person might type it: with its rhythm half of the time, and some notes wrong."""
    pitch = tune.pitch + rng.integers(-2, 3, len(tune)) * (rng.random(len(tune)) < slips)
    return tune_to_query(Notes.of(pitch, tune.onset), rng, rhythm=rng.random() < 0.4)


def fragments(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """A few notes from anywhere in a theme, with loose rhythm or none, as people play them."""
    for case in music.cases("themes-rhythm", "band-tunes-rhythm"):
        if (m := len(case.pattern)) >= 10:
            count = rng.integers(3 if rng.random() < 0.4 else 7, min(14, m))
            first = rng.integers(m - count) * (rng.random() < 0.6)
            pattern = music.request(case).part(np.arange(first, first + count)).pattern
            pattern.gap[:] *= rng.lognormal(0, 0.12, count) if rng.random() < 0.7 else np.nan
            yield dataclasses.replace(case, task="fragments", pattern=pattern)


def excerpts(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """Flattened notes from anywhere in a score, from a handful to some hundreds."""
    for case in [*music.cases("scores")] * 8:
        count = min(int(np.exp(rng.uniform(np.log(6), np.log(300)))), len(case.pattern) - 1)
        pitch = case.pattern.pitch[rng.integers(len(case.pattern) - count) :][:count]
        yield typed(case, "excerpts", tune_to_query(Notes.of(pitch), rng, rhythm=False))


def folk_tunes(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """A faulty part of a folk tune, or all of it, which should find its family."""
    for case in [*music.cases("folk")] * 2:
        tune = case.pattern.notes[rng.integers(20) * rng.integers(2) :][: rng.integers(6, 60)]
        if len(tune) > 5:
            case = dataclasses.replace(case, right=case.right + case.ignored, ignored=[])
            yield typed(case, "parts of folk tunes", line_to_query(tune, rng, 0.06))


def _is_played(music: Collection, tune: Notes, rng: np.random.Generator) -> bool:
    """Whether a pianist plays it after all: 22 notes of it fit one piece far above chance."""
    for first in range(0, max(1, min(len(tune) - 21, 60)), 12):
        query = parse(tune_to_query(tune[first : first + 22], rng, rhythm=False))
        case = Case("", 0, query, query.pattern, "giantmidi", [], [])
        found = next(MELODY.rounds(music.request(case)))
        if (found.scores - found.chance)[found.features["slips"] < 0.1].max(initial=0) > 11:
            return True
    return False


def popular_tunes(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """Tunes that are in none of the stores. Those of the task `absent` are kept for measuring."""
    kept = {line["id"].split("-")[0] for line in read_task(music.data, "absent")}
    named = {
        name
        for task in ("hums", "hums-middle")
        for line in read_task(music.data, task)
        for name in line["relevant"]
    }
    homes = itertools.cycle(
        ["giantmidi", "folk", "bands", "giantmidi", "folk", "musicnet", "rendered-fit"]
    )
    for name in sorted(name for name in named if Path(name).stem not in kept):
        notes = read(music.data / name)[0].notes
        notes = notes[top_line(notes)]
        if _is_played(music, notes, rng):
            continue
        for count in np.exp(rng.uniform(np.log(6), np.log(50), 40)).astype(int):
            tune = notes[rng.integers(max(1, len(notes) - count)) :][:count]
            query = parse(line_to_query(tune, rng, 0))
            yield Case("popular tunes", fold_of(name), query, query.pattern, next(homes), [], [])


def noisy_tunes(music: Collection, rng: np.random.Generator, count: int = 6) -> Iterator[Case]:
    """Tunes of each rendered recording. Half have their rhythm."""
    cases = list(music.cases("rendered-fit-theme"))
    played = (
        {music.row.get(c["file"]): c["notes"] for c in read_rendered(music.data, "fit")}
        if cases
        else {}
    )
    for case in cases:
        notes = read(music.data / played[case.right[0]])[0].notes
        for number, tune in enumerate(itertools.islice(tunes_of(notes, rng, 8, 32), count)):
            task = "rendered tunes" + " with rhythm" * (number % 2)
            yield typed(case, task, tune_to_query(tune, rng, rhythm=number % 2))


def clips(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """Some seconds of a transcription, which should find another recording of the same music."""
    for case in [*music.cases("band-scores", "rendered-fit")] * 2:
        copies = [row for row in case.right + case.ignored if music.folder[row] in SETTINGS]
        notes = music.snapshot.notes(music.corpus.id[copies[0]])
        clip = notes[rng.integers(max(1, len(notes) - 200)) :][: rng.integers(40, 400)]
        home = str(music.folder[copies[-1]])
        pattern = Pattern.from_notes(clip)
        yield Case("clips", case.fold, case.query, pattern, home, copies[1:], copies[:1])


def tasks(music: Collection, _: np.random.Generator) -> Iterator[Case]:
    yield from music.cases(*THEMES, *ENSEMBLE, *RENDERED, "scores", "folk", *REAL, *REAL)


def tasks_as_set(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """Each in all of its own folders, with its right answers there."""
    for case in music.cases(*THEMES, *ENSEMBLE, "scores-20-middle", "scores-50-middle", "folk"):
        yield dataclasses.replace(case, task=case.task + AS_SET)
    for case in excerpts(music, rng):
        if 12 <= len(case.pattern) <= 60:
            yield dataclasses.replace(case, task=case.task + AS_SET)


#: What the odds are fitted on.
SOURCES = [tasks, tasks_as_set, fragments, excerpts, folk_tunes, popular_tunes, noisy_tunes, clips]
