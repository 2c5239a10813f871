"""libfmp and ctc-chroma beside pcsearch, on tunes with their rhythm in real bands and songs.

    python -m tools.papers.ensembles DATA STORE SCRATCH [--every N] [--extractors NAME...]

STORE holds DATA's bands, songs and recordings. For a fair figure, make it with `tools.train.stores`
and the `folds`. Chroma is kept in SCRATCH. A peer takes some seconds for each query and setting.
"""

import argparse
import importlib.util
from pathlib import Path

from pcsearch import Index
from pcsearch.evaluation import Case, read_task
from tools.papers import peers_chroma as chroma
from tools.papers.peers import compare
from tools.support.tasks import short_name

TASKS = ("band-tunes-rhythm", "song-tunes-rhythm")


def main() -> None:
    installed = chroma.CTC_MODELS if importlib.util.find_spec("ctc_chroma") else ()
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("data", "store", "scratch"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth query")
    parser.add_argument("--extractors", nargs="+", default=["STFT", "CQT", *installed])
    parser.add_argument("--rates", nargs="+", type=float, default=[5, 12.5], help="frames a second")
    args = parser.parse_args()
    with Index(args.store) as index:
        paths = {short_name(piece.path): Path(piece.path) for piece in index.pieces()}
        peers: dict[str, dict] = {}
        for extractor in args.extractors:
            own = peers.setdefault("ctc-chroma" if extractor in chroma.CTC_MODELS else "libfmp", {})
            for rate in args.rates:
                frames = {
                    n: chroma.of_audio(p, extractor, rate, args.scratch) for n, p in paths.items()
                }
                own[f"{extractor}, {rate:g} frames/s"] = chroma.scorer(frames, rate, {})

        def ours(case: Case) -> dict[str, float]:
            return {short_name(hit.path): hit.score for hit in index.search(case.query)}

        index.warm_up()
        print("| Task (queries) | System | Top-1 | CPU s a query |\n|---|---|---|---|")
        for task in TASKS:
            cases = read_task(args.data / "tasks" / f"{task}.jsonl").cases[:: args.every]
            for system, run in compare(cases, ours, peers).items():
                figures = f"{run['success@1']:.2f} | {run['cpu_seconds']:.2g}"
                print(f"| `{task}` ({len(cases)}) | {system}: {run['setting']} | {figures} |")


if __name__ == "__main__":
    main()
