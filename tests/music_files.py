"""Small files of seeded music."""

import wave

import mido
import numpy as np

from pcsearch.notes import Notes


def melody(seed, count=40):
    return np.random.default_rng(seed).integers(48, 84, count).tolist()


def notes_of(seed, count=40):
    return Notes.of(melody(seed, count), duration=0.25)


def write_midi(path, pitches, ticks=240):
    """`pitches` may be a seed."""
    track = mido.MidiTrack()
    for pitch in melody(pitches) if isinstance(pitches, int) else pitches:
        track += [
            mido.Message("note_on", note=pitch),
            mido.Message("note_off", note=pitch, time=ticks),
        ]
    path.parent.mkdir(parents=True, exist_ok=True)
    mido.MidiFile(tracks=[track]).save(path)
    return path


def write_abc(path, **tunes):
    text = "".join(f"X:1\nT:{title}\nL:1/8\nK:C\n{body}|\n\n" for title, body in tunes.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_wave(path, seed, seconds=1, title=None):
    """Noise, for tests that stand something in for the transcriber."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(seed).bytes(16000 * seconds))
    if title:
        text = title.encode().ljust(32, b"\0")
        tag = b"LIST" + (44).to_bytes(4, "little") + b"INFOINAM" + (32).to_bytes(4, "little") + text
        body = path.read_bytes()[8:36] + tag + path.read_bytes()[36:]
        path.write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body)
    return path
