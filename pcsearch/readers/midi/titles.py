"""A MIDI file's title. Most track names are not titles."""

from __future__ import annotations

import re

import numpy as np

from pcsearch.readers.files import bytes_to_text
from pcsearch.readers.headers import filled
from pcsearch.readers.midi.events import FIRST, KIND, META, SECOND

_TEXT, _COPYRIGHT, _NAME = META + 1, META + 2, META + 3
#: A name made only of these words, and of numbers, says nothing about the piece.
_GENERIC = """
    track trk spur piste pista traccia staff stave part channel ch chan midi mid smf seq sequence
    song new no name untitled unnamed noname unknown default control conductor master tempo time
    signature meter map marker markers main file export exported output out instrument inst title
    copyright setup system reset gm gs xg general format type by generated created with and words
    soft karaoke lyrics text melody lead chords accompaniment solo right left hand rh lh r l upper
    lower up down treble clef i ii iii iv one two acoustic electric bright grand yamaha roland
    steinway piano pianoforte pno klavier keyboard keys harpsichord organ guitar bass violin
    violino viola cello violoncello contrabass string strings ensemble harp flute oboe clarinet
    bassoon horn trumpet trombone tuba sax saxophone voice vocal vocals choir soprano alto tenor
    synth pad drum drums percussion winjammer demo noteworthy composer anvil studio lilypond
    musescore finale sibelius cubase logic fl reaper music score
"""
_GENERIC_WORDS = frozenset(_GENERIC.split())


def tracks_to_header(data: bytes, tracks: list[np.ndarray]) -> dict[str, str]:
    """The title of a karaoke file, else the sequence's name, and the copyright notice."""

    def texts(track: np.ndarray, kind: int) -> list[bytes]:
        return [data[row[FIRST] : row[SECOND]] for row in track[track[:, KIND] == kind][:20]]

    names = [text[2:] for track in tracks[:3] for text in texts(track, _TEXT) if text[:2] == b"@T"]
    # The first track names the sequence, unless it is one instrument among several.
    if len(tracks) == 1 or not (tracks[0][:, KIND] < 16).any():
        names += texts(tracks[0], _NAME)[:1]
    notices = texts(tracks[0], _COPYRIGHT)
    header = {"copyright": bytes_to_text(notices[0])} if notices else {}
    for name in filled(map(bytes_to_text, names)):
        if not _GENERIC_WORDS.issuperset(re.findall(r"[^\W\d_]+", name.lower())):
            return {"title": name, **header}
    return header
