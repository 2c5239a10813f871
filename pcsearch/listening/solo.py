"""The listener that hears an unaccompanied singer as one line."""

from __future__ import annotations

from typing import Any

from pcsearch.listening.activations import RATE
from pcsearch.listening.decoding import decode
from pcsearch.listening.listener import Heard, Listener, Recording
from pcsearch.listening.tracking import track_pitch, without_hum
from pcsearch.listening.voice import is_one_voice, is_passagework, track_to_notes, wavers
from pcsearch.notes import Notes

#: A voice is tracked whole, so a longer recording is not tested for being one.
SUNG_SECONDS = 900


def sung_line(recording: Recording, notes: Notes, *, query: bool = False) -> Notes | None:
    """The line that is sung, if the recording is of one voice. `notes` are Basic Pitch's."""
    if recording.seconds <= SUNG_SECONDS:
        track = track_pitch(decode(recording.path, RATE))
        track = without_hum(track) if query else track
        if is_one_voice(track, notes, recording.tuning):
            line = track_to_notes(track)
            if not is_passagework(line, notes):
                return line
    return None


def _conclude(recording: Recording, _: list[Any], notes: Notes) -> Heard:
    return Heard(sung_line(recording, notes) if wavers(notes) else None)


LISTENER = Listener("voice", 1, _conclude, noise=0.2)
