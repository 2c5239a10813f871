"""Chroma features, and libfmp's subsequence DTW on them, for `peers.py`."""

import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import av
import libfmp.c3
import libfmp.c7
import librosa
import numpy as np
import soundfile

from pcsearch import Notes
from pcsearch.evaluation import Case
from pcsearch.query import parse

CTC_MODELS = ("v2_ctc_train123valid4",)
SAMPLE_RATE = 22050
AUDIO_RATE = 25  # frames a second, as ctc-chroma was trained on
#: Typed notes have no tempo. DTW halves or doubles these mean lengths of a note, in seconds.
NOTE_SECONDS = (0.17, 0.5)


def _unit(frames: np.ndarray) -> np.ndarray:
    return libfmp.c3.normalize_feature_sequence(np.ascontiguousarray(frames, float), norm="2")


def of_notes(notes: Notes, rate: float) -> np.ndarray:
    """Each note sounds for its length, and at least until the next onset."""
    onsets = np.append(np.unique(notes.onset), notes.seconds)
    following = onsets[np.minimum(np.searchsorted(onsets, notes.onset) + 1, len(onsets) - 1)]
    start = notes.onset - onsets[0]
    end = np.maximum(notes.onset + notes.duration, following) - onsets[0]
    fine, count = 8, int(end.max() * rate) + 1
    changes = np.zeros((12, count * fine + 1))
    for time, change in ((start, 1), (end, -1)):
        np.add.at(changes, (notes.pitch % 12, (time * rate * fine).astype(int)), change)
    return _unit(changes.cumsum(axis=1)[:, :-1].reshape(12, count, fine).mean(axis=2))


def of_audio(path: Path, extractor: str, rate: float, scratch: Path) -> np.ndarray:
    kept = scratch / "chroma" / extractor / path.parent.name / f"{path.name}.npy"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        np.save(kept, _extract(path, extractor, scratch))
    frames = np.load(kept)
    starts = np.arange(0, frames.shape[1] - 1, AUDIO_RATE / rate).astype(int)
    return _unit(np.add.reduceat(_unit(frames), starts, axis=1))


def _decode(path: Path) -> np.ndarray:
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(str(path)) as file:
        frames = (out for frame in file.decode(audio=0) for out in resampler.resample(frame))
        return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def _extract(path: Path, extractor: str, scratch: Path) -> np.ndarray:
    if extractor in CTC_MODELS:
        # The model takes (time, pitch, harmonic), with unit length along the pitches.
        hcqt = librosa.util.normalize(_hcqt(path, scratch).T, norm=2, axis=1, fill=True)[None]
        blocks = range(0, hcqt.shape[1], 500)  # with 10 frames of context, to bound the memory
        parts = (_model(extractor)(hcqt[:, max(0, k - 10) : k + 510]).numpy()[0] for k in blocks)
        whole = np.concatenate([p[min(k, 10) :][:500] for k, p in zip(blocks, parts, strict=True)])
        without_blank = whole[:, :12].T
        return librosa.util.normalize(without_blank, norm=2, fill=True)
    samples = _decode(path)
    if extractor == "STFT":
        hop = SAMPLE_RATE // AUDIO_RATE
        return librosa.feature.chroma_stft(y=samples, sr=SAMPLE_RATE, n_fft=4096, hop_length=hop)
    frames = librosa.feature.chroma_cqt(y=samples, sr=SAMPLE_RATE, hop_length=512)
    times = np.arange(0, len(samples) / SAMPLE_RATE, 1 / AUDIO_RATE)
    return frames[:, (times * SAMPLE_RATE / 512).astype(int)]


@functools.cache
def _ctc_chroma():
    os.environ["TF_USE_LEGACY_KERAS"] = "1"  # the models are Keras 2 checkpoints
    import ctc_chroma

    return ctc_chroma


@functools.cache
def _model(name: str):
    return _ctc_chroma().models.get_model(name)


def _hcqt(path: Path, scratch: Path) -> np.ndarray:
    """The steps of its `compute_hcqt_median`, less one that needs an old librosa."""
    kept = scratch / "chroma" / f"{path.name}.hcqt.npy"
    if not kept.exists():
        features = _ctc_chroma().features
        with tempfile.TemporaryDirectory() as folder:
            soundfile.write(Path(folder, "a.wav"), _decode(path), SAMPLE_RATE, "FLOAT")
            hcqt = features.compute_hcqt(str(Path(folder, "a.wav")))
        times = features.get_time_grid(hcqt.shape[2])
        wanted = np.arange(0, times[-1], 1 / AUDIO_RATE)
        np.save(kept, features.median_bin_salience(hcqt, times, wanted, axis=-1).astype("f4"))
    return np.load(kept)


def scorer(
    pieces: dict[str, np.ndarray], rate: float, music: dict[str, Notes]
) -> Callable[[Case], dict[str, float]]:
    def score(case: Case) -> dict[str, float]:
        versions = [music[case.id]] if case.id in music else _typed(case.query)
        queries = [of_notes(notes, rate) for notes in versions]
        return {
            name: -min(_cost(query, frames) for query in queries) for name, frames in pieces.items()
        }

    return score


def _typed(query: str) -> list[Notes]:
    pattern = parse(query).pattern
    known = np.isfinite(pattern.gap) & (pattern.gap > 0)
    lengths = np.where(known, pattern.gap, np.median(pattern.gap[known]) if known.any() else 1)
    return [Notes.of(pattern.pitch, None, lengths / lengths.mean() * s) for s in NOTE_SECONDS]


def _cost(query: np.ndarray, piece: np.ndarray) -> float:
    """The shorter side is sought in the longer, in 12 keys, with steps (1, 1), (2, 1), (1, 2)."""
    short, long = sorted((query, piece), key=lambda frames: frames.shape[1])
    costs = (
        libfmp.c7.compute_matching_function_dtw(np.roll(short, shift, axis=0), long, stepsize=2)[0]
        for shift in range(12)
    )
    return float(min(cost.min() for cost in costs))
