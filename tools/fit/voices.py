"""Fit the voice graph's network, and write it to pcsearch/kernels/voices.json.

    python -m tools.fit.voices DATA STORE [--hold-out FOLD]

Each example is a pair of nearby notes where a theme sounds, labelled by whether the theme goes
from the one to the other. `--hold-out` leaves one fold of works out and reports the loss on it.
"""

import argparse
import dataclasses
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pcsearch import Index
from pcsearch.kernels import voices
from pcsearch.kernels.voice_features import FEATURES, MARGIN, REACH, all_edges
from pcsearch.notes import Notes, notes_to_chords
from pcsearch.notes.lines import top_line
from pcsearch.query import parse
from pcsearch.readers import read
from tools.fit.theme_labels import find_theme
from tools.support.tasks import fold_of, read_rendered, read_task, short_name

HIDDEN = 20
rng = np.random.default_rng(0)


def examples(notes: Notes, path: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, labels and weights. Far-fetched wrong edges are sampled, and weigh more."""
    first = max(0, path[0, 0] - MARGIN)
    chord = notes_to_chords(notes)[first : path[-1, 0] + MARGIN]
    notes, at = notes[first : path[-1, 0] + MARGIN], path[:, 0] - first
    features, possible = all_edges(notes, chord)
    label, known = np.zeros(possible.shape, bool), np.zeros(len(possible), bool)
    for k in np.flatnonzero(np.diff(path[:, 1]) == 1):
        label[at[k + 1], at[k + 1] - at[k] - 1] = True
        known |= (chord > chord[at[k]]) & (chord <= chord[at[k + 1]])
        known[at[k + 1]] = True
    chance = np.where(label, 1, np.minimum(1, 3 / np.arange(1, REACH + 1) ** 1.1))
    note, back = np.nonzero(possible & known[:, None] & (rng.random(label.shape) < chance))
    rows = features[note, back]
    return rows, label[note, back], 1 / chance[note, back]


def theme_paths(data: Path) -> Iterator[tuple[int, Notes, np.ndarray]]:
    """Real themes as they are played; some again with no dynamics, and some alone."""
    for task in ("themes-rhythm", "ensemble-themes-rhythm"):
        for case in read_task(data, task):
            theme, fold = parse(case["query"]).pattern, fold_of(case["id"])
            beats = np.concatenate([[0], np.cumsum(theme.gap[:-1])])
            for name in case["relevant"]:
                notes = read(data / name)[0].notes
                for number, path in enumerate(find_theme(theme.pitch, beats, notes)):
                    yield fold, notes, path
                    if number == 0 and rng.random() < 0.3:
                        flat = np.full(len(notes), 80, np.uint8)
                        yield fold, dataclasses.replace(notes, velocity=flat), path
            if rng.random() < 0.3:
                scale = rng.uniform(0.15, 0.6) / np.median(np.diff(beats))
                lengths = np.diff(beats, append=beats[-1] + 1) * scale
                alone = Notes.of(theme.pitch, beats * scale, lengths, notated=True)
                yield fold, alone, np.repeat(np.arange(len(alone)), 2).reshape(-1, 2)


def part_paths(data: Path) -> Iterator[tuple[int, Notes, np.ndarray]]:
    """Single lines of ensemble parts, the bass and inner ones too, mostly with the parts hidden."""
    for file in sorted(data.glob("musicnet/*.mid")):
        notes = read(file)[0].notes
        if notes.part is None or not np.ptp(notes.part):
            continue
        chord = notes_to_chords(notes)
        for _ in range(4):
            own = np.flatnonzero(notes.part == rng.choice(np.unique(notes.part)))
            line = own[rng.integers(len(own)) :][:16]
            if len(line) == 16 and np.diff(chord[line]).all() and np.diff(line).max() <= REACH // 2:
                shown = notes if rng.random() < 0.3 else dataclasses.replace(notes, part=None)
                yield fold_of(file.name), shown, np.column_stack([line, np.arange(16)])


def recorded_paths(data: Path, store: Path) -> Iterator[tuple[int, Notes, np.ndarray]]:
    """The top lines of the rendered recordings for fitting, as they were transcribed."""
    with Index(store) as index:
        ids = {short_name(piece.path): piece.id for piece in index.pieces()}
        for case in read_rendered(data, "fit"):
            heard, played = index.notes(ids[case["file"]]), read(data / case["notes"])[0].notes
            top = played[top_line(played)]
            for start in rng.integers(0, max(1, len(top) - 20), 3):
                line = top[start : start + 20]
                apart = np.abs(heard.onset - line.onset[:, None])
                apart += heard.pitch != line.pitch[:, None]
                found = np.flatnonzero(apart.min(axis=1) < 0.1)
                path = np.column_stack([apart.argmin(axis=1)[found], found])
                steps = np.diff(path[:, 0])
                if len(path) > 8 and steps.min() > 0 and steps.max() <= REACH:
                    yield fold_of(case["work"]), heard, path


def log_odds(network: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hidden = np.maximum(x @ network[:, :FEATURES].T + network[:, FEATURES], 0)
    return hidden @ network[:, -1], hidden


def loss(network: np.ndarray, x: np.ndarray, label: np.ndarray, weight: np.ndarray) -> float:
    """Nats for each edge of a theme."""
    z = log_odds(network, x)[0]
    return float(weight @ np.logaddexp(0, np.where(label, -z, z)) / label.sum())


def fit(x: np.ndarray, label: np.ndarray, weight: np.ndarray, steps: int = 20_000) -> np.ndarray:
    """Adam, with weight decay."""
    network = rng.normal(0, 0.15, (HIDDEN, FEATURES + 2)).astype(np.float32)
    mean, square, weight = np.zeros_like(network), np.zeros_like(network), weight / weight.mean()
    for step in range(steps):
        batch = rng.integers(0, len(x), 1024)
        rows = x[batch]
        z, hidden = log_odds(network, rows)
        error = ((0.5 + np.tanh(z / 2) / 2 - label[batch]) * weight[batch]).astype(np.float32)
        inner = np.outer(error, network[:, -1]) * (hidden > 0)
        gradient = np.column_stack([inner.T @ rows, inner.sum(axis=0), error @ hidden])
        gradient = gradient / len(batch) + 1e-4 * network
        mean += 0.1 * (gradient - mean)
        square += max(0.002, 1 / (step + 1)) * (gradient**2 - square)
        network -= 0.006 * (1 - step / steps) * mean / (np.sqrt(square) + 1e-9)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path, help="a store that holds DATA/rendered-fit")
    parser.add_argument("--hold-out", type=int, nargs="*", default=[])
    args = parser.parse_args()
    sets: dict[bool, list] = {False: [], True: []}
    sources = (theme_paths(args.data), part_paths(args.data), recorded_paths(args.data, args.store))
    for fold, notes, path in itertools.chain(*sources):
        sets[fold in args.hold_out].append(examples(notes, path))
    train, test = ([np.concatenate(c) for c in zip(*sets[k], strict=True)] for k in (False, True))
    network = fit(*train)
    print(f"{train[1].sum()} theme edges among {len(train[1])}; loss {loss(network, *train):.3f}")
    if test:
        print(f"held out: loss {loss(network, *test):.3f}")
    rows = ",\n".join(json.dumps([round(float(w), 3) for w in unit]) for unit in network)
    voices.WEIGHTS.write_text(f"[\n{rows}\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
