"""The searches that the ranking is fitted on, each with its right answers."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pcsearch import Index
from pcsearch.query import Pattern, parse
from pcsearch.ranking import Job
from pcsearch.readers import read
from pcsearch.store import Store
from tools.data.rendered_tasks import tune_to_query, tunes_of
from tools.support.tasks import fold_of, read_rendered, read_task, short_name

THEMES = ["themes", "themes-rhythm", "themes-slips", "themes-12", "themes-8", "rendered-fit-theme"]
ENSEMBLE = ["ensemble-themes", "ensemble-themes-rhythm"]
NOISY = ["noisy tunes", "noisy tunes with rhythm"]
PASSAGES = ["scores", "rendered-fit-100", "rendered-fit", "excerpts"]
rng = np.random.default_rng(0)


@dataclasses.dataclass
class Case:
    task: str
    fold: int
    job: Job
    right: np.ndarray  # a mask of rows


def cases(stack: contextlib.ExitStack, data: Path, path: Path, tasks: list[str]) -> Iterator[Case]:
    store = Store(path)
    snapshot = stack.enter_context(store.read())
    corpus = store.corpus(snapshot)
    names = [short_name(snapshot.piece(piece_id).path) for piece_id in corpus.id]
    rows = {name: row for row, name in enumerate(names)}
    usable = np.array([name.split("/")[0] in ("giantmidi", "musicnet") for name in names])
    for_fitting = np.array([name.startswith("rendered-fit/") for name in names])
    for task in tasks:
        for case in read_task(data, task):
            query, right = parse(case["query"]), np.zeros(len(names), bool)
            allowed = usable | (for_fitting & task.startswith("rendered"))
            allowed[[rows[name] for name in case["ignore"] if name in rows]] = False
            right[[rows[name] for name in case["relevant"]]] = True
            pattern = query.pattern or Pattern.from_notes(read(data / query.file)[0].notes)
            yield Case(
                task, fold_of(case["id"]), Job(snapshot, corpus, query, pattern, allowed), right
            )


def fragments(themes: list[Case]) -> Iterator[Case]:
    """A few notes from anywhere in a theme, with loose rhythm or none, as people play them."""
    for case in themes:
        if case.task == "themes-rhythm" and len(case.job.string) >= 10:
            count = rng.integers(3 if rng.random() < 0.4 else 7, min(14, len(case.job.string)))
            first = rng.integers(len(case.job.string) - count) * (rng.random() < 0.6)
            job = case.job.part(np.arange(first, first + count))
            job.pattern.gap[:] *= rng.lognormal(0, 0.12, count) if rng.random() < 0.7 else np.nan
            yield dataclasses.replace(case, task="fragments", job=job)


def excerpts(every: list[Case]) -> Iterator[Case]:
    """Flattened notes from anywhere in a score, from a handful to some hundreds."""
    for case in every:
        for _ in range(12 * (case.task == "scores")):
            count = min(int(np.exp(rng.uniform(np.log(6), np.log(300)))), len(case.job.string) - 1)
            pitch = case.job.string[rng.integers(len(case.job.string) - count) :][:count]
            job = dataclasses.replace(case.job, pattern=typed(pitch))
            yield dataclasses.replace(case, task="excerpts", job=job)


def among_short_pieces(
    stack: contextlib.ExitStack, data: Path, every: list[Case]
) -> Iterator[Case]:
    """Searches in a store of folk tunes and of clips of a few seconds, as small stores often are.

    A score should find its clip, and a faulty piece of a tune its family. The rest find nothing.
    """
    scores = [case for case in every if case.task == "rendered-fit"]
    index = stack.enter_context(Index(stack.enter_context(TemporaryDirectory()), create=True))
    index.add(data / "folk")
    clips = []
    for case in scores:
        notes = case.job.snapshot.notes(case.job.corpus.id[case.right][0])
        clip = notes[rng.integers(max(1, len(notes) - 200)) :][: rng.integers(50, 300)]
        clips.append(index.add_notes(clip, title="clip").id)
    snapshot = stack.enter_context(index.store.read())
    corpus = index.store.corpus(snapshot)

    def moved(case: Case, right: list[int], pattern: Pattern, wrong_clips: bool = True) -> Case:
        allowed = np.isin(corpus.id, right) | wrong_clips | ~corpus.transcribed
        job = Job(snapshot, corpus, case.job.query, pattern, allowed)
        return dataclasses.replace(case, job=job, right=np.isin(corpus.id, right))

    for case, clip in zip(scores * 3, clips * 3, strict=True):
        yield moved(case, [clip], case.job.pattern)
    for case in every[::4]:
        if not case.task.startswith("rendered"):
            yield moved(case, [], case.job.pattern, wrong_clips=case.task in THEMES)
    ids = {short_name(piece.path): piece.id for piece in index.pieces()}
    for tune in read_task(data, "folk") * 2:
        family = [ids[name] for name in tune["ignore"] + tune["relevant"]]
        pitch = index.pitch_classes(family[0])[rng.integers(20) * rng.integers(2) :]
        pitch = pitch[: rng.integers(6, 30)].astype(np.int16)
        pitch = (pitch + rng.integers(-2, 3, len(pitch)) * (rng.random(len(pitch)) < 0.08)) % 12
        yield moved(every[0], family, typed(pitch))


def typed(pitch: np.ndarray) -> Pattern:
    count = len(pitch)
    return Pattern(pitch, np.zeros(count, bool), np.arange(count), np.full(count, np.nan))


def smaller(case: Case) -> Job:
    """The search in a random share of the collection, which often lacks the right pieces."""
    share = min(1, np.exp(rng.uniform(np.log(3), np.log(60_000))) / len(case.job.rows))
    allowed = case.job.allowed & (rng.random(len(case.right)) < share)
    allowed[case.right] = rng.random() < 0.6
    return dataclasses.replace(case.job, allowed=allowed)


def noisy_tunes(data: Path, every: list[Case], count: int) -> Iterator[Case]:
    """Tunes of each rendered recording, sought among those recordings. Half have their rhythm."""
    played = {case["file"]: case["notes"] for case in read_rendered(data, "fit")}
    for case in every:
        if case.task == "rendered-fit-theme":
            piece = case.job.snapshot.piece(case.job.corpus.id[case.right][0])
            notes = read(data / played[short_name(piece.path)])[0].notes
            for number, tune in enumerate(itertools.islice(tunes_of(notes, rng, 8, 32), count)):
                pattern = parse(tune_to_query(tune, rng, rhythm=number % 2)).pattern
                job = dataclasses.replace(case.job.noisy, pattern=pattern)
                yield dataclasses.replace(case, task=NOISY[number % 2], job=job)
