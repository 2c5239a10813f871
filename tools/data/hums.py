"""Real hums, each aligned with its tune; and synthetic ones, made from typed tunes.

A synthetic hum borrows a real one's frames, note by note: its scoops, wavering, wrong pitches,
drift, breaths and tracking faults, and its errors of length. Only the pitches and the lengths that
were aimed at change.
"""

import dataclasses
import functools
import os
import pickle
from pathlib import Path

import numpy as np
import scipy.cluster.hierarchy

from pcsearch import Notes
from pcsearch.kernels import sung
from pcsearch.kernels.voices import voice_graph
from pcsearch.listening.clips import Signs
from pcsearch.listening.voice import track_to_notes
from pcsearch.notes import notes_to_chords
from pcsearch.notes.track import FRAME_SECONDS, Track
from pcsearch.query import Pattern, parse
from pcsearch.query.files import file_to_notes
from pcsearch.readers import read
from pcsearch.search.channels.sung.lattice import Lattice, notes_to_lattice
from pcsearch.search.channels.sung.paths import best_paths
from pcsearch.search.channels.sung.profiles import sung_profile
from tools.support.tasks import read_task

TASKS = ("hums", "hums-middle")
VOICES = 20  # groups of alike clips in each task, about as many as it has singers
FEWEST_NOTES = 7  # of a hum that lends its errors


@dataclasses.dataclass(frozen=True)
class Hum:
    """A task's line and its clip. `voice` numbers its group of alike clips."""

    task: str
    line: dict
    notes: Notes
    voice: int = 0


@functools.cache
def real_hums(data: Path) -> list[Hum]:
    """$PCSEARCH_HUMS may name a file that keeps them between runs."""
    kept = Path(os.environ.get("PCSEARCH_HUMS", ""))
    if kept.is_file():
        return pickle.loads(kept.read_bytes())
    hums = []
    for task in TASKS:
        lines = read_task(data, task)
        clips = [file_to_notes(data / parse(line["query"]).file) for line in lines]
        hums += map(Hum, [task] * len(lines), lines, clips, _voices(clips))
    if kept.name:
        kept.write_bytes(pickle.dumps(hums))
    return hums


def _voices(clips: list[Notes]) -> list[int]:
    """The data does not name singers, so clips are clustered by what stays the same for one singer
    at one microphone: height, level, the room's level, roughness and wobble."""

    def traits(notes: Notes) -> list[float]:
        if (track := notes.track) is None:
            return [np.nan] * 5
        signs, levels = Signs.of(track), np.percentile(track.level[track.level > 0], [5, 90])
        return [np.median(notes.pitch), *np.log([*levels, signs.noise + 1e-3, signs.wobble + 1e-3])]

    x = np.array([traits(notes) for notes in clips])
    x = np.nan_to_num((x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0))
    tree = scipy.cluster.hierarchy.linkage(x, "ward")
    return scipy.cluster.hierarchy.fcluster(tree, VOICES, "maxclust").tolist()


@dataclasses.dataclass(frozen=True)
class Alignment:
    """The cut at which each sung note starts, and the tune's notes there."""

    track: Track
    lattice: Lattice
    profile: np.ndarray
    cuts: np.ndarray
    tune: Notes


def align(data: Path, hum: Hum) -> Alignment | None:
    if (lattice := notes_to_lattice(hum.notes)) is None:
        return None
    tune = read(data / hum.line["relevant"][0])[0].notes
    graph, onset = voice_graph(tune, notes_to_chords(tune)), (tune.onset * 1000).astype(np.uint32)
    pieces = tuple(np.array([n]) for n in (graph.ctypes.data, onset.ctypes.data, len(tune), 0))
    found = best_paths(lattice, pieces, np.array([[0, 0, len(tune), 1]]), 1)
    if not len(found.rows) or len(cuts := np.flatnonzero(found.notes[0] >= 0)) < FEWEST_NOTES:
        return None
    profile = sung_profile(lattice)[0][sung.CLOSING :]
    return Alignment(hum.notes.track, lattice, profile, cuts, tune[found.notes[0, cuts]])


def as_sung(tune: Pattern, lender: Alignment) -> Notes:
    """The tune in the lender's range, at the lender's pace. A longer one than the lender sang
    takes the notes back again from the last, so that the key drifts with no jump."""
    starts = np.rint(lender.lattice.times[lender.cuts] / FRAME_SECONDS).astype(int)
    frames = np.diff(starts)
    stretch = frames / np.diff(lender.tune.onset).clip(0.03)
    lengths = np.nan_to_num(tune.gap / np.nanmedian(tune.gap), nan=2) * np.median(frames)
    aimed = tune.pitch + np.floor(np.median(lender.tune.pitch) - np.median(tune.pitch))
    lent = np.resize(np.r_[0 : len(frames), len(frames) - 2 : 0 : -1], len(tune))
    counts = np.clip(lengths * stretch[lent] / np.median(stretch), 4, 260).astype(int)
    taken = np.concatenate(
        [starts[k] + np.arange(n) * frames[k] // n for k, n in zip(lent, counts, strict=True)]
    )
    pitch = lender.track.pitch[taken] + np.repeat(aimed - lender.tune.pitch[lent], counts)
    track = Track.of(pitch.clip(0, 127), lender.track.noise[taken], lender.track.level[taken])
    return dataclasses.replace(track_to_notes(track), track=track)


@functools.cache
def _lenders(data: Path) -> list[Alignment]:
    return [found for hum in real_hums(data) if (found := align(data, hum))]


def synthetic_hums(data: Path, task: str, seed: int) -> list[Hum]:
    """Each typed tune of a task, sung with the errors of a real hum drawn at random."""
    lenders, rng = _lenders(data), np.random.default_rng(seed)
    return [
        Hum(task, line, as_sung(parse(line["query"]).pattern, lenders[rng.integers(len(lenders))]))
        for line in read_task(data, task)
    ]
