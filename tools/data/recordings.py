"""Render scores as varied recordings, to fit and test retrieval on transcriptions.

    python -m tools.data.recordings DATA OUT

Needs `fluidsynth` and a General MIDI sound font. Writes OUT/rendered-fit/ and OUT/rendered-test/
(Opus), OUT/rendered-notes/ (the notes that each recording plays, as MIDI) and OUT/rendered.jsonl.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

import av
import numpy as np
import symusic

RATE = 24_000
STRETCH_SECONDS = 90
COUNTS = {"fit": 100, "test": 220}

#: Layers of General MIDI programs for the low, middle and high notes, and the layer's shift.
INSTRUMENTS = {
    "piano": [((0, 0, 0), 0)],
    "strings": [((42, 41, 40), 0)],
    "string orchestra": [((48, 49, 48), 0)],
    "winds": [((70, 71, 73), 0)],
    "choir": [((52, 52, 52), 0)],
    "voice and piano": [((0, 0, 53), 0)],
    "organ": [((19, 19, 19), 0)],
    "guitar": [((24, 24, 24), 0)],
    "orchestra": [((48, 48, 48), 0), ((70, 60, 68), 0), ((43, None, None), -12)],
}
#: The widest vibrato, in cents to either side, of the programs that have one.
VIBRATO = {40: 50, 41: 50, 42: 50, 52: 50, 53: 130, 68: 30, 73: 30}


def load(path: Path) -> np.ndarray:
    """Rows of onset, duration, pitch and program, by onset."""
    rows = [
        (note.time, note.duration, note.pitch, track.program)
        for track in symusic.Score.from_midi(path.read_bytes(), ttype="second").tracks
        if not track.is_drum
        for note in track.notes
    ]
    return np.array(sorted(rows))


def runs(notes: np.ndarray) -> set[bytes]:
    """Every run of 12 pitches, which two files share widely only if they are the same music."""
    pitch = notes[np.lexsort((notes[:, 2], np.round(notes[:, 0] * 20))), 2]
    text = pitch.astype(np.uint8).tobytes()
    return {text[i : i + 12] for i in range(len(text) - 11)}


def score_to_work(name: str) -> str:
    """A score's name without its movement. A prelude and its fugue are one work."""
    composer, title, *rest = name.split("-")
    if composer == "Bach":
        return f"Bach-{rest[0]}"
    numbered = re.fullmatch(r"\w+_Sonatas", title)
    return "-".join([composer, title, *rest[: bool(numbered)]])


def group_works(data: Path) -> dict[str, list[Path]]:
    """Each work's movements, with one file for each movement.

    MusicNet's files have only numbers. Movements are numbered closely, so a work is a run of near
    numbers, whatever the instruments (a movement may add pizzicato); joining two works by mistake
    does no harm. Its solo piano files are left out, as many are works that `scores/` has too. A
    file that repeats another's music is dropped, and their works are joined.
    """
    work_of: dict[Path, str] = {}
    number, work = 0, ""
    kept: dict[Path, set[bytes]] = {}
    joins = []
    for path in [*sorted(data.glob("musicnet/*.mid")), *sorted(data.glob("scores/*.mid"))]:
        notes = load(path)
        if path.parent.name == "scores":
            work = score_to_work(path.stem)
        elif not notes[:, 3].any():
            continue
        else:
            work = work if int(path.stem) - number <= 4 else f"musicnet-{path.stem}"
            number = int(path.stem)
        ours = runs(notes)
        same = [p for p, its in kept.items() if len(ours & its) > 0.1 * min(len(ours), len(its))]
        joins += [(path, other) for other in same]
        work_of[path] = work
        if not same:
            kept[path] = ours
    for path, other in joins:
        old, new = work_of[path], work_of[other]
        work_of = {p: new if work == old else work for p, work in work_of.items()}
    works: dict[str, list[Path]] = {}
    for path in kept:
        works.setdefault(work_of[path], []).append(path)
    return works


def split_works(works: dict[str, list[Path]], rng: np.random.Generator) -> list[tuple]:
    """(split, work, file) for each recording, with each work wholly in one split."""
    pools: dict[str, list[tuple]] = {split: [] for split in COUNTS}
    for work in rng.permutation(sorted(works)).tolist():
        split = min(COUNTS, key=lambda name: len(pools[name]) / COUNTS[name])
        pools[split] += [(split, work, path) for path in works[work]]
    return [
        pool[i]
        for split, pool in pools.items()
        for i in rng.permutation(len(pool))[: COUNTS[split]]
    ]


def add_vibrato(track: symusic.Track, cents: float, rng: np.random.Generator) -> None:
    times = np.arange(0, track.end(), 1 / 80)
    swell = 0.75 + 0.25 * np.sin(times * rng.uniform(1, 3))
    bends = cents * swell * np.sin(2 * np.pi * rng.uniform(5, 6.8) * times) * 8192 / 200
    for at, bend in zip(times, bends, strict=True):
        track.pitch_bends.append(symusic.PitchBend(at, int(bend), "second"))


def perform(source: Path, rng: np.random.Generator) -> tuple[symusic.Score, dict]:
    """A stretch of the source as played, and the choices made for it."""
    notes = load(source)
    start = round(rng.uniform(0, max(0, notes[-1, 0] - STRETCH_SECONDS)), 2)
    notes = notes[(notes[:, 0] >= start) & (notes[:, 0] < start + STRETCH_SECONDS)]
    written = rng.random() < (0.45 if notes[:, 3].any() else 0.1)
    instruments = str(rng.choice(list(INSTRUMENTS)))
    if written:
        instruments = "as written" if notes[:, 3].any() else "piano"
    tempo = round(float(np.exp(rng.uniform(-0.25, 0.2))), 3)
    tunings = [rng.normal(0, 10), rng.choice([-50, 50]), 1200 * np.log2(415 / 440)]
    choices = {
        "stretch": [start, round(min(start + STRETCH_SECONDS, notes[-1, 0] + 0.01), 2)],
        "tempo": tempo,
        "instruments": instruments,
        "tuning": round(float(tunings[rng.choice(3, p=[0.6, 0.2, 0.2])]), 1),
        "vibrato": round(rng.uniform(0, 1), 2),
        "reverb_seconds": round(rng.uniform(0.3, 2.5), 2),
        "reverb_db": round(rng.uniform(-15, 0), 1),
        "noise_db": round(rng.uniform(-50, -20), 1),
    }
    onset = np.maximum(0, (notes[:, 0] - start) / tempo + rng.normal(0, 0.008, len(notes)))
    duration = np.clip(notes[:, 1] / tempo * rng.uniform(0.85, 1), 0.05, 8)
    velocity = 80 + 15 * np.sin(onset / rng.uniform(1, 4)) + rng.normal(0, 7, len(notes))
    tracks: dict[int, symusic.Track] = {}
    for at, length, pitch, program, loud in zip(
        onset, duration, notes[:, 2].astype(int), notes[:, 3].astype(int), velocity, strict=True
    ):
        for programs, shift in INSTRUMENTS.get(instruments, [((program,) * 3, 0)]):
            if (played := programs[int(pitch >= 55) + int(pitch >= 67)]) is not None:
                track = tracks.setdefault(played, symusic.Track(program=played, ttype="second"))
                loudness = int(np.clip(loud, 30, 120))
                track.notes.append(symusic.Note(at, length, pitch + shift, loudness, "second"))
    for program in sorted(tracks.keys() & VIBRATO.keys()):
        add_vibrato(tracks[program], VIBRATO[program] * choices["vibrato"], rng)
    score = symusic.Score(960, ttype="second")
    score.tracks.extend(list(tracks.values()))
    return score, choices


def synthesise(score: symusic.Score, cents: float, font: Path) -> np.ndarray:
    """Mono samples at RATE. Made slowly at a lower rate, they play back sharp and in time."""
    ratio = 2 ** (cents / 1200)
    end = score.end() + 1
    with tempfile.TemporaryDirectory() as folder:
        midi, raw = Path(folder, "in.mid"), Path(folder, "out.raw")
        midi.write_bytes(score.adjust_time([0, end], [0, end * ratio]).dumps_midi())
        command = ["fluidsynth", "-niq", "-R0", "-C0", "-Traw", "-Ofloat"]
        command += ["-o", "synth.dynamic-sample-loading=1", "-r", str(round(RATE / ratio))]
        subprocess.run([*command, "-F", raw, font, midi], check=True, capture_output=True)
        return np.fromfile(raw, np.float32).reshape(-1, 2).mean(axis=1)[: int(end * RATE)]


def add_room(dry: np.ndarray, choices: dict, rng: np.random.Generator) -> np.ndarray:
    """Add reverberation that falls by 60 dB in `reverb_seconds`, and white noise."""
    count = int(choices["reverb_seconds"] * RATE)
    response = rng.standard_normal(count) * np.logspace(0, -3, count)
    response *= 10 ** (choices["reverb_db"] / 20) / np.linalg.norm(response)
    response[0] = 1
    size = -(-(len(dry) + count) // 2**18) * 2**18
    spectrum = np.fft.rfft(dry, size) * np.fft.rfft(response.astype(np.float32), size)
    wet = np.fft.irfft(spectrum)[: len(dry)]
    wet += rng.standard_normal(len(wet), np.float32) * wet.std() * 10 ** (choices["noise_db"] / 20)
    return 0.8 * wet / np.abs(wet).max()


def save(samples: np.ndarray, path: Path) -> None:
    with av.open(str(path), "w") as container:
        options = {"b": "40k", "compression_level": "0"}
        stream = container.add_stream("libopus", RATE, options, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--font", type=Path, default="/usr/share/sounds/sf2/FluidR3_GM.sf2")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not args.font.is_file():
        parser.error(f"no sound font at {args.font}; give one with --font")
    for folder in (*COUNTS, "notes"):
        (args.out / f"rendered-{folder}").mkdir(parents=True, exist_ok=True)
    plan = split_works(group_works(args.data), np.random.default_rng(args.seed))
    with (args.out / "rendered.jsonl").open("w", encoding="utf-8") as manifest:
        for number, (split, work, source) in enumerate(plan):
            rng = np.random.default_rng([args.seed, number])
            score, choices = perform(source, rng)
            row = {
                "file": f"rendered-{split}/{number:03}.opus",
                "notes": f"rendered-notes/{number:03}.mid",
                "source": source.relative_to(args.data).as_posix(),
                "split": split,
                "work": work,
            }
            (args.out / row["notes"]).write_bytes(score.dumps_midi())
            dry = synthesise(score, choices["tuning"], args.font)
            save(add_room(dry, choices, rng), args.out / row["file"])
            print(json.dumps(row | choices), file=manifest, flush=True)


if __name__ == "__main__":
    main()
