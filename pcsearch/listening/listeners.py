"""Every listener, and the one pass over a recording that they share."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.listening import basic_pitch, loudness, melody, solo
from pcsearch.listening.activations import RATE, SILENCE, Block, samples_to_blocks
from pcsearch.listening.decoding import decode, duration
from pcsearch.listening.listener import Heard, Listener, Recording
from pcsearch.listening.model import model_path
from pcsearch.listening.tuning import estimate_tuning, tuned_rate
from pcsearch.notes import Notes

#: Those that hear every recording, in this order.
LISTENERS = [
    basic_pitch.LISTENER,
    solo.LISTENER,
    melody.LISTENER,
    loudness.LISTENER,
]
#: Stands in for them all where a user brings the notes. They are taken to be as noisy as ours.
SUPPLIED = Listener("supplied", 1, lambda _, __, notes: Heard(notes))


@dataclass(frozen=True)
class Hearing:
    """All that was heard in a recording. `transcriber` names the listener whose notes stood."""

    recording: Recording
    notes: Notes
    evidence: dict[str, np.ndarray]
    transcriber: str


def provenance(transcriber: str) -> dict[str, Any]:
    """What a piece's `source` records of the listener whose notes it has."""
    noisy = {listener.name: listener.noisy for listener in (*LISTENERS, SUPPLIED)}
    return {"transcriber": transcriber, "noisy": noisy[transcriber]}


def versions() -> dict[str, int]:
    """What a recording that is heard today records of its listeners."""
    return {listener.name: listener.version for listener in LISTENERS}


def listen(
    path: Path,
    progress: Callable[[float], None] | None = None,
    *,
    threads: int = 1,
    listeners: Sequence[Listener] = LISTENERS,
) -> Hearing:
    """Decode a recording and run Basic Pitch once, for all. `progress` is called with 0 to 1."""
    expected, model = duration(path), model_path()
    cents = estimate_tuning(decode(path, RATE, skim=True), RATE)
    rate = tuned_rate(RATE, cents)
    seconds = peak = 0.0

    def samples() -> Iterator[np.ndarray]:
        nonlocal seconds, peak
        for block in decode(path, rate):
            if progress and expected:
                progress(min(seconds / expected, 0.99))
            seconds += len(block) / rate
            peak = max(peak, float(np.ptp(block)) / 2)
            yield block

    parts = _follow(listeners, samples_to_blocks(samples(), model, threads))
    if peak < SILENCE:
        raise ReadError("The recording is silent.")
    recording = Recording(path, cents, rate, seconds)
    notes, transcriber = Notes.of([]), listeners[0].name
    evidence: dict[str, np.ndarray] = {}
    for listener in listeners:
        heard = listener.conclude(recording, parts[listener.name], notes)
        evidence |= heard.evidence
        if heard.notes is not None:
            notes, transcriber = heard.notes, listener.name
    if progress:
        progress(1.0)
    return Hearing(recording, notes, evidence, transcriber)


def _follow(listeners: Sequence[Listener], blocks: Iterator[Block]) -> dict[str, list[Any]]:
    """Each listener's parts. The one that is furthest behind goes next, so few blocks are held."""
    taken: Counter[str] = Counter()

    def counted(name: str, stream: Iterable[Block]) -> Iterator[Block]:
        for block in stream:
            taken[name] += 1
            yield block

    follows = {listener.name: listener.follow for listener in listeners if listener.follow}
    running = {
        name: follows[name](counted(name, stream))
        for name, stream in zip(follows, itertools.tee(blocks, len(follows)), strict=True)
    }
    parts: dict[str, list[Any]] = {listener.name: [] for listener in listeners}
    while running:
        name = min(running, key=taken.__getitem__)
        try:
            parts[name].append(next(running[name]))
        except StopIteration:
            del running[name]
    return parts
