"""Make a catalogue of incipits, as RISM exports one, by varying real tunes.

    python -m tools.data.incipits OUT.xml FOLDER... [--count 1000000]

Each incipit is a stretch of one of the folders' tunes, in a random key, with a few notes moved,
dropped or doubled. OUT may end in .xml, .xml.gz or .pae. The first n of any count are the same.
"""

from __future__ import annotations

import argparse
import gzip
import itertools
import random
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from pcsearch import readers

NAMES = "nC xC nD bE nE nF xF nG xG nA bB nB".split()  # noqa: SIM905
LENGTHS = {0.25: "6", 0.5: "8", 0.75: "8.", 1: "4", 1.5: "4.", 2: "2", 3: "2.", 4: "1"}
KINDS = "Arias Masses Minuets Motets Sonatas Songs Symphonies Hymns Duets Marches".split()  # noqa: SIM905
A_RECORD = 2

#: Pitches, and lengths in quarter notes.
Incipit = list[tuple[int, float]]


def read_tunes(folders: list[Path]) -> list[Incipit]:
    tunes, values = [], np.array(list(LENGTHS))
    for path in sorted(p for folder in folders for p in folder.rglob("*") if readers.is_music(p)):
        for notes in (reading.notes for reading in readers.read(path) if len(reading.notes) > 24):
            steps = np.diff(notes.onset, append=notes.seconds)
            beats = steps / np.median(steps[steps > 0])
            lengths = values[np.abs(beats[:, None] - values).argmin(1)]
            tunes.append(list(zip(notes.pitch.tolist(), lengths.tolist(), strict=True)))
    return tunes


def vary(tunes: list[Incipit]) -> Iterator[Incipit]:
    chance = random.Random(0)
    while True:
        tune, count = chance.choice(tunes), chance.randint(12, 24)
        start = chance.randrange(len(tune) - count)
        shift = chance.randint(60, 76) - tune[start][0]
        notes = [(pitch + shift, length) for pitch, length in tune[start : start + count]]
        for _ in range(chance.randint(2, 5)):
            at = chance.randrange(len(notes))
            moved = (
                notes[at][0] + chance.choice((-5, -4, -3, -2, -1, 1, 2, 3, 4, 5)),
                notes[at][1],
            )
            notes[at : at + 1] = chance.choice(([moved], [moved], [notes[at], moved], []))
        yield [(min(max(pitch, 36), 96), length) for pitch, length in notes]


def to_code(incipit: Incipit) -> str:
    code, octave, value, filled, altered = [], 0, 0.0, 0.0, set()
    for pitch, length in incipit:
        if pitch // 12 - 1 != octave:
            octave = pitch // 12 - 1
            code.append("'" * (octave - 3) or "," * (4 - octave))
        sign, letter = NAMES[pitch % 12]
        altered |= {letter} if sign != "n" else set()
        code.append(LENGTHS[length] * (length != value) + sign * (letter in altered) + letter)
        value, filled = length, filled + length
        if filled >= 4:
            code.append("/")
            filled, altered = 0, set()
    return "".join(code)


def to_record(number: int, codes: tuple[str, ...]) -> str:
    def field(tag: str, **parts: object) -> str:
        inner = (
            f'<marc:subfield code="{c}">{escape(str(v))}</marc:subfield>' for c, v in parts.items()
        )
        return f'<marc:datafield tag="{tag}" ind1=" " ind2=" ">{"".join(inner)}</marc:datafield>\n'

    fields = [
        field("031", a=1, b=n, c=1, g="G-2", o="c", p=code) for n, code in enumerate(codes, 1)
    ]
    fields += field("040", a="DE-633"), field("100", a=f"Composer{number * 7919 % 30_000}, A.")
    fields += field("240", a=KINDS[number % 10]), field("852", a="X-Y", c=f"Ms {number}")
    control = f'<marc:controlfield tag="001">{number}</marc:controlfield>\n'
    return f"<marc:record>\n{control}{''.join(fields)}</marc:record>\n"


def write(out: Path, tunes: list[Incipit], count: int) -> None:
    codes = map(to_code, itertools.islice(vary(tunes), count))
    with gzip.open(out, "wt", 1) if out.suffix == ".gz" else out.open("w") as file:
        if out.suffix == ".pae":
            file.writelines(f"%G-2@c {code}\n" for code in codes)
            return
        file.write('<marc:collection xmlns:marc="http://www.loc.gov/MARC21/slim">\n')
        groups = iter(lambda: tuple(itertools.islice(codes, A_RECORD)), ())
        file.writelines(itertools.starmap(to_record, enumerate(groups, 1)))
        file.write("</marc:collection>\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=1_000_000)
    options = parser.parse_args()
    write(options.out, read_tunes(options.folders), options.count)


if __name__ == "__main__":
    main()
