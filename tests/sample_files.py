"""The small collection that the tests of the commands, the REPL and the docs work on."""

import shutil

from music_files import write_midi

import pcsearch
from pcsearch.demo import TUNES

ELISE = [76, 75, 76, 75, 76, 71, 74, 72, 69, 60, 64, 69, 71, 64, 68, 71, 72, 64] * 2
ODE = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 64, 62, 62]
ODE += [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 62, 60, 60]


def write_samples(folder):
    write_midi(folder / "music" / "elise.mid", ELISE)
    write_midi(folder / "music" / "ode.mid", ODE)
    shutil.copy(TUNES, folder / "music" / "tunes.abc")
    shutil.copy(TUNES, folder / "tunes.abc")
    write_midi(folder / "query.mid", ELISE[:17])
    write_midi(folder / "unknown" / "a.mid", [pitch + 3 for pitch in ELISE])
    write_midi(folder / "unknown" / "b.mid", [pitch - 2 for pitch in ODE])
    (folder / "transcriptions").mkdir()
    (folder / "catalogue.csv").write_text(
        "path,composer,year\nmusic/elise.mid,Beethoven,1810\nmusic/ode.mid,Beethoven,1824\n"
    )
    with pcsearch.Index(folder / "music.pcs", create=True) as index:
        assert not index.add(folder / "music").failed
