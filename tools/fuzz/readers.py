"""Seeded mutation fuzzing of the readers: any input must give notes or a ReadError, and soon.

    python -m tools.fuzz.readers [--seconds 600] [--reader midi] [--seed 0] [--corpus FOLDER]

Each input that fails is saved, and the exit code is 1.
"""

from __future__ import annotations

import argparse
import faulthandler
import functools
import io
import json
import random
import re
import sys
import tempfile
import time
import traceback
import zipfile
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np

from pcsearch import readers
from pcsearch.errors import ReadError
from pcsearch.listening.decoding import decode, decode_stereo
from pcsearch.readers import abc, audio, cue, pae
from pcsearch.readers.catalogue import read_catalogue

SAMPLES = Path(__file__).parents[2] / "tests" / "readers" / "samples"
CASES = SAMPLES.parent / "cases"
SLOW_SECONDS = 5
HUNG_SECONDS = 60
NUMBERS = [b"0", b"-1", b"00", b"1e308", b"1e-320", b"nan", b"999", b"9" * 12, b"9" * 5000, b""]
NUMBERS += ["²".encode(), "٣".encode()]
WORDS = (
    b"|: :| :: |1 :|2 [1-99 & (3 (0 (3:0:9 { } [ ] - > << / Z99 !D.C.! !D.S.! !fine! !coda! "
    b"!segno! [K: [V:2] [P:A] [L:1/0] [M:0/0] [Q:0] \nP:(AB)9\n \nV:3\n *^ *v *x *+ *- **kern "
    b'*>[A] *>A1 = q % _ ^ qq r i f ! ;0) =0 $ @ " , ; : \t \n \r \0 \xff\x2f\0 \xf0 MTrk MThd '
    b'<chord/> <grace/> <mRpt/> <sound\tdacapo="yes"/> \tcopyof="#a" \txml:id="a" <mRpt2/> '
    b'<beatRpt/> <octave\ttstamp2="1m+1"/> <sound\tsegno="a"/> <record> </record> <endRepeat/> '
    b"<MeasureRepeat/> <endTuplet/> <tick>9</tick> (cb3) x vv \xc3\xa4 \xe0\xe1\xe2"
).split(b" ")
#: A codec for each container.
SOUNDS = {"wav": "pcm_s16le", "aiff": "pcm_s16be", "caf": "pcm_s16le", "flac": "flac"}
SOUNDS |= {"mp3": "libmp3lame", "ogg": "libopus", "mp4": "aac", "mov": "alac", "adts": "aac"}
SOUNDS |= {"matroska": "flac", "webm": "libopus", "asf": "wmav2", "wv": "wavpack"}
SOUNDS |= {"avi": "mp2", "mpeg": "mp2"}
_TRACKS = (
    b"\0\xff\3\2Hi\0\xff\x51\3\7\xa1\x20\0\xf0\x0a\x41\x10\x42\x12\x40\x11\x15\1\x19\xf7\0\xff\x2f\0",
    b"\0\xb1\0\x78\0\xc2\5\0\x92\x3c\x50\x60\x3c\0\0\x40\x50\x81\0\x82\x40\0\0\x99\x24\x50\0\xff\x2f\0",
)
MIDI = b"MThd\0\0\0\6\0\1\0\2\0\x60" + b"".join(b"MTrk" + len(t).to_bytes(4) + t for t in _TRACKS)


def packed(score: bytes) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        container = b'<container><rootfile full-path="a.xml"/></container>'
        for name, content in (("META-INF/container.xml", container), ("a.xml", score)):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def recorded(container: str, codec: str) -> bytes:
    data = io.BytesIO()
    with av.open(data, "w", format=container) as file:
        file.metadata.update(title="Air", date="1731")
        stream = file.add_stream(codec, 48_000, layout="stereo")
        stream.codec_context.bit_rate = 64_000
        tone = np.tile(0.3 * np.sin(np.arange(9600, dtype=np.float32) / 17), (2, 1))
        frame = av.AudioFrame.from_ndarray(tone, "fltp", "stereo")
        frame.sample_rate, frame.pts = 48_000, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


def _listen(path: Path) -> object:
    """All that touches the file's bytes. The model, which sees only samples, is not needed."""
    samples = sum(map(len, decode(path, 22_050))) + sum(map(len, decode_stereo(path, 8000, 0.1)))
    return samples, audio.read_tags(path), audio.duration(path), audio.sound_hash(path)


def _walk_and_read(path: Path) -> object:
    return readers.is_music(path), readers.read(path)


def _query(parse: Callable[[str], object]) -> Callable[[Path], object]:
    return lambda path: parse(path.read_bytes().decode(errors="replace"))


@functools.cache
def targets() -> dict[str, tuple[str, Callable[[Path], object], list[bytes]]]:
    """For each reader: a suffix, the call, and inputs to start from."""
    sample = {path.suffix: path.read_bytes() for path in SAMPLES.iterdir()}
    incipit = json.dumps({"keysig": "xF", "data": "'4C8DE/(6ABC)qq8ABr2C"}).encode()
    riff = b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + MIDI

    def small(suffix: str) -> list[bytes]:
        return [p.read_bytes() for at in (SAMPLES, CASES) for p in sorted(at.glob(f"*{suffix}"))]

    return {
        "midi": (".mid", readers.read, [MIDI, riff, *small(".mid")]),
        "musicxml": (".xml", _walk_and_read, small(".musicxml")),
        "mxl": (".mxl", readers.read, [packed(sample[".musicxml"])]),
        "musescore": (".mscx", readers.read, small(".mscx")),
        "mei": (".mei", readers.read, small(".mei")),
        "kern": (".krn", readers.read, small(".krn")),
        "abc": (".abc", readers.read, small(".abc")),
        "pae": (".pae", readers.read, [*small(".pae"), incipit]),
        "marc": (".xml", _walk_and_read, small(".xml")),
        "gabc": (".gabc", readers.read, small(".gabc")),
        "text": (".txt", _walk_and_read, small(".txt")),
        "cantus": (".csv", _walk_and_read, [b"incipit,volpiano\nAve,1---f--ij--Ij---4\n"]),
        "cue": (".cue", cue.read_sheet, small(".cue")),
        "catalogue": (".csv", read_catalogue, [sample[".csv"]]),
        # FFmpeg goes by the contents, so one suffix serves for every container.
        "audio": (".wav", _listen, [recorded(*pair) for pair in SOUNDS.items()]),
        "abc-query": ("", _query(abc.text_to_notes), [b"[K:D] A2 FA|:{g}B>c (3[CE]-DE|1 z:|2 ^f"]),
        "pae-query": ("", _query(pae.text_to_notes), [b"%G-2 $xF @3/4 '4C8DE/(6ABC)!4A^C!f+/i://"]),
    }


def mutate(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice((1, 1, 2, 3, 8))):
        at = chance.randint(0, len(data))
        end = at + chance.choice((0, 1, 1, 2, 8, 60))
        move = chance.randrange(7)
        if move == 0 and (numbers := list(re.finditer(rb"\d+", data))):
            (at, end), new = chance.choice(numbers).span(), chance.choice(NUMBERS)
        elif move == 1:
            new = chance.randbytes(end - at)
        elif move == 2:
            end, new = at, chance.choice(WORDS) * chance.choice((1, 1, 1, 2, 2000))
        elif move == 3:
            new = data[at:end] * chance.choice((0, 2, 3, 500))
        elif move == 4:
            source = chance.randint(0, len(data))
            new = data[source : source + chance.randint(1, 40)]
        else:
            # Whole lines keep most formats well formed, so they reach deeper.
            lines = data.splitlines(keepends=True) or [b""]
            place = chance.randrange(len(lines))
            lines[place : place + chance.randint(0, 1)] = [chance.choice(lines)] * (move - 5)
            at, end, new = 0, len(data), b"".join(lines)
        data = data[:at] + new + data[end:]
    return data[:200_000]


def fuzz(name: str, seconds: float, seed: int, corpus: Path | None, folder: Path) -> int:
    suffix, call, starts = targets()[name]
    if corpus and suffix:
        starts = starts + [
            p.read_bytes() for p in sorted(corpus.rglob(f"*{suffix}")) if p.stat().st_size < 8e3
        ]
    chance = random.Random(f"{name} {seed}")
    path = folder / f"{name}{suffix}"
    faults: set[str] = set()
    tried = taken = 0
    deadline = time.monotonic() + seconds
    while (began := time.monotonic()) < deadline:
        path.write_bytes(mutate(chance.choice(starts), chance))
        tried += 1
        fault = ""
        faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
        try:
            call(path)
            taken += 1
        except ReadError:
            pass
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{type(error).__name__} at {place.filename}:{place.lineno}"
        faulthandler.cancel_dump_traceback_later()
        if time.monotonic() - began > SLOW_SECONDS:
            fault = f"over {SLOW_SECONDS} s on input {tried}"
        if fault and fault not in faults:
            faults.add(fault)
            print(f"{name}: {fault}: {path.replace(folder / f'{name}-{tried}{suffix}')}")
    path.unlink(missing_ok=True)
    print(f"{name}: {tried:,} inputs, {taken:,} read, {len(faults)} faults", flush=True)
    return len(faults)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="for each reader")
    parser.add_argument("--reader", action="append", choices=list(targets()))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--corpus", type=Path, help="a folder of more files to start from")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="fuzz-readers-"))
    names = options.reader or targets()
    faults = sum(fuzz(n, options.seconds, options.seed, options.corpus, folder) for n in names)
    if not faults:
        folder.rmdir()
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
