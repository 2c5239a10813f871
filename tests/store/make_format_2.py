"""Makes format_2/: the store of format 1, changed so that it has all that format 2 adds.

Once format 2 is released, its file is never made again.
"""

import lzma
import tempfile
from pathlib import Path

import numpy as np

import pcsearch
from pcsearch.store import prepare, upkeep

HERE = Path(__file__).parent


def main():
    with tempfile.TemporaryDirectory() as scratch:
        old = lzma.decompress((HERE / "format_1" / "data.mdb.xz").read_bytes())
        Path(scratch, "data.mdb").write_bytes(old)
        with pcsearch.Index(scratch) as index:
            evidence = {"ramp": np.arange(60, dtype=np.uint8).reshape(20, 3)}
            with index.store.write() as writer:
                for piece in map(writer.piece, (2, 4)):
                    prepared = prepare(writer.notes(piece.id), evidence)
                    writer.add(
                        prepared, piece.path, piece.metadata, piece.source, replacing=piece.id
                    )
                writer.empty_bin()
            index.edit(1, {"shelf": "7"})
            index.remove(4)
            upkeep.backup(scratch, Path(scratch, "compact"))
        data = Path(scratch, "compact", "data.mdb").read_bytes()
    (HERE / "format_2").mkdir(exist_ok=True)
    (HERE / "format_2" / "data.mdb.xz").write_bytes(lzma.compress(data))


if __name__ == "__main__":
    main()
