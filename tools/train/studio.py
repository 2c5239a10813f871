"""Render parts, and mix them as a room and an engineer might."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import symusic
from numpy.random import Generator

from tools.data.recordings import RATE, VIBRATO, add_room, add_vibrato, synthesise
from tools.train.backing import DRUMS, Parts

FOLDER = Path("/usr/share/sounds/sf2")
#: Each font, its share of the renderings, and the programs that may be used (None for all). The
#: test recordings are in FluidR3. MuseScore General grew out of that font, so only the pianos and
#: the string sections, which it has replaced, are taken from it.
FONTS = {
    "TimGM6mb.sf2": (0.5, None),
    "sf_GMbank.sf2": (0.4, None),
    "OPL-3_FM_128M.sf2": (0.1, None),
    "MuseScore_General_Full.sf2": (3, {0, 1, 44, 45, 48, 49}),
}


def render(parts: Parts, rng: Generator) -> np.ndarray:
    score = symusic.Score(960, ttype="second")
    for program, notes in parts:
        track = symusic.Track(program=max(program, 0), is_drum=program == DRUMS, ttype="second")
        onsets = (notes[:, 0] + rng.normal(0, 0.009, len(notes))).clip(0)
        for at, (_, length, pitch, velocity) in zip(onsets, notes, strict=True):
            loud = int(np.clip(velocity, 25, 125))
            track.notes.append(symusic.Note(at, max(length, 0.05), int(pitch), loud, "second"))
        if program in VIBRATO:
            add_vibrato(track, VIBRATO[program] * rng.random(), rng)
        score.tracks.append(track)
    programs = {program for program, _ in parts}
    shares = np.array([share * (programs <= (only or programs)) for share, only in FONTS.values()])
    return synthesise(score, 0, FOLDER / rng.choice(list(FONTS), p=shares / shares.sum()))


def wander(count: int, seconds: float, rng: Generator) -> np.ndarray:
    """Smooth noise, which takes about `seconds` to change."""
    points = rng.standard_normal(int(count / RATE / seconds) + 2)
    return np.interp(np.arange(count) / RATE / seconds, np.arange(len(points)), points)


def as_section(samples: np.ndarray, rng: Generator) -> np.ndarray:
    """Three players for one, never quite together or in tune."""
    at = np.arange(len(samples))
    lags = [RATE * (0.02 + 0.0015 * wander(len(at), 0.25, rng)) for _ in range(2)]
    return samples + sum(0.8 * np.interp(at - lag, at, samples) for lag in lags)


def equalise(samples: np.ndarray, rng: Generator) -> np.ndarray:
    size = 2 ** int(np.ceil(np.log2(len(samples))))
    octaves = np.log2(np.fft.rfftfreq(size, 1 / RATE) + 20)
    decibels = np.interp(octaves, np.arange(5, 14), rng.normal(0, 4, 9))
    spectrum = np.fft.rfft(samples.astype(np.float32), size) * 10 ** (decibels / 20)
    return np.fft.irfft(spectrum.astype(np.complex64))[: len(samples)]


def mix(stems: list[tuple[np.ndarray, float]], rng: Generator, *, hall: bool) -> np.ndarray:
    """Each stem comes with its level in decibels."""
    whole = np.zeros(max(len(samples) for samples, _ in stems), np.float32)
    for samples, decibels in stems:
        samples = equalise(samples, rng) * 10 ** (wander(len(samples), 1.5, rng) * 1.5 / 20)
        whole[: len(samples)] += samples / (samples.std() + 1e-9) * 10 ** (decibels / 20)
    room = {
        "reverb_seconds": rng.uniform(0.5, 2.6) if hall else rng.uniform(0.2, 1.4),
        "reverb_db": rng.uniform(-12, 6) if hall else rng.uniform(-20, -4),
        "noise_db": rng.uniform(-55, -20),
    }
    return add_room(whole, room, rng)
