"""Fit how predictable tunes and flattened chords are."""

from pathlib import Path

import numpy as np

from pcsearch.kernels.surprise import CUES, describe_choices
from pcsearch.notes import notes_to_pitch_classes
from pcsearch.query import parse
from pcsearch.readers import read
from pcsearch.search.background import choice_chances
from tools.fit.optimiser import minimise, save_weights
from tools.support.tasks import read_task


def fit(strings: list[np.ndarray]) -> list[float]:
    described = [describe_choices(string.astype(np.int64)) for string in strings]
    pairs, cues = (np.concatenate([d[k][1:] for d in described]) for k in (0, 1))
    played = np.eye(12)[np.concatenate([string[1:] for string in strings])]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = choice_chances(pairs, cues, weights)
        error = (chances - played).reshape(-1)
        slope = np.append(
            np.bincount(pairs.reshape(-1), error, 144), error @ cues.reshape(-1, CUES)
        )
        return -np.log(chances[played > 0]).sum() + weights @ weights / 2, slope + weights

    weights = minimise(loss, np.zeros(144 + CUES))
    print(f"{len(played)} notes, {loss(weights)[0] / len(played):.3f} nats each")
    return weights.round(2).tolist()


def train(data: Path) -> None:
    themes = read_task(data, "themes") + read_task(data, "ensemble-themes")
    tunes = [parse(case["query"]).pattern.pitch for case in themes]
    tunes += [read(path)[0].notes.pitch[:32] % 12 for path in sorted(data.glob("folk/*"))[::3]]
    rng, chords = np.random.default_rng(0), []
    for path in sorted(data.glob("scores/*")) + sorted(data.glob("musicnet/*")):
        string = notes_to_pitch_classes(read(path)[0].notes)
        chords += [
            string[at : at + rng.integers(20, 120)] for at in rng.integers(0, len(string) - 20, 2)
        ]
    save_weights("background", "tune", fit(tunes), {"themes and folk tunes": len(tunes)})
    save_weights("background", "chords", fit(chords), {"parts of scores": len(chords)})
