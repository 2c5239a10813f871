"""Train the melody network.

    python -m tools.train DATA WORK [--folds]

DATA has the benchmark data, and `rendered.jsonl` from `tools.data.recordings`. Needs FluidSynth,
espeak-ng and the sound fonts that `studio.py` names. Each step's result is kept in WORK, so delete
what is to be made again. The network learns from made clips alone, then labels the real recordings,
and then learns from both. `--folds` also trains the networks that `tools.train.stores` uses for
figures on works that were not trained on.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pcsearch.listening import melody
from tools.train import examples, pairs
from tools.train.fitting import first_weights, fit
from tools.train.folds import trained_on

MADE_SHARES = {"classical": 0.4, "arranged": 0.25, "sung": 0.3, "tuneless": 0.05}
SHARES = {kind: 0.45 * share for kind, share in MADE_SHARES.items()}
SHARES |= {"band": 0.29, "song": 0.17, "concert": 0.09}
FIRST_STEPS, LATER_STEPS = 4500, 2000


def kept(path: Path, train: Callable[[], dict]) -> dict:
    if not path.exists():
        print(f"Training {path.stem}")
        np.savez(path, **{name: array.astype(np.float16) for name, array in train().items()})
    return dict(melody.load_weights(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--folds", action="store_true")
    args = parser.parse_args()
    made, untrained = examples.made(args.data, args.work), first_weights(np.random.default_rng(0))
    first = kept(
        args.work / "first.npz", lambda: fit(untrained, made, MADE_SHARES, FIRST_STEPS, 0.012)
    )
    real = pairs.real(args.data, args.work, first)
    for name, names in trained_on(args.data).items():
        if args.folds or name == "all":
            seen = made + [example for example in real if example.name in names]
            kept(
                args.work / f"{name}.npz", lambda s=seen: fit(first, s, SHARES, LATER_STEPS, 0.007)
            )
    melody.WEIGHTS.write_bytes((args.work / "all.npz").read_bytes())


if __name__ == "__main__":
    main()
