"""A clip as a query. One voice keeps its pitch track, and is told from other music before any
model is run."""

from __future__ import annotations

import dataclasses
import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pcsearch.errors import ReadError
from pcsearch.listening import basic_pitch
from pcsearch.listening.activations import RATE, SILENCE
from pcsearch.listening.decoding import BLOCK_SAMPLES, decode
from pcsearch.listening.listeners import listen
from pcsearch.listening.noise import has_tones, without_noise
from pcsearch.listening.solo import SUNG_SECONDS, sung_line
from pcsearch.listening.tracking import track_pitch, without_hum
from pcsearch.listening.voice import track_to_notes
from pcsearch.notes import Notes
from pcsearch.notes.track import FRAME_SECONDS, Track

NOISY_SECONDS = 120  # a longer clip is not someone humming into a phone
CLEAN, CLEAR = 0.06, 0.09  # median noise: with nothing to subtract; with nothing beside the voice


class Signs(NamedTuple):
    """Of a track's loud frames: the share with a pitch, and the median noise. Of its voiced ones:
    the median move in semitones from one to the next, and the sudden leaps a second."""

    voiced: float
    noise: float
    wobble: float
    leaps: float

    @classmethod
    def of(cls, track: Track) -> Signs:
        moves = np.abs(np.diff(track.pitch))[track.voiced[1:] & track.voiced[:-1]]
        if len(moves) < 10:
            return cls(0, 1, 0, 0)
        loud = track.level >= 0.3 * np.percentile(track.level, 90)
        leaps = np.mean(moves > 2) / FRAME_SECONDS
        return cls(track.voiced[loud].mean(), np.median(track.noise[loud]), np.median(moves), leaps)

    @property
    def like_a_voice(self) -> bool:
        """A chord has a period too, but it holds still, and leaps as its notes fade."""
        most_leaps = 2.5 if self.wobble > 0.025 else 0.7
        return self.voiced >= 0.7 and self.wobble > 0.015 and self.leaps < most_leaps


def clip_to_notes(path: Path, threads: int = 1) -> Notes:
    """One voice or instrument comes out as a single line, with its track."""
    most = SUNG_SECONDS * RATE // BLOCK_SAMPLES
    blocks = list(itertools.islice(decode(path, RATE), most + 1))
    if len(blocks) > most:
        return listen(path, threads=threads, listeners=[basic_pitch.LISTENER]).notes
    if max(map(np.ptp, blocks)) < 2 * SILENCE:
        raise ReadError("Nothing was heard: the recording is silent.")
    track = without_hum(track_pitch(blocks))
    signs = Signs.of(track)
    if signs.noise > CLEAN and len(track) * FRAME_SECONDS < NOISY_SECONDS:
        samples = np.concatenate(blocks)
        cleaned = without_hum(track_pitch([without_noise(samples)]))
        better = Signs.of(cleaned)
        if better.like_a_voice and better.noise < signs.noise / 2:
            track, signs = cleaned, better
        elif not has_tones(samples):
            raise ReadError("Nothing was heard but noise.")
    if signs.like_a_voice and signs.noise < CLEAR and len(line := track_to_notes(track)):
        return dataclasses.replace(line, track=track)
    hearing = listen(path, threads=threads, listeners=[basic_pitch.LISTENER])
    if (sung := sung_line(track, hearing.notes, hearing.recording.tuning)) is not None:
        return dataclasses.replace(sung, track=track)
    # A voice with something behind it is searched for in both ways.
    return dataclasses.replace(hearing.notes, track=track if signs.like_a_voice else None)
