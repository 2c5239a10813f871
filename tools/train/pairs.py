"""Label the real recordings that our tasks name, from their scores."""

from __future__ import annotations

from pathlib import Path

import numba
import numpy as np

from pcsearch.listening import melody, planes
from pcsearch.listening.activations import LOWEST_PITCH
from pcsearch.notes import Notes
from pcsearch.notes.lines import top_line
from pcsearch.readers import read
from tools.support.tasks import read_task
from tools.train.cache import hear
from tools.train.examples import REST, UNKNOWN, Example, tune_to_labels

#: The charge for moving on by 0, 1, 2 or 3 frames of the score, in one of the recording.
_STEPS = np.array([0.22, 0, 0.22, 0.5])
_COARSE = 5
#: A stretch is taken as aligned if its likeness adds up to this.
_SURE = 45


@numba.njit(fastmath=True)
def _best_path(likeness: np.ndarray, free: np.ndarray) -> tuple[float, np.ndarray]:
    """The best local alignment in the `free` frames: its worth, and each one's in the score."""
    table = np.zeros((likeness.shape[0] + 1, likeness.shape[1] + 3), np.float32)
    for t in np.flatnonzero(free):
        for s in range(likeness.shape[1]):
            way = max(table[t, s + 3] - _STEPS[0], table[t, s + 2], table[t, s + 1] - _STEPS[2])
            table[t + 1, s + 3] = max(0, likeness[t, s] + max(way, table[t, s] - _STEPS[3]))
    path = np.full(len(likeness), -1)
    t, s = divmod(table.argmax(), table.shape[1])
    while table[t, s] > 0:
        path[t - 1] = s - 3
        t, s = t - 1, s - (table[t - 1, s - 3 : s + 1][::-1] - _STEPS).argmax()
    return table.max(), path


def _fold(by_pitch: np.ndarray) -> np.ndarray:
    below = LOWEST_PITCH % 12
    wide = np.pad(by_pitch, [(0, 0), (below, -(below + by_pitch.shape[1]) % 12)])
    return wide.reshape(len(wide), -1, 12).sum(axis=1)


def _centred(chroma: np.ndarray) -> np.ndarray:
    chroma = chroma - chroma.mean(axis=1, keepdims=True)
    return chroma / (np.linalg.norm(chroma, axis=1, keepdims=True) + 0.05)


def _score_frames(notes: Notes, tune: Notes, seconds: float) -> tuple[np.ndarray, ...]:
    """What is compared in each frame of a score; and its labels."""
    count = int(notes.seconds / seconds) + 2
    chroma = np.zeros((count, 12))
    first, last = np.rint([notes.onset / seconds, (notes.onset + notes.duration) / seconds])
    for pitch, start, stop in zip(notes.pitch, first.astype(int), last.astype(int), strict=True):
        chroma[start : stop + 1, pitch % 12] += 1
    pitch, starts = tune_to_labels(np.c_[tune.onset, tune.duration, tune.pitch], seconds, count)
    held = (pitch[:, None] % 12 == np.arange(12)) & (pitch[:, None] >= 0)
    views = [_centred(np.sqrt(chroma) + 0.5 * held), held, held * starts[:, None]]
    return np.stack(views, axis=1).astype(np.float32), pitch, starts


def _likeness(heard: np.ndarray, score: np.ndarray, shift: int) -> np.ndarray:
    turned = np.roll(score, shift, axis=2)
    return heard.reshape(len(heard), -1) @ turned.reshape(len(score), -1).T - np.float32(0.45)


def align(notes: Notes, tune: Notes, shown: np.ndarray, weights: dict) -> tuple[np.ndarray, ...]:
    """A recording's labels, by its harmony and by the tune that `weights` hear in it. Each verse
    is aligned in turn. A note that is not heard at all was arranged otherwise, and is left out."""
    held, struck, _ = melody.planes_to_chances(weights, shown).transpose(1, 0, 2)
    sounding = _fold((shown[:, planes.SOUNDING].mean(axis=1) / 255 - 0.11).clip(0))
    heard = np.stack([_centred(sounding), 0.6 * np.sqrt(held), 2.5 * np.sqrt(struck)], axis=1)
    heard, free = heard.astype(np.float32), np.ones(len(heard), bool)
    seconds = planes.POOLED * planes.FRAME_SAMPLES / planes.RATE
    scores = [_score_frames(notes, tune, seconds * pace) for pace in (0.6, 0.78, 1, 1.28, 1.65)]
    coarse = heard[::_COARSE] * np.float32([[1], [1], [0]])
    worths = [
        [_best_path(_likeness(coarse, s[::_COARSE], k), free[::_COARSE])[0] for k in range(12)]
        for s, _, _ in scores
    ]
    pace, shift = divmod(int(np.argmax(worths)), 12)
    score, score_pitch, score_starts = scores[pace]
    likeness, counted = _likeness(heard, score, shift), np.cumsum(score_starts)
    note, pitch = np.zeros(len(heard), int), np.full(len(heard), UNKNOWN)
    while (found := _best_path(likeness, free))[0] > _SURE:
        on = found[1] >= 0
        at = found[1][on]
        pitch[on] = np.where(score_pitch[at] >= 0, score_pitch[at] + shift, UNKNOWN)
        note[on], free[on] = counted[at], False
    starts = np.diff(note, prepend=0) != 0
    note = np.cumsum(starts)
    share = sounding[np.arange(len(pitch)), pitch % 12] / (sounding.max(axis=1) + 0.02)
    pitch[(np.bincount(note, share) < 0.22 * np.bincount(note))[note]] = UNKNOWN
    return pitch, starts


def _aligned(data: Path, work: Path, task: str, kind: str, weights: dict) -> list[Example]:
    examples = []
    for case in read_task(data, task):
        notes = read(data / case["query"].removeprefix("file:").strip('"'))[0].notes
        has_tune = kind == "band" and notes.part is not None
        tune = notes[notes.part == notes.part.min()] if has_tune else notes
        notes, tune = notes[notes.onset < 400], tune[top_line(tune)]
        for name in case["relevant"]:
            shown = hear(work, data / name)[1]
            kept = work / "labels" / f"{Path(name).name}-{case['id']}.npy"
            if not kept.exists():
                kept.parent.mkdir(exist_ok=True)
                np.save(kept, align(notes, tune, np.asarray(shown), weights))
            pitch, starts = np.load(kept)
            if (pitch >= 0).any():
                examples.append(Example(kind, shown, pitch, starts > 0, name))
    return examples


def _songs(data: Path, work: Path) -> list[Example]:
    """Their melodies are in time already. Far from the voice, the band may have a tune."""
    examples = []
    for name in sorted({case["relevant"][0] for case in read_task(data, "song-tunes")}):
        (recording, *_), shown = hear(work, data / name)
        tune = read(data / "song-melodies" / f"{Path(name).stem}.mid")[0].notes
        rows, seconds = np.c_[tune.onset, tune.duration, tune.pitch], recording.frame_seconds
        lead = _fold(shown[:, planes.LEAD].sum(axis=1))
        # The files' clocks differ by some hundredths of a second.
        tried = [
            tune_to_labels(np.add(rows, [late, 0, 0]).clip(0), planes.POOLED * seconds, len(shown))
            for late in np.arange(-0.12, 0.12, 0.02)
        ]
        frames = np.arange(len(shown))
        pitch, starts = max(tried, key=lambda t: lead[frames, t[0] % 12][t[0] >= 0].sum())
        near = np.convolve(pitch != REST, np.ones(61), "same") > 0
        examples.append(Example("song", shown, np.where(near, pitch, UNKNOWN), starts, name))
    return examples


def real(data: Path, work: Path, weights: dict) -> list[Example]:
    bands = _aligned(data, work, "band-scores", "band", weights)
    return bands + _aligned(data, work, "recordings", "concert", weights) + _songs(data, work)
