"""Give pcsearch input just past each limit, under a cap on memory and time.

    python -m tools.check.limits

Each input must be refused within `--seconds` of processor time, by a message that names the limit.
The clock starts once the input is made and the modules are loaded. The server's limits are in its
own tests.
"""

import argparse
import importlib
import resource
import signal
import struct
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import pcsearch
from pcsearch import limits
from pcsearch.errors import PcsearchError
from pcsearch.notes import Notes
from pcsearch.query import parse
from pcsearch.readers import read
from tools.support import forking

MEMORY = 3 * 2**30  # of address space
ABC = b"X:1\nL:1/8\nK:C\n"
READERS = ("midi", "abc", "kern", "musicxml", "mei", "pae", "names", "audio")
Attempt = Callable[[], object]


def written(path: Path, data: bytes, size: int = 0) -> Path:
    """A file that starts with `data`, and is sparse up to `size`."""
    with open(path, "wb") as file:
        file.write(data)
        file.truncate(max(size, len(data)))
    return path


def reading(name: str, data: Callable[[], bytes], size: int = 0) -> Callable[[Path], Attempt]:
    def make(folder: Path) -> Attempt:
        path = written(folder / name, data(), size)
        return lambda: read(path)

    return make


def parsing(text: str) -> Callable[[Path], Attempt]:
    return lambda _: lambda: parse(text)


def midi(count: int) -> bytes:
    track = b"\0\x90\x3c\x40" + b"\1\x3c\x40" * (count - 1) + b"\1\xff\x2f\0"
    return b"MThd" + struct.pack(">IHHH4sI", 6, 0, 1, 480, b"MTrk", len(track)) + track


def wave(size: int) -> bytes:
    """The heading of 8-bit mono sound at 8 kHz."""
    fields = (size + 36, b"WAVEfmt ", 16, 1, 1, 8000, 8000, 1, 8, b"data", size)
    return b"RIFF" + struct.pack("<I8sIHHIIHH4sI", *fields)


def repeated(times: int, bars: int, notes: int = 1) -> bytes:
    return b"|:" + b"|".join([b"C" * notes] * bars) + b":" * (times - 1) + b"|\n"


def packed_score(folder: Path) -> Attempt:
    with zipfile.ZipFile(folder / "a.mxl", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        root = '<container><rootfiles><rootfile full-path="a.xml"/></rootfiles></container>'
        archive.writestr("META-INF/container.xml", root)
        archive.writestr("a.xml", b"<score-partwise>".ljust(limits.XML_BYTES + 1))
    return lambda: read(folder / "a.mxl")


def long_query(folder: Path) -> Attempt:
    index = pcsearch.Index(folder / "store", create=True)
    notes = Notes.of(np.full(limits.QUERY_NOTES + 1, 60), duration=0.1)
    return lambda: index.search("top=1", notes=notes)


def catalogue(folder: Path) -> Attempt:
    index = pcsearch.Index(folder / "store", create=True)
    path = written(folder / "a.csv", b"path,title\n", limits.CATALOGUE_BYTES + 1)
    return lambda: index.add(written(folder / "a.abc", ABC + b"CDE"), catalogue=path)


def export_line(folder: Path) -> Attempt:
    index = pcsearch.Index(folder / "store", create=True)
    path = written(folder / "a.jsonl", b'{"id": 1, ', limits.LINE_BYTES + 1)

    def attempt() -> None:
        for _, why in index.add(path).failed:
            raise PcsearchError(why)

    return attempt


_SOUND = 8000 * (limits.AUDIO_SECONDS + 1)
#: The limit's name, what passes it, and how to make that.
CASES: list[tuple[str, str, Callable[[Path], Attempt]]] = [
    ("QUERY_NOTES", "typed", parsing("C " * (limits.QUERY_NOTES + 1))),
    ("QUERY_NOTES", "in memory", long_query),
    ("QUERY_CHARACTERS", "typed", parsing("C".ljust(limits.QUERY_CHARACTERS) + "D")),
    ("QUERY_TERMS", "filters", parsing("title:a " * (limits.QUERY_TERMS + 1))),
    ("FILTER_CHARACTERS", "typed", parsing("title:" + "a" * (limits.FILTER_CHARACTERS + 1))),
    ("PIECE_NOTES", "in memory", lambda _: lambda: Notes.of(range(limits.PIECE_NOTES + 1))),
    ("PIECE_NOTES", "MIDI", reading("a.mid", lambda: midi(limits.PIECE_NOTES + 1))),
    (
        "PIECE_NOTES",
        "ABC",
        reading("a.abc", lambda: ABC + b"CDEF|" * (limits.PIECE_NOTES // 4 + 1)),
    ),
    ("PIECE_NOTES", "repeats", reading("a.abc", lambda: ABC + repeated(1000, 30, 100))),
    ("PIECE_SECONDS", "in memory", lambda _: lambda: Notes.of([60], [limits.PIECE_SECONDS + 1])),
    (
        "FILE_NOTES",
        "repeats",
        reading("a.abc", lambda: (ABC + repeated(1000, 10, 10) + b"\n") * 101),
    ),
    ("MIDI_BYTES", "MIDI", reading("a.mid", lambda: midi(1), limits.MIDI_BYTES + 1)),
    (
        "XML_BYTES",
        "MusicXML",
        reading("a.musicxml", lambda: b"<score-partwise>", limits.XML_BYTES + 1),
    ),
    ("XML_BYTES", "MEI", reading("a.mei", lambda: b"<mei>", limits.XML_BYTES + 1)),
    ("XML_BYTES", "unpacked", packed_score),
    (
        "XML_NESTING",
        "MusicXML",
        reading("a.musicxml", lambda: b"<score-partwise>" + b"<a>" * 10**5),
    ),
    ("TEXT_BYTES", "ABC", reading("a.abc", lambda: ABC, limits.TEXT_BYTES + 1)),
    ("TEXT_BYTES", "kern", reading("a.krn", lambda: b"**kern\n", limits.TEXT_BYTES + 1)),
    ("UNFOLDED_BARS", "ABC", reading("a.abc", lambda: ABC + repeated(1000, 201))),
    ("REPEAT_TIMES", "ABC", reading("a.abc", lambda: ABC + repeated(limits.REPEAT_TIMES + 1, 1))),
    ("AUDIO_SECONDS", "WAV", reading("a.wav", lambda: wave(_SOUND), _SOUND + 44)),
    ("CATALOGUE_BYTES", "CSV", catalogue),
    ("LINE_BYTES", "JSON Lines", export_line),
]


def check(name: str, label: str, attempt: Attempt, allowed: float) -> None:
    signal.alarm(int(allowed) + 30)
    limit, began = getattr(limits, name), time.process_time()
    try:
        attempt()
    except PcsearchError as error:
        seconds, message = time.process_time() - began, str(error).splitlines()[-1].lstrip(" ^")
    else:
        raise AssertionError(f"{name}, {label}: it was accepted")
    print(f"{name:<18} {label:<11} {seconds:5.2f} s  {message}", flush=True)
    spellings = (f"{limit:,}", f"{limit}", f"{limit / 2**20:g} M", f"{limit / 3600:g} hours")
    assert any(spelling in message for spelling in spellings), "the limit is not named"
    assert seconds <= allowed, "too slow"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--skip", nargs="*", default=[], metavar="NAME")
    options, failures = parser.parse_args(), 0
    cases = [case for case in CASES if case[0] not in options.skip]
    parse("C")
    for module in ("index", *(f"readers.{name}" for name in READERS)):
        importlib.import_module(f"pcsearch.{module}")
    for name, label, make in cases:
        with tempfile.TemporaryDirectory() as folder:

            def work(name=name, label=label, make=make, folder=folder) -> None:
                if sys.platform == "linux":  # macOS does not enforce this limit
                    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
                check(name, label, make(Path(folder)), options.seconds)

            failures += bool(forking.wait(forking.start(work)))
    print(f"{len(cases)} inputs, {failures} failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
