"""Where sound goes: the default device, or a WAV file."""

from __future__ import annotations

import time
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pcsearch.errors import PcsearchError
from pcsearch.repl.sound import RATE


def play(samples: np.ndarray, started: Callable[[], None]) -> None:
    """Returns when the sound ends. Ctrl-C stops it."""
    offer = "Type /save to write it to a WAV file."
    try:
        import sounddevice
    except OSError:
        raise PcsearchError(
            f"No sound device can be reached: PortAudio (libportaudio2) is missing. {offer}"
        ) from None
    try:
        sounddevice.play(samples, RATE)
        started()
        while sounddevice.get_stream().active:
            time.sleep(0.05)
    except sounddevice.PortAudioError:
        raise PcsearchError(f"No sound device answers. {offer}") from None
    finally:
        sounddevice.stop()


def save(samples: np.ndarray, path: Path) -> None:
    """Never over a file that exists."""
    with open(path, "xb") as file, wave.open(file, "wb") as sound:
        sound.setnchannels(samples.shape[1])
        sound.setsampwidth(2)
        sound.setframerate(RATE)
        sound.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
