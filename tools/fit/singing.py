"""Fit the model of how people sing: the network, and then the cues of a whole path.

With `folds`, both are also fitted on half of the voices, and scored on the other half.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterator

import numpy as np

from pcsearch.query import Pattern, parse
from pcsearch.search.channels.sung import channel, recordings
from pcsearch.search.channels.sung.lattice import notes_to_lattice
from pcsearch.search.channels.sung.paths import CUE_NAMES
from pcsearch.search.weights import WEIGHTS
from tools.data.hums import Hum, align, real_hums, synthetic_hums
from tools.fit import cues, singing_network
from tools.fit.cases import Case, Collection
from tools.fit.optimiser import save_weights
from tools.support.tasks import fold_of

#: The tasks' tunes are written near the tempo at which they are sung, and users' files are not. So
#: half of the hums are taken as faster or slower, by a factor whose log has this deviation.
TEMPO_SPREAD = 0.5
#: Hums from the middle of a tune are few in the data, and each counts as this many.
MIDDLE_COPIES = 3
IN_RECORDINGS = ("band-tunes-rhythm", "song-tunes-rhythm")


def to_case(music: Collection, hum: Hum, task: str = "") -> Case:
    right, ignored = music.rows(hum.line["relevant"]), music.rows(hum.line["ignore"])
    fold, home = hum.voice or fold_of(hum.line["id"]), str(music.folder[right[0]])
    pattern = Pattern.from_notes(hum.notes)
    return Case(task or hum.task, fold, parse(""), pattern, home, right, ignored)


def real(music: Collection) -> list[Case]:
    return [to_case(music, hum) for hum in real_hums(music.data) if hum.notes.track]


def synthetic(music: Collection, task: str, seed: int) -> list[Case]:
    hums = synthetic_hums(music.data, task, seed)
    return [to_case(music, hum, f"{task}, sung") for hum in hums if len(hum.notes)]


def _opening(case: Case, seconds: float) -> Case:
    notes = case.pattern.notes
    pattern = Pattern.from_notes(notes[notes.onset <= notes.onset[0] + seconds])
    return dataclasses.replace(case, task="unfinished hums", pattern=pattern)


def hums(music: Collection, rng: np.random.Generator) -> Iterator[Case]:
    """For the odds. The page searches while one sings, so some are cut short; and people hum
    many tunes that they do not own."""
    whole = real(music)
    yield from whole * 2 + [case for case in whole if case.task == "hums-middle"] * 2
    for case in whole:
        yield dataclasses.replace(case, right=[], ignored=case.right + case.ignored)
    yield from (_opening(case, rng.uniform(1, 5)) for case in whole[::2])
    for task in ("themes-rhythm", *IN_RECORDINGS, *IN_RECORDINGS):
        yield from synthetic(music, task, int(rng.integers(2, 100)))


def paths_of(
    music: Collection, cases: list[Case], *, spread: float = 0, beside: int = 0
) -> cues.Found:
    """Each case's paths. Every `beside`th is searched with giantmidi in the store too."""
    rng, found = np.random.default_rng(0), []
    for number, case in enumerate(cases):
        wide = beside and number % beside == 0
        request = music.request(case, ["tunes", "folk", "giantmidi"] if wide else None)
        if lattice := notes_to_lattice(case.pattern.notes):
            slower = rng.normal(0, spread) * rng.integers(2)
            lattice = dataclasses.replace(lattice, length=lattice.length + slower)
            for paths, _ in channel.find_paths(request, lattice):
                leader = paths.rows[np.argsort(-channel.worth_of(paths, "sung"))[:1]]
                if wide or np.isin(leader, case.right).any():
                    break
            found.append((case, paths.rows, paths.cues))
    return found


def fit_cues(found: cues.Found) -> np.ndarray:
    found = [item for item in found if np.isin(item[1], item[0].right).any()]
    middle = [item for item in found if item[0].task == "hums-middle"]
    return cues.fit(found + middle * (MIDDLE_COPIES - 1))


def reciprocal_rank(case: Case, rows: np.ndarray, worth: np.ndarray) -> float:
    total = np.bincount(rows, np.exp(worth - worth.max(initial=0)), max(case.right) + 1)
    return float(total[case.right].any() and 1 / (total >= total[case.right].max()).sum())


def save_cues(name: str, found: cues.Found) -> None:
    weights = zip(CUE_NAMES, fit_cues(found).round(3).tolist(), strict=True)
    tasks = Counter(case.task for case, _, _ in found)
    save_weights(name, "cues", {cue: weight for cue, weight in weights if weight}, tasks)


def train_recordings(music: Collection, *, every: int = 1, folds: bool = False) -> None:
    """The cues of `sung_heard`, on synthetic hums. `folds` are by work."""
    found, ranks = [], {}
    for case in [case for task in IN_RECORDINGS for case in synthetic(music, task, 0)][::every]:
        if lattice := notes_to_lattice(case.pattern.notes):
            *_, (paths, _) = recordings.find_paths(music.request(case), lattice)
            found.append((case, paths.rows, paths.cues))
    save_cues("sung_heard", found)
    for half in (0, 1) if folds else ():
        weights = fit_cues([item for item in found if item[0].fold % 2 != half])
        for case, rows, own in (item for item in found if item[0].fold % 2 == half):
            ranks.setdefault(case.task, []).append(reciprocal_rank(case, rows, own @ weights) == 1)
    for task, own in ranks.items():
        print(f"{task}: first {np.mean(own):.3f}, on works not fitted on")


def train(music: Collection, *, every: int = 1, folds: bool = False) -> None:
    aligned = [(hum, found) for hum in real_hums(music.data) if (found := align(music.data, hum))]
    tasks = Counter(hum.task for hum, _ in aligned)
    save_weights("sung", "network", network := singing_network.fit(aligned), tasks)
    cases = real(music)
    made = synthetic(music, "themes-rhythm", 0)
    found = paths_of(music, cases, spread=TEMPO_SPREAD, beside=4) + paths_of(music, made[::every])
    save_cues("sung", found)

    ranks: dict[str, list[float]] = {}
    for half in (0, 1) if folds else ():
        others = [pair for pair in aligned if pair[0].voice % 2 != half]
        WEIGHTS["sung"]["network"] = singing_network.fit(others)
        weights = fit_cues([item for item in found if item[0].fold % 2 != half])
        for case, rows, own in paths_of(music, [case for case in cases if case.fold % 2 == half]):
            ranks.setdefault(case.task, []).append(reciprocal_rank(case, rows, own @ weights))
    WEIGHTS["sung"]["network"] = network
    for task, own in ranks.items():
        count = sum(hum.task == task for hum in real_hums(music.data))
        print(f"{task}: MAP {sum(own) / count:.3f} among the tunes, on voices not fitted on")
