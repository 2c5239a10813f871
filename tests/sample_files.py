"""The small collection that the tests of the commands, the REPL and the docs work on."""

import shutil

import mido

import pcsearch
from pcsearch.demo import TUNES

ELISE = [76, 75, 76, 75, 76, 71, 74, 72, 69, 60, 64, 69, 71, 64, 68, 71, 72, 64] * 2
ODE = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62]
ODE += [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 62, 60, 60]


def write_midi(path, pitches, shift=0):
    """Four notes a second."""
    track = mido.MidiTrack()
    for pitch in pitches:
        track.append(mido.Message("note_on", note=pitch + shift, velocity=80))
        track.append(mido.Message("note_off", note=pitch + shift, time=240))
    path.parent.mkdir(parents=True, exist_ok=True)
    mido.MidiFile(tracks=[track]).save(path)


def write_samples(folder):
    write_midi(folder / "music" / "elise.mid", ELISE)
    write_midi(folder / "music" / "ode.mid", ODE)
    shutil.copy(TUNES, folder / "music" / "tunes.abc")
    shutil.copy(TUNES, folder / "tunes.abc")
    write_midi(folder / "query.mid", ELISE[:17])
    write_midi(folder / "unknown" / "a.mid", ELISE, 3)
    write_midi(folder / "unknown" / "b.mid", ODE, -2)
    (folder / "transcriptions").mkdir()
    (folder / "catalogue.csv").write_text(
        "path,composer,year\nmusic/elise.mid,Beethoven,1810\nmusic/ode.mid,Beethoven,1824\n"
    )
    with pcsearch.Index(folder / "music.pcs", create=True) as index:
        assert not index.add(folder / "music").failed
