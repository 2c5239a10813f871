"""Makes format_1/, a small store that every later pcsearch must open whole.

Once format 1 is released, its files are never made again. `expected.json` is written from what
went into the store, not from what came out.
"""

import dataclasses
import json
import lzma
import tempfile
from pathlib import Path

import numpy as np

from pcsearch.demo import TUNES
from pcsearch.notes import Notes
from pcsearch.readers import read
from pcsearch.store import Store, prepare, upkeep

FOLDER = Path(__file__).with_name("format_1")
TITLES = ("Für Elise", "Ode to Joy", "Greensleeves", "Frère Jacques", "Minuet in G")


def main():
    readings = {reading.metadata["title"]: reading for reading in read(TUNES)}
    expected = []
    with tempfile.TemporaryDirectory() as scratch:
        store = Store(Path(scratch, "made"), create=True)
        for place, title in enumerate(TITLES):
            reading = readings[title]
            columns = reading.notes.columns()
            if place == 0:  # every column
                count = len(reading.notes)
                columns |= {"part": np.arange(count) % 2, "confidence": np.linspace(0.5, 1, count)}
            if place == 1:  # only those that every piece has
                columns = {name: columns[name] for name in list(columns)[:4]}
            notes = Notes.of(**columns, notated=place != 1)
            facts = f"/music/{title}.abc", reading.metadata, reading.source | {"hash": f"{place}"}
            with store.write() as writer:
                piece = writer.add(prepare(notes), *facts)
            listed = {name: column.tolist() for name, column in notes.columns().items()}
            expected.append([dataclasses.asdict(piece), listed | {"notated": notes.notated}])
        with store.write() as writer:
            writer.remove(expected.pop(2)[0]["id"])
            writer.set_setting("folders", {"/music": None})
        upkeep.backup(store.path, Path(scratch, "compact"))
        store.close()
        FOLDER.mkdir(exist_ok=True)
        data = Path(scratch, "compact", "data.mdb").read_bytes()
    (FOLDER / "data.mdb.xz").write_bytes(lzma.compress(data))
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
