"""How exactly, and how fast, `align` maps rendered recordings to their scores.

    python -m tools.bench.alignment DATA [--count 30] [--peer]

DATA holds what `tools.data.recordings` wrote. A rendering keeps one tempo, so the score's times are
bent by up to 30 % to give it something to follow. Both systems start from the audio file and the
same excerpt of the score. `--peer` runs synctoolbox's MrMsDTW, with chroma and DLNCO onsets, as its
own example for audio and score does. Times are CPU seconds, after one pair to warm up.
"""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path

import numpy as np
import symusic

from pcsearch import Notes, readers
from pcsearch.listening.decoding import decode
from pcsearch.works.alignment import align

CLOSE = 0.25  # seconds


def excerpt(data: Path, row: dict, seed: int) -> tuple[Notes, np.ndarray, np.ndarray]:
    """The bent score, and its bar lines' seconds in it and in the recording."""
    notes, (start, end) = readers.read(data / row["source"])[0].notes, row["stretch"]
    lines = symusic.Score(data / row["source"], ttype="second").get_downbeats()
    notes = notes[(notes.onset >= start) & (notes.onset < end)]
    lines = lines[(lines >= notes.onset.min()) & (lines <= notes.onset.max())]
    knots = np.arange(start - 3, end + 30, 3)
    bent = np.cumsum(3 * np.random.default_rng(seed).uniform(0.7, 1.3, len(knots)))
    bent -= np.interp(start, knots, bent)
    onset, ends, bars = (
        np.interp(t, knots, bent) for t in (notes.onset, notes.onset + notes.duration, lines)
    )
    return Notes.of(notes.pitch, onset, ends - onset), bars, (lines - start) / row["tempo"]


def ours(path: Path, score: Notes, bars: np.ndarray) -> np.ndarray:
    found = align(score, readers.read(path)[0].notes)
    return np.array([found.a_to_b(second) for second in bars], float)


def synctoolbox(path: Path, score: Notes, bars: np.ndarray) -> np.ndarray:
    import pandas
    from synctoolbox.dtw import mrmsdtw, utils
    from synctoolbox.feature import chroma, csv_tools, dlnco, pitch, pitch_onset
    from synctoolbox.feature.utils import estimate_tuning

    rate, samples = 50, np.concatenate(list(decode(path, 22050))).astype(float)
    cents = estimate_tuning(samples, 22050)
    columns = {"start": score.onset, "duration": score.duration, "pitch": score.pitch.astype(int)}
    table = pandas.DataFrame(columns | {"velocity": 80, "instrument": "piano"})
    pitches = (
        pitch.audio_to_pitch_features(samples, tuning_offset=cents, feature_rate=rate),
        csv_tools.df_to_pitch_features(table, feature_rate=rate),
    )
    peaks = (
        pitch_onset.audio_to_pitch_onset_features(samples, tuning_offset=cents),
        csv_tools.df_to_pitch_onset_features(table),
    )
    chromas = [chroma.quantize_chroma(chroma.pitch_to_chroma(f)) for f in pitches]
    onsets = [
        dlnco.pitch_onset_features_to_DLNCO(found, f.shape[1], feature_rate=rate)
        for found, f in zip(peaks, chromas, strict=True)
    ]
    shift = utils.compute_optimal_chroma_shift(
        *(chroma.quantized_chroma_to_CENS(f, 201, 50, rate)[0] for f in chromas)
    )
    chromas[1], onsets[1] = np.roll(chromas[1], shift, 0), np.roll(onsets[1], shift, 0)
    way = mrmsdtw.sync_via_mrmsdtw(
        *chromas, *onsets, rate, step_weights=np.array([1.5, 1.5, 2.0]), threshold_rec=10**6
    )
    theirs, written = utils.make_path_strictly_monotonic(way) / rate
    return np.interp(bars, written, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--peer", action="store_true")
    args = parser.parse_args()
    rows = map(json.loads, (args.data / "rendered.jsonl").read_text(encoding="utf-8").splitlines())
    rows = [row for row in rows if row["split"] == "test" and row["source"].startswith("scores/")]
    cases = [
        (args.data / row["file"], *excerpt(args.data, row, seed))
        for seed, row in enumerate(rows[: args.count])
    ]
    for system in (ours, synctoolbox)[: 1 + args.peer]:
        system(*cases[0][:3])
        start = time.process_time()
        errors = np.concatenate([abs(system(*case[:3]) - case[3]) for case in cases])
        errors[np.isnan(errors)] = np.inf
        print(
            f"{system.__name__}: {np.mean(errors <= CLOSE):.3f} of {len(errors)} bars within "
            f"{CLOSE} s, median error {np.median(errors):.3f} s, "
            f"{(time.process_time() - start) / len(cases):.2f} s a recording"
        )


if __name__ == "__main__":
    main()
