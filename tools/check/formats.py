"""Compare the readers with other programs, on every file under some folders.

    python -m tools.check.formats FOLDER... [--mei | --abc | --musescore PROGRAM]

MIDI must agree with mido in pitches and onsets. Scores are compared with music21 as printed, at
concert pitch: the same pitches, equally often, before repeats are unfolded and ties joined. With
--mei, verovio converts each score to MEI and plays it; with --musescore, MuseScore saves it in its
own format and plays it; with --abc, abc2midi plays each tune. These must agree in the pitches
played. docs/formats.md explains the differences that remain.
"""

from __future__ import annotations

import argparse
import collections
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from pcsearch import limits, readers
from pcsearch.errors import ReadError
from pcsearch.readers import kern, musicxml
from pcsearch.readers.files import read_text
from pcsearch.readers.notation import Bar

_TO_MEI = """
import base64, sys, pathlib, verovio
toolkit = verovio.toolkit()
if toolkit.loadFile(sys.argv[1]):
    pathlib.Path(sys.argv[2]).write_text(toolkit.getMEI(), encoding="utf-8")
    pathlib.Path(sys.argv[3]).write_bytes(base64.b64decode(toolkit.renderToMIDI()))
"""
#: What abc2midi plays and pcsearch does not: chord symbols, ornaments and the swing of R:hornpipe.
_ABC_EXTRAS = re.compile(r'(?m)^R:.*\n|(^[A-Za-z]:.*|^%.*|\[[A-Z]:)|"[^"\n]*"|![a-z]+!|[~TMP]')


def difference(ours: list[int], theirs: list[int]) -> str:
    extra = collections.Counter(ours) - collections.Counter(theirs)
    missing = collections.Counter(theirs) - collections.Counter(ours)
    if not extra and not missing:
        return ""
    return f"of {len(ours)} notes, {extra.total()} only ours and {missing.total()} only theirs"


def compare_timed(ours: list[tuple[int, float]], theirs: list[tuple[int, float]]) -> str:
    if differs := difference([p for p, _ in ours], [p for p, _ in theirs]):
        return differs
    error = np.abs(np.array(sorted(ours)) - np.array(sorted(theirs))).max()
    return f"onsets are up to {error:.4f} s apart" if error > 0.00101 else ""


def timed_notes(path: Path) -> list[tuple[int, float]]:
    pieces = [reading.notes for reading in readers.read(path)]
    return [pair for n in pieces for pair in zip(n.pitch.tolist(), n.onset.tolist(), strict=True)]


def check_midi(path: Path) -> str:
    import mido

    file = mido.MidiFile(path)
    pieces = [file]
    if file.type == 2:
        pieces = [
            mido.MidiFile(ticks_per_beat=file.ticks_per_beat, tracks=[t]) for t in file.tracks
        ]
    theirs = []
    for piece in pieces:
        now = 0.0
        for message in piece:
            now += message.time
            if message.type == "note_on" and message.velocity and message.channel != 9:
                theirs.append((message.note, now))
    return compare_timed(timed_notes(path), theirs)


def check_score(path: Path) -> str:
    import music21

    printed: list[int] = []

    def record(bars: list[Bar], *_: object, **__: object) -> list[Bar]:
        printed.extend(note.pitch for bar in bars for note in bar.notes)
        return bars

    with mock.patch.object(kern, "unfold_sections", record):  # noqa: SIM117
        with mock.patch.object(musicxml, "unfold", record):
            readers.read(path)
    score = music21.converter.parse(path, forceSource=True, storePickle=False)
    if path.suffix != ".krn":
        # <pitch> already sounds right under an octave line; only instruments transpose.
        for line in list(score.recurse().getElementsByClass("Ottava")):
            line.transposing = False
        score.toSoundingPitch(inPlace=True)
    notes = score.recurse().notes.getElementsNotOfClass("Harmony")
    return difference(printed, [pitch.midi for note in notes for pitch in note.pitches])


def check_mei(path: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        converted, played = Path(folder, "score.mei"), Path(folder, "score.mid")
        # In a process of its own, since verovio can crash.
        subprocess.run(
            [sys.executable, "-c", _TO_MEI, path, converted, played], capture_output=True
        )
        return compare_played(converted, played)


def check_musescore(program: str, path: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        saved, played, job = (Path(folder, name) for name in ("a.mscz", "a.mid", "job.json"))
        job.write_text(json.dumps([{"in": str(path.resolve()), "out": [str(saved), str(played)]}]))
        headless = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        subprocess.run([program, "-f", "-s", "-m", "-j", job], capture_output=True, env=headless)
        return compare_played(saved, played)


def compare_played(path: Path, played: Path) -> str:
    return difference(*([pitch for pitch, _ in timed_notes(file)] for file in (path, played)))


def check_abc(path: Path) -> str:
    played = path.with_suffix(".mid")
    played.unlink(missing_ok=True)
    subprocess.run(["abc2midi", path, "-o", played], capture_output=True)
    return compare_played(path, played)


def each_tune(path: Path) -> Iterator[tuple[str, Path]]:
    """The tunes of a book, each in turn in a file of its own."""
    with tempfile.TemporaryDirectory() as folder:
        single = Path(folder, "tune.abc")
        for tune in re.split(r"(?m)^(?=X:)", read_text(path, limits.TEXT_BYTES))[1:]:
            single.write_bytes(_ABC_EXTRAS.sub(r"\1", tune).encode())
            yield f"{path.name} {tune.splitlines()[0]}", single


def check(path: Path, converter: Callable[[Path], str] | None) -> tuple[str, str]:
    try:
        readers.read(path)
    except ReadError as error:
        return "refused", str(error)
    peer = {"midi": check_midi, "abc": check_abc}.get(readers.SUFFIXES[path.suffix.lower()])
    try:
        differs = (converter or peer or check_score)(path)
    except Exception as error:
        return "read, but not by the peer", repr(error)[:100]
    return ("differs", differs) if differs else ("agrees", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--mei", action="store_true")
    parser.add_argument("--abc", action="store_true")
    parser.add_argument("--musescore", metavar="PROGRAM")
    options = parser.parse_args()
    converter = check_mei if options.mei else None
    if options.musescore:
        converter = functools.partial(check_musescore, options.musescore)
    warnings.simplefilter("ignore")
    formats = ("musicxml", "kern") if converter else ("midi", "kern", "musicxml")
    formats = ("abc",) if options.abc else formats
    totals: collections.Counter[tuple[str, str]] = collections.Counter()
    for path in sorted(path for folder in options.folders for path in folder.rglob("*")):
        if (reader := readers.SUFFIXES.get(path.suffix.lower(), "")) in formats:
            for name, file in each_tune(path) if options.abc else [(path.name, path)]:
                outcome, detail = check(file, converter)
                totals[reader, outcome] += 1
                if detail:
                    print(f"{name}: {outcome}: {detail}", flush=True)
    for (reader, outcome), count in sorted(totals.items()):
        print(f"{reader:10}{count:5} {outcome}")


if __name__ == "__main__":
    main()
