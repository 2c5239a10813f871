"""Measure transcription, and fit the weights that pick its notes.

    python -m tools.bench.transcription speed FILE    times real time on one core, and peak memory
    python -m tools.bench.transcription cost FILE     the speed for notes alone, and with evidence
    python -m tools.bench.transcription accuracy OUT  note F-measure and calibration
    python -m tools.bench.transcription fit OUT       prints `picking.WEIGHTS`

OUT is the folder that `tools.data.recordings` wrote. `speed` needs Linux or macOS.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import numpy as np
import symusic

from pcsearch.listening import activations, basic_pitch, candidates, picking, solo, tuning
from pcsearch.listening.decoding import decode
from pcsearch.listening.listeners import LISTENERS, listen
from pcsearch.listening.model import model_path
from pcsearch.readers import audio
from tools.support.tasks import read_rendered

#: Seconds by which a right note may be early or late. A slow attack is heard after its note-on.
EARLY, LATE = 0.05, 0.12


def measure(path: Path) -> str:
    import resource

    start = time.perf_counter()
    seconds = audio.read(path)[0].source["seconds"]
    speed = seconds / (time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return f"{seconds:8.0f} s of sound {speed:6.1f}x real time {megabytes:6.0f} MB at peak"


def loop(source: Path, target: Path, minutes: float) -> None:
    """Repeat the source's packets, so that the long file costs as much to decode."""
    with av.open(str(target), "w") as output:
        stream, elapsed = None, 0
        while elapsed < minutes * 60:
            with av.open(str(source)) as container:
                sound = container.streams.audio[0]
                stream = stream or output.add_stream_from_template(sound)
                for packet in container.demux(sound):
                    if packet.size:
                        packet.pts = packet.dts = round(elapsed / packet.time_base)
                        elapsed += packet.duration * packet.time_base
                        packet.stream = stream
                        output.mux(packet)


def speed(path: Path, minutes: float) -> None:
    """Each file gets a new process, and the time includes loading the model."""
    model_path()
    with tempfile.TemporaryDirectory() as folder:
        long = Path(folder, "long.mka")
        loop(path, long, minutes)
        for file in (path, long):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(pool.submit(measure, file).result())


def cost(path: Path) -> None:
    """By the least CPU time of three runs."""
    speeds = {}
    for name, some in (
        ("notes alone", [basic_pitch.LISTENER, solo.LISTENER]),
        ("all", LISTENERS),
    ) * 3:
        start = time.process_time()
        seconds = listen(path, listeners=some).recording.seconds
        speeds[name] = max(speeds.get(name, 0), seconds / (time.process_time() - start))
    for name, own in speeds.items():
        print(f"{name:12}{own:6.1f}x real time {own / speeds['notes alone']:5.2f}")


def played(out: Path, row: dict, cents: float) -> np.ndarray:
    """Rows of onset and pitch, in the key that a transcription tuned by `cents` is in."""
    shift = round((row["tuning"] - cents) / 100)
    score = symusic.Score.from_midi((out / row["notes"]).read_bytes(), ttype="second")
    return np.array(sorted({(n.time, n.pitch + shift) for t in score.tracks for n in t.notes}))


def match(onset: np.ndarray, pitch: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each note, the row of `truth` with its onset and pitch class, or -1. A row is used once.

    The right octave is served first, and then the nearest onset.
    """
    late, interval = onset[:, None] - truth[:, 0], pitch[:, None] - truth[:, 1]
    ours, theirs = np.nonzero((late > -EARLY) & (late < LATE) & (interval % 12 == 0))
    order = np.argsort(np.abs(late[ours, theirs]) + np.abs(interval[ours, theirs]))
    matched, used = np.full(len(onset), -1), set()
    for note, row in zip(ours[order], theirs[order], strict=True):
        if matched[note] < 0 and row not in used:
            matched[note] = row
            used.add(row)
    return matched


def accuracy(out: Path, split: str) -> None:
    groups, judged = defaultdict(list), []
    for row in read_rendered(out, split):
        (reading,) = audio.read(out / row["file"])
        notes, truth = reading.notes, played(out, row, reading.source["tuning"])
        right = match(notes.onset, notes.pitch, truth) >= 0
        scores = right.mean(), right.sum() / len(truth), 2 * right.sum() / (len(notes) + len(truth))
        off = abs(row["tuning"])
        pitch = "A = 415" if off > 100 else "quarter-tone off" if off == 50 else "near A = 440"
        for group in ("all", row["instruments"], f"tuned {pitch}"):
            groups[group].append(scores)
        judged.append([notes.confidence, right])
    print(f"{'':24}files  precision  recall  F")
    for group, scores in sorted(groups.items()):
        print(f"{group:24}{len(scores):5}", *(f"{x:8.2f}" for x in np.mean(scores, axis=0)))
    confidence, right = np.concatenate(judged, axis=1)
    tenths = np.minimum(confidence * 10, 9).astype(int)
    for tenth in np.unique(tenths):
        print(f"confidence from {tenth / 10}: {right[tenths == tenth].mean():.2f} right")


def regress(features: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method, with a light ridge."""
    weights = np.zeros(features.shape[1])
    for _ in range(10):
        chance = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * (chance * (1 - chance))) @ features + np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (right - chance) - weights)
    return weights


def fit(out: Path) -> None:
    features, right = [], []
    for row in read_rendered(out, "fit"):
        path, rate = out / row["file"], activations.RATE
        cents = tuning.estimate_tuning(decode(path, rate, skim=True), rate)
        rate = tuning.tuned_rate(rate, cents)
        heard = activations.samples_to_blocks(decode(path, rate), model_path())
        blocks = list(candidates.activations_to_candidates(block.activations for block in heard))
        onset = np.concatenate([b.time for b in blocks]) * activations.FRAME_SAMPLES / rate
        pitch = np.concatenate([b.pitch for b in blocks]) + activations.LOWEST_PITCH
        features += [b.features for b in blocks]
        right.append(match(onset, pitch, played(out, row, cents)) >= 0)
    weights = regress(np.concatenate(features), np.concatenate(right))
    print(json.dumps(dict(zip(picking.WEIGHTS, weights.round(2).tolist(), strict=True)), indent=4))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["speed", "cost", "accuracy", "fit"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--minutes", type=float, default=60, help="speed: the long file's length")
    parser.add_argument("--split", choices=["fit", "test"], default="test", help="for accuracy")
    args = parser.parse_args()
    if args.what == "speed":
        speed(args.path, args.minutes)
    elif args.what == "cost":
        cost(args.path)
    elif args.what == "accuracy":
        accuracy(args.path, args.split)
    else:
        fit(args.path)


if __name__ == "__main__":
    main()
