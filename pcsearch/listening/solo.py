"""The listener that hears an unaccompanied singer as one line."""

from __future__ import annotations

from typing import Any

from pcsearch.listening.activations import RATE
from pcsearch.listening.decoding import decode
from pcsearch.listening.listener import Heard, Listener, Recording
from pcsearch.listening.tracking import track_pitch
from pcsearch.listening.voice import is_one_voice, is_passagework, track_to_notes, wavers
from pcsearch.notes import Notes
from pcsearch.notes.track import Track

#: A voice is tracked whole, so a longer recording is not tested for being one.
SUNG_SECONDS = 900


def sung_line(track: Track, notes: Notes, tuning: float) -> Notes | None:
    """The line that is sung, if the track is of one voice. `notes` are Basic Pitch's."""
    if is_one_voice(track, notes, tuning):
        line = track_to_notes(track)
        if not is_passagework(line, notes):
            return line
    return None


def _conclude(recording: Recording, _: list[Any], notes: Notes) -> Heard:
    if recording.seconds > SUNG_SECONDS or not wavers(notes):
        return Heard()
    return Heard(sung_line(track_pitch(decode(recording.path, RATE)), notes, recording.tuning))


LISTENER = Listener("voice", 1, _conclude)
