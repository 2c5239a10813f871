"""Singing at the prompt: record from the default device, and read that as a clip."""

from __future__ import annotations

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from pcsearch.errors import PcsearchError
from pcsearch.notes import Notes
from pcsearch.query.files import file_to_notes
from pcsearch.repl import speaker
from pcsearch.repl.sound import RATE
from pcsearch.repl.terminal import tell

LONGEST_SECONDS = 20
_OFFER = 'Record a clip in another program, and search with file:"clip.m4a".'


def record() -> np.ndarray:
    """Samples by channels, until Enter is pressed or the time is up."""
    if not sys.stdin.isatty():
        raise PcsearchError(f"/hum needs a terminal. {_OFFER}")
    try:
        import sounddevice
    except OSError:
        raise PcsearchError(
            f"No microphone can be reached: PortAudio (libportaudio2) is missing. {_OFFER}"
        ) from None
    blocks = [np.zeros((1, 1), np.float32)]
    try:
        with sounddevice.InputStream(
            RATE, channels=1, callback=lambda block, *_: blocks.append(block.copy())
        ):
            tell(f'Listening for up to {LONGEST_SECONDS} seconds. Sing on "da", then press Enter.')
            _wait_for_enter(LONGEST_SECONDS)
    except sounddevice.PortAudioError:
        raise PcsearchError(f"No microphone answers. {_OFFER}") from None
    return np.concatenate(blocks)


def _wait_for_enter(seconds: float) -> None:
    from prompt_toolkit.input import create_input
    from prompt_toolkit.keys import Keys

    keyboard, end = create_input(), time.monotonic() + seconds
    with keyboard.raw_mode():
        while time.monotonic() < end and not keyboard.closed:
            keys = {press.key for press in keyboard.read_keys()}
            if Keys.ControlC in keys:
                raise KeyboardInterrupt
            if keys & {Keys.ControlM, Keys.ControlJ}:
                return
            time.sleep(0.05)


def samples_to_notes(samples: np.ndarray) -> Notes:
    with tempfile.TemporaryDirectory(prefix="pcsearch-hum-") as folder:
        speaker.save(samples, path := Path(folder, "hum.wav"))
        return file_to_notes(path)
