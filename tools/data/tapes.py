"""Tapes spliced from the benchmark's recordings, with talk, applause and pieces to be unknown."""

from __future__ import annotations

import dataclasses
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pcsearch import Notes
from pcsearch.listening.decoding import decode
from tools.support.tasks import fold_of, read_task

RATE = 22050
PIECES, UNKNOWN = 8, 2  # on each tape, and how many of them the library lacks


@dataclasses.dataclass(frozen=True)
class Cut:
    """`seconds` of a file from `start`, or without a file, applause or silence."""

    kind: str
    seconds: float
    file: Path | None = None
    start: float = 0.0
    scores: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Tape:
    cuts: list[Cut]
    speed: float

    @property
    def bounds(self) -> np.ndarray:
        return np.cumsum([0, *(cut.seconds for cut in self.cuts)]) / self.speed


def works(data: Path, half: int) -> list[tuple[str, tuple[str, ...]]]:
    """A recording of each work in one half of them, with the scores that hold its music."""
    cases = read_task(data, "band-scores") + read_task(data, "recordings")

    def scores(name: str) -> tuple[str, ...]:
        return tuple(c["query"][6:-1] for c in cases if name in c["relevant"] + c["ignore"])

    own = [case for case in cases if fold_of(case["id"]) % 2 == half]
    return [(case["relevant"][0], scores(case["relevant"][0])) for case in own]


def plan(
    data: Path, half: int, talk: list[Path], seconds: Callable[[Path], float], seed: int
) -> Tape:
    """A quarter of the joins have no gap, and a third of the tapes run up to 6 % fast or slow."""
    rng, pool, cuts = np.random.default_rng([half, seed]), works(data, half), []
    unknown = rng.permutation(PIECES)[:UNKNOWN]
    for place, pick in enumerate(rng.permutation(len(pool))[:PIECES]):
        name, scores = pool[pick]
        kind = "unknown" if place in unknown else "piece"
        cuts.append(Cut(kind, seconds(data / name), data / name, scores=scores))
        join = rng.choice(["none", "silence", "talk", "applause"])
        if join == "applause":
            cuts.append(Cut("applause", rng.uniform(5, 15)))
        if join != "none":
            cuts.append(Cut("silence", rng.uniform(1, 6)))
        if join == "talk":
            file = talk[rng.integers(len(talk))]
            length = min(rng.uniform(6, 25), seconds(file))
            cuts.append(Cut("talk", length, file, rng.uniform(0, seconds(file) - length)))
    return Tape(cuts, rng.uniform(0.94, 1.06) if rng.random() < 1 / 3 else 1.0)


def splice_notes(tape: Tape, heard: Callable[[Path], Notes]) -> Notes:
    """What was heard of each file on its own, joined. Applause and silence have no notes."""
    parts = []
    for cut, at in zip(tape.cuts, tape.bounds, strict=False):
        if cut.file:
            notes = heard(cut.file)
            notes = notes[(notes.onset >= cut.start) & (notes.onset < cut.start + cut.seconds)]
            pitch = notes.pitch.astype(int) + round(12 * np.log2(tape.speed))
            sure = np.ones(len(notes)) if notes.confidence is None else notes.confidence
            onset = at + (notes.onset - cut.start) / tape.speed
            parts.append([pitch, onset, notes.duration / tape.speed, sure])
    *columns, sure = np.hstack(parts)
    return Notes.of(*columns, confidence=sure)


def splice_sound(tape: Tape, path: Path) -> None:
    """Write the tape as a WAV file, with hiss 45 dB below its music."""
    rng = np.random.default_rng(0)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, round(RATE * tape.speed), 0, "NONE", ""))
        for cut in tape.cuts:
            samples = np.zeros(count := int(cut.seconds * RATE))
            if cut.file:
                sound = np.concatenate(list(decode(cut.file, RATE)))[int(cut.start * RATE) :]
                samples[: len(sound)] = sound[:count]
            elif cut.kind == "applause":
                claps = (rng.random(count) < 150 / RATE) * rng.normal(size=count)
                samples = np.convolve(claps, rng.normal(size=300) * np.logspace(0, -2, 300), "same")
            samples = 0.1 * (samples / (samples.std() + 1e-9) + rng.normal(0, 10**-2.25, count))
            file.writeframes((32767 * samples.clip(-1, 1)).astype("<i2").tobytes())
