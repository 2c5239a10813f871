"""Listen to each recording once, and keep what the network is shown.

python -m tools.train.cache WORK FILE...
"""

from __future__ import annotations

import pickle
import sys
from pathlib import Path

import numpy as np

from pcsearch.listening import basic_pitch, solo
from pcsearch.listening.listener import Heard, Listener
from pcsearch.listening.listeners import listen
from pcsearch.listening.planes import POOLED, blocks_to_planes


def _keep(recording, parts, _) -> Heard:
    frames = int(recording.seconds / recording.frame_seconds / POOLED) + 1
    return Heard(evidence={"planes": np.concatenate(parts)[:frames]})


PLANES = Listener("planes", 1, _keep, blocks_to_planes)


def hear(work: Path, path: Path, *, notes: bool = True) -> tuple[tuple, np.ndarray]:
    """A recording's notes, and its planes, which are mapped from the disk."""
    kept = work / "heard" / f"{path.parent.name}-{path.name}.pickle"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        hearing = listen(path, listeners=[basic_pitch.LISTENER, solo.LISTENER] * notes + [PLANES])
        np.save(kept.with_suffix(".npy"), hearing.evidence.pop("planes"))
        kept.write_bytes(pickle.dumps((hearing.recording, hearing.notes, hearing.transcriber)))
    return pickle.loads(kept.read_bytes()), np.load(kept.with_suffix(".npy"), mmap_mode="r")


if __name__ == "__main__":
    for name in sys.argv[2:]:
        hear(Path(sys.argv[1]), Path(name))
