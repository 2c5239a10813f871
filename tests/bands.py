"""Recordings and evidence whose tune is known."""

import wave

import numpy as np

from pcsearch.notes import evidence

RATE = 22_050


def save(path, samples):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * 2**14).astype("<i2").tobytes())
    return path


def tone(pitch, seconds):
    t = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * t
    return sum(np.sin(k * phase) / k for k in range(1, 7)) * np.minimum(
        1, 40 * t * t[::-1] / seconds
    )


def band(tune, seconds, cents=0):
    """After a second of silence, a tune in even notes, over a chord for each two."""
    chords = [[48, 55, 64], [53, 57, 60], [50, 55, 59]]
    lead = np.concatenate([tone(pitch + cents / 100, seconds) for pitch in tune])
    under = [sum(tone(p + cents / 100, 2 * seconds) for p in chord) for chord in chords]
    return np.r_[np.zeros(RATE), 0.3 * lead + 0.15 * np.resize(np.concatenate(under), len(lead))]


def line_to_evidence(pitches, frames, rng):
    """What a fair listener might hear of a line, whose notes last so many frames."""
    pitch = np.repeat(pitches, frames)
    held = rng.dirichlet(np.full(12, 0.2), len(pitch)) * 0.35
    held[np.arange(len(pitch)), pitch % 12] += 0.6
    starts = rng.random(held.shape) ** 8 * 0.02
    starts[np.cumsum(frames) - frames, np.mod(pitches, 12)] = 0.5
    return evidence.pack(held, starts, pitch)
