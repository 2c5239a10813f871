"""Put recordings in stores as `pcsearch add` would, from what `tools.train` has kept.

    python -m tools.train.stores DATA WORK NETWORK FOLDERS STORE...

FOLDERS are under DATA, with commas between. NETWORK is one of those in WORK, or `none` for notes
alone, or `folds`: then each recording is heard by a network that was not trained on its work.
A recording that is in a store already is replaced.
"""

from __future__ import annotations

import sys
import zlib
from pathlib import Path

import numpy as np

from pcsearch import Index
from pcsearch.listening import melody
from pcsearch.listening.listeners import Hearing
from pcsearch.notes.evidence import MELODY
from pcsearch.readers import audio
from pcsearch.store import segments
from tools.support.tasks import short_name
from tools.train.cache import hear
from tools.train.folds import trained_on


def evidence_of(work: Path, path: Path, network: str) -> np.ndarray:
    weights, kept = work / f"{network}.npz", work / network / f"{path.parent.name}-{path.name}.npy"
    if not kept.exists() or kept.stat().st_mtime < weights.stat().st_mtime:
        (recording, *_), planes = hear(work, path)
        kept.parent.mkdir(exist_ok=True)
        np.save(kept, melody.planes_to_evidence(melody.load_weights(weights), planes, recording))
    return np.load(kept)


def stranger_to(name: str, seen: dict[str, set[str]]) -> str:
    """A fold that was not trained on a recording."""
    folds = [fold for fold in ("even", "odd") if name not in seen[fold]]
    return folds[zlib.crc32(name.encode()) % len(folds)]


def main(data: Path, work: Path, network: str, folders: str, *stores: str) -> None:
    seen, pieces = trained_on(data), []
    for path in sorted(path for folder in folders.split(",") for path in (data / folder).iterdir()):
        chosen = stranger_to(short_name(str(path)), seen) if network == "folds" else network
        evidence = {} if network == "none" else {MELODY: evidence_of(work, path, chosen)}
        recording, notes, transcriber = hear(work, path)[0]
        reading = audio.hearing_to_reading(Hearing(recording, notes, evidence, transcriber))
        prepared = segments.prepare(reading.notes, evidence)
        pieces.append((prepared, str(path.resolve()), reading.metadata, reading.source))
    for store in stores:
        with Index(store, create=True) as index, index.store.write() as writer:
            for piece in pieces:
                old = [found.id for found in writer.find("path", piece[1])]
                writer.add(*piece, replacing=old[0] if old else None)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
