"""Refit every weight of the search, each part on those before it.

    python -m tools.fit DATA STORE [--only PART...] [--channels NAME...]

STORE holds DATA's giantmidi, musicnet, folk, tunes, bands, songs and rendered-fit, the last with
the tasks of `tools.data.rendered_tasks`. Its recordings are put there by `tools.train.stores`, as
the `folds` hear them. The weights go to pcsearch/search/weights, where each file says what
it was fitted on. After `voices`, raise DERIVATION in pcsearch/store/segments.py.
"""

import argparse
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np

from pcsearch.search.channels import family, melody, passage
from pcsearch.search.channels.sung.channel import SUNG
from pcsearch.search.registry import CHANNELS
from pcsearch.store import Store, upkeep
from tools.fit import background, cases, charges, cues, heard, odds, singing
from tools.fit.cases import Collection


def fit_background(music: Collection, _: argparse.Namespace) -> None:
    background.train(music.data)


def fit_charges(music: Collection, args: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    noisy = list(cases.noisy_tunes(music, rng))
    excerpts = [*cases.excerpts(music, rng)][::3]
    excerpts += music.cases("rendered-fit-100", "band-scores")
    for channel, group, some in (
        (melody.MELODY, "charges", [*music.cases("themes-slips", "themes-12", "themes-rhythm")]),
        (melody.GAPPED, "charges", noisy[::2]),
        (melody.GAPPED, "rhythm_charges", noisy[1::2]),
        (passage.PASSAGE, "charges", excerpts),
        (family.FAMILY, "charges", [*music.cases("folk")]),
        (SUNG, "charges", singing.real(music) if "sung" in args.channels else []),
    ):
        if channel.name in args.channels:
            charges.train(channel, group, [(c, music.request(c)) for c in some[:: args.every]])


def fit_cues(music: Collection, args: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    themes = [*music.cases(*cases.THEMES, *cases.ENSEMBLE, "rendered-fit-theme")]
    themes += cases.fragments(music, rng)
    # Real themes in clean pieces teach the gapped channel where people's tunes start.
    noisy = [*cases.noisy_tunes(music, rng, 16), *music.cases(*cases.REAL[1:]), *themes[::3]]
    for name, some in (("melody", themes), ("gapped", noisy)):
        if name in args.channels:
            cues.train(music, some[:: args.every], name, folds=args.folds)


def fit_heard(music: Collection, args: argparse.Namespace) -> None:
    if "heard" in args.channels:
        heard.train(music, args.every, folds=args.folds)


def fit_singing(music: Collection, args: argparse.Namespace) -> None:
    if "sung" in args.channels:
        singing.train(music, every=args.every, folds=args.folds)
    if "sung_heard" in args.channels:
        singing.train_recordings(music, every=args.every, folds=args.folds)


def fit_odds(music: Collection, args: argparse.Namespace) -> None:
    searches = []
    for seed, source in enumerate(
        [*cases.SOURCES, singing.hums, heard.sung_lines, heard.bass_lines]
    ):
        kept = args.keep and args.keep / f"{source.__name__}.pickle"
        if kept and kept.exists():
            searches += pickle.loads(kept.read_bytes())
            continue
        some = list(source(music, np.random.default_rng(seed)))[:: args.every]
        searches += (own := list(odds.run(music, some, args.channels, seed)))
        if kept:
            kept.parent.mkdir(exist_ok=True)
            kept.write_bytes(pickle.dumps(own))
    odds.train(searches, args.channels, folds=args.folds)


PARTS = {
    "background": fit_background,
    "charges": fit_charges,
    "cues": fit_cues,
    "heard": fit_heard,
    "singing": fit_singing,
    "odds": fit_odds,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    names, parts = [channel.name for channel in CHANNELS], ["voices", *PARTS]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--channels", nargs="+", choices=names, default=names)
    parser.add_argument("--every", type=int, default=1, help="fit on every Nth search")
    parser.add_argument("--folds", action="store_true", help="report cross-validated figures")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps the odds' searches for reuse"
    )
    args = parser.parse_args()
    if "voices" in args.only:
        subprocess.run(
            [sys.executable, "-m", "tools.fit.voices", args.data, args.store], check=True
        )
        upkeep.reindex(args.store)
    store = Store(args.store)
    with store.read() as snapshot:
        music = Collection(args.data, store, snapshot)
        for name in (name for name in PARTS if name in args.only):
            PARTS[name](music, args)


if __name__ == "__main__":
    main()
