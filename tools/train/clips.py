"""Make short recordings whose tune is known. Each gives its samples and the tune's notes."""

from __future__ import annotations

import functools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pcsearch.listening import activations
from pcsearch.listening.decoding import decode
from pcsearch.listening.tracking import FRAME_SECONDS, track_pitch
from pcsearch.listening.voice import track_to_notes
from pcsearch.notes import Notes
from pcsearch.notes.lines import top_line
from pcsearch.readers import read
from tools.data.recordings import INSTRUMENTS, RATE
from tools.support.tasks import read_rendered, read_task
from tools.train.backing import DRUMS, ENSEMBLES, accompany, drums
from tools.train.studio import as_section, mix, render, wander

SECONDS = 14
_APPLAUSE = 126  # the General MIDI program

Clip = tuple[np.ndarray, np.ndarray]


@functools.cache
def _notes(path: Path) -> Notes:
    return read(path)[0].notes


def _stretch(notes: Notes, pace: float, shift: int, rng: Generator) -> Notes:
    start = rng.choice(notes.onset[notes.onset <= max(notes.seconds - SECONDS * pace, 0) + 3])
    part = notes[(notes.onset >= start) & (notes.onset < start + SECONDS * pace)]
    onset, duration = (part.onset - start) / pace + 0.2, np.minimum(part.duration / pace, 3)
    return Notes.of(part.pitch.astype(int) + shift, onset, duration * rng.uniform(0.8, 1))


def _rows(notes: Notes, rng: Generator) -> np.ndarray:
    loud = rng.normal(rng.uniform(65, 100), 8, len(notes))
    return np.c_[notes.onset, notes.duration, notes.pitch, loud]


def _lead(tune: np.ndarray, ensemble: str, rng: Generator) -> np.ndarray:
    """The tune on one instrument or several, which may be an octave apart."""
    octaves = [0, *rng.choice([-12, 0, 12], rng.integers(0, 3))]
    programs = rng.choice(ENSEMBLES[ensemble][0], len(octaves)).tolist()
    parts = [(p, np.add(tune, [0, 0, o, 0])) for p, o in zip(programs, octaves, strict=True)]
    samples = render(parts, rng)
    return as_section(samples, rng) if rng.random() < 0.4 else samples


def classical(data: Path, rng: Generator) -> Clip:
    """A stretch of one of the works for fitting, newly scored. Its top line is the tune."""
    source = rng.choice([row["source"] for row in read_rendered(data, "fit")])
    notes = _stretch(_notes(data / source), rng.lognormal(0, 0.15), rng.integers(-3, 4), rng)
    rows, ensemble = _rows(notes, rng), str(rng.choice(["orchestra", "strings", "band"]))
    layers = INSTRUMENTS[str(rng.choice(list(INSTRUMENTS)))]
    if rng.random() < 0.35:
        layers = [([rng.choice(choices) for choices in ENSEMBLES[ensemble][::-1]], 0)]
    register = np.digitize(notes.pitch, [55, 67])
    parts = [
        (int(program), np.add(rows[register == n], [0, 0, shift, 0]))
        for programs, shift in layers
        for n, program in enumerate(programs)
        if program is not None and (register == n).any()
    ]
    tune, stems = rows[top_line(notes)], [(render(parts, rng), 0.0)]
    if rng.random() < 0.3:
        stems.append((_lead(tune, ensemble, rng), rng.uniform(-10, 0)))
    return mix(stems, rng, hall=True), tune


def arranged(data: Path, rng: Generator) -> Clip:
    """A folk tune in any register, over or inside an accompaniment."""
    notes = _notes(rng.choice(sorted((data / "folk").iterdir())))
    pace = np.median(np.diff(notes.onset)) / rng.lognormal(np.log(0.33), 0.35)
    shift = int(np.clip(rng.normal(68, 8), 50, 84) - np.median(notes.pitch))
    tune = _rows(_stretch(notes, pace, shift, rng), rng)
    ensemble = str(rng.choice(list(ENSEMBLES), p=[0.3, 0.15, 0.2, 0.1, 0.1, 0.15]))
    stems = [(render(accompany(tune, ensemble, rng), rng), rng.uniform(-3, 5))]
    return mix([(_lead(tune, ensemble, rng), 0), *stems], rng, hall=ensemble != "pop"), tune


def sung(data: Path, rng: Generator) -> Clip:
    """An amateur's clip from our tasks, at another speed and drawn into tune, over a band."""
    cases = read_task(data, "hums" if rng.random() < 0.6 else "hums-middle")
    path = data / cases[rng.integers(len(cases))]["query"].removeprefix("file:").strip('"')
    track = track_pitch(decode(path, activations.RATE))
    notes, samples = track_to_notes(track), np.concatenate(list(decode(path, RATE)))
    if len(notes) < 5:
        return sung(data, rng)
    spans = np.rint(np.c_[notes.onset, notes.onset + notes.duration] / FRAME_SECONDS).astype(int)
    heard = np.array([np.median(track.pitch[start:stop]) for start, stop in spans])
    pitch = np.rint(heard + np.clip(rng.normal(0.3 * (61 - np.median(heard)), 2), -3, 5))
    # Each note is played at the speed that brings it to its pitch.
    slower = 2 ** ((heard - pitch + rng.normal(0, 0.12, len(heard))) / 12)
    source = np.arange(len(samples))
    moved = np.cumsum(slower[(np.searchsorted(notes.onset * RATE, source) - 1).clip(0)])
    voice = np.interp(np.arange(int(moved[-1])), moved, samples)
    onset, end = np.interp(spans.T * FRAME_SECONDS * RATE, source, moved) / RATE
    if rng.random() < 0.25:
        voice = as_section(voice, rng)
    tune = np.c_[onset, end - onset, pitch, np.full(len(pitch), 80)]
    ensemble = str(rng.choice(["pop", "folk", "orchestra"], p=[0.7, 0.15, 0.15]))
    band = render(accompany(tune, ensemble, rng), rng)
    level = rng.uniform(-3, 8) if rng.random() < 0.95 else -60
    return mix([(voice, 0), (band, level)], rng, hall=ensemble == "orchestra"), tune


def _speech(rng: Generator) -> np.ndarray:
    words = Path(__file__).parents[2].joinpath("README.md").read_text().split()
    text = " ".join(rng.choice([word for word in words if word.strip(",.").isalpha()], 22))
    voice = f"{rng.choice(['en', 'en-us', 'de', 'fr', 'it'])}+{rng.choice(['m', 'f'])}"
    options = ["-v", f"{voice}{rng.integers(1, 6)}", "-p", rng.integers(20, 90)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        options += ["-s", rng.integers(120, 200), "-w", path]
        subprocess.run(["espeak-ng", *map(str, options), text], check=True)
        return np.concatenate(list(decode(path, RATE)))


def tuneless(_: Path, rng: Generator) -> Clip:
    """Speech, drums, applause or noise."""
    kind = rng.choice(["speech", "drums", "applause", "noise"], p=[0.5, 0.25, 0.13, 0.12])
    if kind == "speech":
        samples = _speech(rng)
    elif kind == "drums":
        samples = render([(DRUMS, drums(7, rng.uniform(0.3, 0.8), rng))], rng)
    elif kind == "applause":
        samples = render([(_APPLAUSE, np.array([[0, 6, rng.integers(50, 70), 100]]))], rng)
    else:
        samples = rng.standard_normal(6 * RATE) * np.exp(wander(6 * RATE, rng.uniform(0.1, 1), rng))
    return mix([(samples, 0)], rng, hall=rng.random() < 0.3), np.zeros((0, 4))
