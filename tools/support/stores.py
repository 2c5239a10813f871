"""The stores that the benchmark tasks search."""

from collections.abc import Iterable
from pathlib import Path

from pcsearch import Index

REAL = ["bands", "songs", "recordings"]
FOLDERS = {
    "giantmidi": ["giantmidi"],
    "musicnet": ["musicnet"],
    "folk": ["folk"],
    "tunes": ["tunes", "folk"],
    "real": REAL,
    "mixed": ["giantmidi", "tunes", "folk", *REAL],
    "rec27": ["giantmidi", "recordings"],
    "rendered": ["giantmidi", "recordings", "rendered-fit", "rendered-test"],
}
#: By the first word of a task's name. The others search `giantmidi`.
HOMES = {
    "folk": "folk",
    "ensemble": "musicnet",
    "recordings": "rec27",
    "rendered": "rendered",
    "band": "real",
    "song": "real",
    "hums": "tunes",
}


def store_of(task: str) -> str:
    return HOMES.get(task.split(".")[0].split("-")[0], "giantmidi")


def open_store(data: Path, stores: Path, name: str) -> Index:
    """STORES/NAME.pcs, which is built if it is missing."""
    path, unfinished = stores / f"{name}.pcs", stores / f"{name}.unfinished"
    if not path.exists():
        stores.mkdir(parents=True, exist_ok=True)
        with Index(unfinished, create=True) as index:
            index.add(*(data / folder for folder in FOLDERS[name]))
        unfinished.rename(path)
    return Index(path)


def copy_pieces(source: Index, ids: Iterable[int], path: Path) -> Index:
    """A new store of some pieces of another."""
    with source.store.read() as snapshot:
        ids = [int(piece_id) for piece_id in ids]
        pieces, prepared = list(map(snapshot.piece, ids)), snapshot.prepare(ids)
    index = Index(path, create=True)
    with index.store.write() as writer:
        for piece, notes in zip(pieces, prepared, strict=True):
            writer.add(notes, piece.path, piece.metadata, piece.source)
    return index
