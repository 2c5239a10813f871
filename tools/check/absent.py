"""How often is a tune that is not there called a match, by its length and by the store?

    python -m tools.check.absent DATA STORES [--draws N] [--write]

The small stores are real ones, of random pieces. The filters pick pieces of the whole store.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pcsearch import Index
from tools.check.tasks import DOCS
from tools.support.stores import copy_pieces, open_store
from tools.support.tables import rows_to_table, write_table
from tools.support.tasks import read_task

KINDS = {"giantmidi": "Piano MIDI", "musicnet": "Ensemble scores", "folk": "Folk", "real": "Audio"}
SIZES = (1, 30, 360)


def settings(
    whole: Index, draws: int, scratch: Path
) -> Iterator[tuple[str, list[tuple[Index, str]]]]:
    """Each setting's name, and its draws: a store and a filter."""
    ids, rng = [piece.id for piece in whole.pieces()], np.random.default_rng(0)
    for size in (size for size in SIZES if size < len(ids)):
        chosen = [rng.choice(ids, size, replace=False) for _ in range(1 if size > 30 else draws)]
        paths = (scratch / f"{whole.path.name}-{size}-{k}" for k in range(draws))
        yield (
            f"{size}",
            [(copy_pieces(whole, *pair), "") for pair in zip(chosen, paths, strict=False)],
        )
        yield f"{size}, by a filter", [(whole, f"id:{'|'.join(map(str, some))}") for some in chosen]
    yield f"{len(ids):,}", [(whole, "")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    queries = [case["query"] for case in read_task(args.data, "absent")]
    lengths = np.array([len(query.split()) for query in queries])
    table = [["Store", "Pieces", *(f"{n} notes" for n in np.unique(lengths)), "All"]]
    with tempfile.TemporaryDirectory() as scratch:
        for kind in args.only:
            whole = open_store(args.data, args.stores, kind)
            for name, draws in settings(whole, args.draws, Path(scratch)):
                found = np.array(
                    [
                        [index.search(f"{q} {only} top=1").convincing for q in queries]
                        for index, only in draws
                    ]
                )
                parts = [*(found[:, lengths == n] for n in np.unique(lengths)), found]
                table.append([KINDS[kind], name, *(f"{p.sum()} of {p.size}" for p in parts)])
                print(rows_to_table(table).splitlines()[-1], flush=True)
    if args.write:
        write_table(DOCS / "evaluation.md", "absent", table)


if __name__ == "__main__":
    main()
